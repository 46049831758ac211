"""`champion`'s values of positions and actions, for a search of your own."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from engine import Action, Game, Result, Rules, View
from sdk.authoring.decision import Decision


class Prospects(NamedTuple):
    """How a game ends for a seat on average, if everyone plays as `champion` does."""

    win_chance: float
    """From 0 to 1. A shared first place counts as that share of a win."""
    margin: float
    """The seat's final points, less the mean of the others'."""


def action_values(positions: Iterable[Game | Decision]) -> list[dict[Action, Prospects]]:
    """Value each legal action in each position, `champion`'s choice first. A finished game has none.

    The values are for the seat that is to act, from what it knows. Many in one call cost much less each.
    """
    from sdk.bots.judging.evaluation import ranked_values_of_many  # Only now: numpy is slow to import.

    listed = _listed(positions)
    alike: defaultdict[tuple[int, Rules], dict[int, tuple[View, Sequence[Action]]]] = defaultdict(dict)
    for place, position in enumerate(listed):
        if position.legal_actions:
            view = position.view(position.seat) if isinstance(position, Game) else position.state
            alike[len(view.players), view.rules][place] = view, position.legal_actions
    values: list[dict[Action, Prospects]] = [{} for _ in listed]
    for group in alike.values():
        for place, ranking in zip(group, ranked_values_of_many(list(group.values())), strict=True):
            values[place] = {action: Prospects(chance, margin) for action, chance, margin in ranking}
    return values


def position_values(positions: Iterable[Game | Decision], seat: int) -> list[Prospects]:
    """Value each position for this seat. A finished game gives its result.

    Otherwise the seat that is to act judges it, by its best action. The others share equally what is left.
    """
    listed, values = _listed(positions), []
    for position, by_action in zip(listed, action_values(listed), strict=True):
        players = position.players if isinstance(position, Game) else position.game.players
        if seat not in range(players):
            raise ValueError(f"There is no seat {seat!r:.80} at a table of {players}.")
        if isinstance(position, Game) and position.result:
            values.append(_final(position.result, seat))
            continue
        best = next(iter(by_action.values()))
        left = Prospects((1 - best.win_chance) / (players - 1), -best.margin / (players - 1))
        values.append(best if seat == position.seat else left)
    return values


def _final(result: Result, seat: int) -> Prospects:
    own, others = result.scores[seat], len(result.scores) - 1
    return Prospects(
        (result.ranks[seat] == 1) / result.ranks.count(1), own - (sum(result.scores) - own) / others
    )


def _listed(positions: Iterable[Game | Decision]) -> list[Game | Decision]:
    listed = list(positions) if isinstance(positions, Iterable) else None
    if listed is None or not all(isinstance(position, Game | Decision) for position in listed):
        raise TypeError("Give a list of games or decisions, such as [game].")
    return listed
