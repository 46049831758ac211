"""Measures how much luck is left in duplicate games, where the deal is the unit and not the game.

The games of one deal are not independent: the cards that win one bot a game tend to win its rival the next.
So each variance is scaled by how much whole deals vary, beside what independent games would give.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from sdk.referee.game import GameResult

_ASSUMED_DEALS = 4
"""So many deals of even, independent games are added to the real ones, or a few that agree look certain."""


class Deal(NamedTuple):
    """How the games on one deal ended. A deal that was cut short has fewer games than bots."""

    bots: tuple[str, ...]
    games: int
    half_points: tuple[int, ...]
    """Each bot's sum: two for each opponent outranked, and one for each tie."""


Deals = Mapping[Deal, int]
"""How many deals ended in each way."""


def _half_points_by_seat(result: GameResult) -> list[int]:
    """Score a game as a tally does. If all forfeited, no one has a point."""
    ranks = result.ranks
    if len(result.forfeits) == len(ranks):
        return [0] * len(ranks)
    return [2 * sum(rank < other for other in ranks) + ranks.count(rank) - 1 for rank in ranks]


def deal_of(games: Sequence[tuple[Sequence[str], GameResult]]) -> Deal:
    """Sum up the games on one deal, each given as its bots by seat and its result."""
    sums: Counter[str] = Counter()
    for bots, result in games:
        sums.update(dict(zip(bots, _half_points_by_seat(result), strict=True)))
    in_order = tuple(sorted(sums))
    return Deal(in_order, len(games), tuple(sums[bot] for bot in in_order))


def variance_ratio(observed: float, expected: float, even_deals: float, freedom: float) -> float:
    """Give the variance among deals as a multiple of the one that independent games would have.

    `even_deals` is how many deals between equals would say as much as these: one-sided ones say little.
    `freedom` is the share of the spread that is still to be seen once the means have been fitted.
    """
    if not (expected > 0 and even_deals > 0):
        return 1
    return (even_deals * observed / expected + _ASSUMED_DEALS) / (even_deals * freedom + _ASSUMED_DEALS)


def share_variance_ratios(deals: Deals, table_size: int) -> dict[str, float]:
    """Give the `variance_ratio` of each bot's share of the points."""
    endings: defaultdict[str, Counter[tuple[int, float]]] = defaultdict(Counter)
    for deal, count in deals.items():
        for bot, half_points in zip(deal.bots, deal.half_points, strict=True):
            endings[bot][deal.games, half_points / 2 / (table_size - 1)] += count
    return {bot: _share_variance_ratio(own, table_size) for bot, own in endings.items()}


def _share_variance_ratio(endings: Counter[tuple[int, float]], table_size: int) -> float:
    """`endings` counts a bot's deals by their games and its points in them."""
    all_games = sum(games * count for (games, _), count in endings.items())
    share = sum(points * count for (_, points), count in endings.items()) / all_games
    spread = all_games * share * (1 - share)
    return variance_ratio(
        observed=sum((points - games * share) ** 2 * count for (games, points), count in endings.items()),
        expected=spread * (table_size + 1) / 3 / (table_size - 1),
        even_deals=4 * spread / table_size,
        freedom=1 - 1 / endings.total(),
    )
