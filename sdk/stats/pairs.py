"""The pairs of bots that have met, as arrays, which stay small where a table of all bots would not."""

from collections.abc import Iterator, Mapping
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sdk.stats.tally import Totals

Floats = NDArray[np.float64]
Indexes = NDArray[np.intp]


class Pairs(NamedTuple):
    """Each pair that has met, once and in order, with `one` < `other`. Bots are numbered from 0."""

    bots: int
    one: Indexes
    other: Indexes
    wins: Floats
    """The games in which `one` outranked `other`, a tie counting half."""
    games: Floats

    def sum_by_bot(self, of_one: Floats, of_other: Floats) -> Floats:
        sums = np.bincount(self.one, of_one, self.bots) + np.bincount(self.other, of_other, self.bots)
        return sums.astype(np.float64, copy=False)

    def groups(self) -> Iterator[tuple[Indexes, "Pairs"]]:
        """Split the bots that have met anyone into connected groups. Gives each one's bots and its pairs."""
        roots = connected_roots(self.bots, self.one, self.other)
        if not self.one.size:
            return
        if not roots.any():
            yield np.arange(self.bots), self
            return
        bots_of, place = _places_by_value(roots), np.zeros(self.bots, np.intp)
        for root, pairs in _places_by_value(roots[self.one]).items():
            bots = bots_of[root]
            place[bots] = np.arange(len(bots))
            ends = place[self.one[pairs]], place[self.other[pairs]]
            yield bots, Pairs(len(bots), *ends, self.wins[pairs], self.games[pairs])


def pairs_of_wins(bots: int, winners: Indexes, losers: Indexes, wins: Floats) -> Pairs:
    """Gather results, in any order, into pairs. Those of a bot against itself are left out."""
    one, other, (won, games) = merge_pairs(bots, winners, losers, wins * (winners < losers), wins)
    return Pairs(bots, one, other, won, games)


def pairs_of_matrix(wins: Floats) -> Pairs:
    winners, losers = np.nonzero(wins)
    return pairs_of_wins(len(wins), winners, losers, wins[winners, losers])


def pairs_of_totals(totals: Mapping[str, Totals]) -> Pairs:
    """Gather the results of a tally. The bots are numbered in the order of `totals`."""
    place = {label: index for index, label in enumerate(totals)}
    results = [games for own in totals.values() for games in (own.beat, own.tied)]
    lengths = np.array([len(games) for games in results], np.intp)
    winners, is_tie = np.divmod(np.repeat(np.arange(len(results)), lengths), 2)
    losers = np.fromiter(map(place.__getitem__, chain.from_iterable(results)), np.intp, len(winners))
    games = np.fromiter(chain.from_iterable(games.values() for games in results), np.float64, len(winners))
    return pairs_of_wins(len(totals), winners, losers, games / (1 + is_tie))


def merge_pairs(
    bots: int, one: Indexes, other: Indexes, *amounts: Floats
) -> tuple[Indexes, Indexes, list[Floats]]:
    """List each pair of different bots once, in order, with the sum of each of its amounts."""
    codes = np.minimum(one, other) * bots + np.maximum(one, other)
    if bots * bots <= 4 * len(codes):  # A table of all pairs is then quicker than sorting.
        found = np.flatnonzero(np.bincount(codes))
        sums = [np.bincount(codes, amount)[found] for amount in amounts]
    else:
        order = np.argsort(codes)
        codes = codes[order]
        starts = np.flatnonzero(np.diff(codes, prepend=-1))
        found, sums = codes[starts], [np.add.reduceat(amount[order], starts) for amount in amounts]
        del order, codes, starts
    is_pair = found % (bots + 1) != 0
    one, other = np.divmod(found[is_pair], max(bots, 1))
    return one, other, [amount[is_pair].astype(np.float64, copy=False) for amount in sums]


def connected_roots(bots: int, one: Indexes, other: Indexes) -> Indexes:
    """Give for each bot the lowest-numbered bot that a chain of pairs links it to."""
    roots = np.arange(bots)
    while one.size:
        np.minimum.at(roots, np.maximum(one, other), np.minimum(one, other))
        while not np.array_equal(further := roots[roots], roots):
            roots = further
        one, other = roots[one], roots[other]
        is_apart = one != other
        one, other = one[is_apart], other[is_apart]
    return roots


def _places_by_value(values: Indexes) -> dict[int, Indexes]:
    order = np.argsort(values, kind="stable")
    found, starts = np.unique(values[order], return_index=True)
    return dict(zip(found.tolist(), np.split(order, starts[1:]), strict=True))
