"""Who plays which game: a pure function of the game's number, so a game not yet begun need not be stored.

Stored tournaments resume from these functions, so what they give for a number must never change.
"""

from bisect import bisect_right
from collections.abc import Sequence
from functools import cached_property, lru_cache
from hashlib import sha256
from itertools import permutations
from math import comb, gcd

from arena.core.model import TournamentOptions


class Schedule:
    """A round seats each of its tables once in each rotation. `bots` is in the order of entry."""

    def __init__(self, bots: Sequence[int], options: TournamentOptions, seed: int | str) -> None:
        self._bots = tuple(bots)
        self._options = options
        self._seed = str(seed)
        self._size = size = options.table_size
        self._cyclic_orders = [(0, *others) for others in permutations(range(1, size))]
        self._tables = {
            "round_robin": comb(len(bots), size),
            "gauntlet": comb(len(bots) - 1, size - 1),
            "sampled": len(bots) // size,
        }[options.format]
        self.games_per_round = self._tables * size
        self.games_total = self.games_per_round * options.rounds

    def seats(self, number: int) -> tuple[int, ...]:
        """The bots of a game, by seat."""
        round, rotation, table = self._locate(number)
        bots = self._table(round, table)
        order = self._cyclic_orders[round % len(self._cyclic_orders)]
        first = (rotation + table) % self._size  # Not all tables start alike, so early games favour no one.
        return tuple([bots[place] for place in order[first:] + order[:first]])

    def seed(self, number: int) -> str:
        """One-way from the tournament's seed, so a replay says nothing of other games."""
        round, rotation, table = self._locate(number)
        deal = f"{round}/{table}" if self._options.duplicate else f"{round}/{table}/{rotation}"
        return sha256(f"{deal}:{self._seed}".encode()).hexdigest()[:32]

    def games_of(self, bot: int) -> int:
        entered, size, rounds = len(self._bots), self._size, self._options.rounds
        if self._options.format == "sampled":
            laps, rest = divmod(rounds * (entered % size), entered)
            return size * (rounds - laps - (self._bench.index(bot) < rest))
        if self._options.format == "gauntlet" and bot != self._bots[0]:
            return size * rounds * comb(entered - 2, size - 2)
        return size * rounds * comb(entered - 1, size - 1)

    def _locate(self, number: int) -> tuple[int, int, int]:
        round, place = divmod(number, self.games_per_round)
        return round, *divmod(place, self._tables)

    def _table(self, round: int, table: int) -> Sequence[int]:
        bots, size = self._bots, self._size
        if self._options.format == "sampled":
            return _deal(self._bench, size, round, self._seed)[table * size : (table + 1) * size]
        rank = table * self._stride % self._tables
        if self._options.format == "gauntlet":
            return [bots[0], *[bots[place + 1] for place in _combination(rank, size - 1, len(bots) - 1)]]
        return [bots[place] for place in _combination(rank, size, len(bots))]

    @cached_property
    def _stride(self) -> int:
        """Neighbouring combinations share bots. Steps of the golden ratio visit them all, far apart."""
        stride = self._tables * 618 // 1000 or 1
        while gcd(stride, self._tables) != 1:
            stride += 1
        return stride

    @cached_property
    def _bench(self) -> tuple[int, ...]:
        """The order in which bots take turns to sit a sampled round out."""
        return _shuffled(self._bots, f"bench:{self._seed}")


def _combination(rank: int, size: int, among: int) -> list[int]:
    """The so-manieth way to choose `size` of `range(among)`, by the combinatorial number system."""
    chosen = []
    for left in range(size, 0, -1):
        binomials = _binomials(among, left)
        chosen.append(bisect_right(binomials, rank) - 1)
        rank -= binomials[chosen[-1]]
    return chosen


@lru_cache(maxsize=256)
def _binomials(among: int, size: int) -> list[int]:
    return [comb(place, size) for place in range(among)]


@lru_cache(maxsize=1024)
def _deal(bench: tuple[int, ...], size: int, round: int, seed: str) -> tuple[int, ...]:
    resting = len(bench) % size
    first = round * resting % len(bench)
    return _shuffled((bench[first:] + bench[:first])[resting:], f"round {round}:{seed}")


def _shuffled(bots: Sequence[int], key: str) -> tuple[int, ...]:
    """By place, not by id, so that a seed deals alike on another arena."""
    places = sorted(range(len(bots)), key=lambda place: sha256(f"{place} {key}".encode()).digest())
    return tuple(bots[place] for place in places)
