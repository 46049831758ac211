"""Works out who plays each game from its number alone, so a game not yet begun need not be stored.

Stored tournaments resume from these functions, so what they give for a number must never change.
"""

from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from functools import cached_property, lru_cache
from hashlib import sha256
from itertools import accumulate, permutations
from math import comb, gcd

from arena.core.model import Pairing, StoredTournament, TournamentOptions


class Schedule:
    """The games of a format. A round plays each of its tables once in each rotation of the seats."""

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
        """Give a game's bots, by seat."""
        round, rotation, table = self._locate(number)
        bots = self._table(round, table)
        order = self._cyclic_orders[round % len(self._cyclic_orders)]
        first = (rotation + table) % self._size  # Not all tables start alike, so early games favour no one.
        return tuple([bots[place] for place in order[first:] + order[:first]])

    def seed(self, number: int) -> str:
        """Give a game's seed. It is a hash of the tournament's, so a replay says nothing of other games."""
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
        """The step from one table to the next. The golden ratio keeps tables that share bots far apart."""
        stride = self._tables * 618 // 1000 or 1
        while gcd(stride, self._tables) != 1:
            stride += 1
        return stride

    @cached_property
    def _bench(self) -> tuple[int, ...]:
        """The order in which bots take turns to sit a sampled round out."""
        return _shuffled(self._bots, f"bench:{self._seed}")


class ListedSchedule:
    """Games at tables of two, from a list of who meets whom. A pair swaps seats after each game."""

    def __init__(self, pairings: Sequence[Pairing], seed: int | str) -> None:
        self._pairings, self._seed = pairings, seed
        self._starts = [0, *accumulate(pairing.games for pairing in pairings)]
        self.games_total = self._starts[-1]
        self._games_by_bot: Counter[int] = Counter()
        for first, second, games, _ in pairings:
            self._games_by_bot.update({first: games, second: games})

    def seats(self, number: int) -> tuple[int, ...]:
        pairing, game = self._locate(number)
        return (pairing.second, pairing.first) if game % 2 else (pairing.first, pairing.second)

    def seed(self, number: int) -> str:
        pairing, game = self._locate(number)
        deal = f"{game}:{pairing.seed}" if pairing.seed else f"{number}:{self._seed}"
        return sha256(deal.encode()).hexdigest()[:32]

    def games_of(self, bot: int) -> int:
        return self._games_by_bot[bot]

    def _locate(self, number: int) -> tuple[Pairing, int]:
        """Give a game's pairing, and its place among that pairing's games."""
        place = bisect_right(self._starts, number) - 1
        return self._pairings[place], number - self._starts[place]


def schedule_of(tournament: StoredTournament) -> Schedule | ListedSchedule:
    if tournament.pairings:
        return ListedSchedule(tournament.pairings, tournament.seed)
    return Schedule(list(tournament.entrants), tournament.options, tournament.seed)


def _combination(rank: int, size: int, among: int) -> list[int]:
    """Give way number `rank` of choosing `size` of `range(among)`: the combinatorial number system."""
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
    """Shuffle bots by their places, not their ids, so that a seed deals alike on another arena."""
    places = sorted(range(len(bots)), key=lambda place: sha256(f"{place} {key}".encode()).digest())
    return tuple(bots[place] for place in places)
