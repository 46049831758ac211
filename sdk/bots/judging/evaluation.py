"""Values a seat's legal actions with the trained network."""

from collections.abc import Sequence
from itertools import accumulate, pairwise, starmap

import numpy as np
from numpy.typing import NDArray

from engine import Action, Rules, View
from sdk.bots.judging.afterstates import Indexes, afterstates, move_number
from sdk.bots.judging.features import features
from sdk.bots.judging.move_order import can_wait
from sdk.bots.judging.network import merit, trained_network
from sdk.bots.judging.situation import Floats, situation_of
from sdk.bots.judging.tracking import track_many

Ranking = list[tuple[Action, float, float]]
"""Each action with its chance of winning and its margin, the best first."""


def ranked_values(view: View, legal_actions: Sequence[Action]) -> Ranking:
    players = len(view.players)
    moves = np.array([move_number(action, view.seat, players) for action in legal_actions])
    situation = situation_of(view)
    inputs = features(afterstates(situation, moves, players), view.rules).T.copy()
    # Row by row, each product is too small for BLAS to wake its threads, which would cost more than the sums.
    values = trained_network().values(inputs[:, None])[:, 0]
    return _ranked(legal_actions, values, can_wait(situation, moves))


def ranked_values_of_many(positions: Sequence[tuple[View, Sequence[Action]]]) -> list[Ranking]:
    """Do as `ranked_values` for positions with one size of table and one set of rules, in one pass."""
    views = [view for view, _ in positions]
    players, counts = len(views[0].players), [len(legal) for _, legal in positions]
    moves = np.array(
        [move_number(action, view.seat, players) for view, legal in positions for action in legal]
    )
    situations = np.array(list(map(situation_of, views, track_many(views)))).repeat(counts, axis=0)
    inputs = features(afterstates(situations, moves, players), views[0].rules).T.copy()
    values, waits = trained_network().values(inputs[:, None])[:, 0], can_wait(situations, moves)
    spans = starmap(slice, pairwise(accumulate(counts, initial=0)))
    return [
        _ranked(legal, values[span], waits[span]) for (_, legal), span in zip(positions, spans, strict=True)
    ]


def _ranked(legal_actions: Sequence[Action], values: Floats, waits: NDArray[np.bool_]) -> Ranking:
    # A move that can wait is never better than the best of the others, whatever the network says.
    best = np.lexsort((-merit(values), waits))[0]
    values[waits] = np.minimum(values[waits], values[best])
    order = np.lexsort((waits, -merit(values)))
    return [(legal_actions[place], float(values[place, 0]), float(values[place, 1])) for place in order]


def best_choices(situations: Floats, places: Indexes, moves: Indexes, players: int, rules: Rules) -> Indexes:
    """Find `champion`'s choice in each situation, as a place in `moves`.

    `places` says which situation each move is for. It is in order, and has every situation.
    """
    due = np.flatnonzero(~can_wait(situations[places], moves))
    inputs = features(afterstates(situations[places[due]], moves[due], players), rules).T
    return due[best_of_each(places[due], merit(trained_network().values(inputs)))]


def best_of_each(groups: Indexes, merits: Floats) -> Indexes:
    """Find the place of each group's highest merit. `groups` is in order, and skips no number."""
    starts = np.searchsorted(groups, np.arange(groups[-1] + 1))
    highest = np.flatnonzero(merits == np.maximum.reduceat(merits, starts)[groups])
    return highest[np.searchsorted(highest, starts)]
