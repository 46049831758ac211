"""Values a seat's legal actions with the trained network."""

from collections.abc import Sequence

import numpy as np

from engine import Action, View
from sdk.bots.judging.afterstates import afterstates, move_number
from sdk.bots.judging.features import features
from sdk.bots.judging.move_order import can_wait
from sdk.bots.judging.network import merit, trained_network
from sdk.bots.judging.situation import situation_of


def ranked_values(view: View, legal_actions: Sequence[Action]) -> list[tuple[Action, float, float]]:
    """Return each action with its chance of winning and its margin, the best first."""
    players = len(view.players)
    moves = np.array([move_number(action, view.seat, players) for action in legal_actions])
    situation = situation_of(view)
    inputs = features(afterstates(situation, moves, players), view.rules).T.copy()
    # Row by row, each product is too small for BLAS to wake its threads, which would cost more than the sums.
    values = trained_network().values(inputs[:, None])[:, 0]
    # A move that can wait is never better than the best of the others, whatever the network says.
    waits = can_wait(situation, moves)
    best = np.lexsort((-merit(values), waits))[0]
    values[waits] = np.minimum(values[waits], values[best])
    order = np.lexsort((waits, -merit(values)))
    return [(legal_actions[place], float(values[place, 0]), float(values[place, 1])) for place in order]
