"""The ladder's planner, driven as the arena drives it, and the round robin that it is measured against."""

from collections.abc import Callable, Collection, Iterable
from copy import deepcopy
from dataclasses import dataclass
from random import Random
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from benchmarks.simulations.field import Field, gauntlet, round_robin, spread_field
from workers.upkeep.ladder.planner import Candidate, games_for, plan, room_for

TICK_S = 2
GAMES_PER_TICK = 40
GAMES_IN_PLAY = 32
"""At most. A gauntlet has four, which is as many as its first bot has seats."""
DAILY_BUDGET = 2000
TARGET = 50.0


@dataclass
class Tournament:
    bots: tuple[int, ...]
    unplayed: list[list[int]]


class Ladder:
    """One day of it. The tournaments share the arena's games evenly, and each one's end brings a refit."""

    def __init__(self, field: Field, bots: Iterable[int] | None = None) -> None:
        self.field = field
        self.budgets = dict.fromkeys(range(len(field)) if bots is None else bots, DAILY_BUDGET)
        self.seconds = 0
        self.games = 0
        self._running: list[Tournament] = []
        self._rng = Random(int(field.rng.integers(2**32)))
        self._refit()

    def run(self, until: Callable[[], bool] = lambda: False) -> None:
        """Stops early if the ladder goes quiet."""
        while not until():
            self._start_tournaments()
            if not self._running:
                return
            self._play_one_tick()

    def has_rated(self, bots: Collection[int]) -> bool:
        return all(self._ratings[bot].margin <= TARGET for bot in bots)

    def _start_tournaments(self) -> None:
        size, running = self.field.table_size, len(self._running)
        room = room_for(running, min(4 * running, GAMES_IN_PLAY))
        for match in plan([self._candidate(bot) for bot in self.budgets], size, self._rng, room):
            schedule = gauntlet if match.format == "gauntlet" else round_robin
            tables = self.field.rng.permutation(schedule(match.bots, size, match.rounds))
            self._running.append(Tournament(match.bots, tables.tolist()))
            for bot, games in games_for(match, size).items():
                self.budgets[bot] -= games

    def _candidate(self, bot: int) -> Candidate:
        fitted = self._ratings[bot]
        rating, margin = (fitted.elo, fitted.margin) if self._has_played[bot] else (None, None)
        busy = sum(bot in tournament.bots for tournament in self._running)
        return Candidate(bot, bot, rating, margin, self.budgets[bot], busy, fitted.isolated)

    def _play_one_tick(self) -> None:
        played = []
        while len(played) < GAMES_PER_TICK and any(tournament.unplayed for tournament in self._running):
            tournament = self._running.pop(0)
            self._running.append(tournament)
            if tournament.unplayed:
                played.append(tournament.unplayed.pop())
        self.field.play(np.array(played))
        self.games += len(played)
        self.seconds += TICK_S
        if not all(tournament.unplayed for tournament in self._running):
            self._running = [tournament for tournament in self._running if tournament.unplayed]
            self._refit()

    def _refit(self) -> None:
        self._ratings = self.field.ratings()
        self._has_played = self.field.games > 0


class Race(NamedTuple):
    """What it took to bring every newcomer within the target."""

    reached: bool
    """False if the ladder went quiet first."""
    ladder_seconds: int
    ladder_games: int
    round_robin_games: int


def race(newcomers: int, table_size: int, rng: Generator) -> Race:
    """Among 20 bots, of which the ladder has already rated the rest."""
    field, new = spread_field(20, table_size, rng), range(newcomers)
    Ladder(field, range(newcomers, len(field))).run()
    round_robin_games = _rate_by_round_robin(deepcopy(field), new)
    ladder = Ladder(field)
    ladder.run(until=lambda: ladder.has_rated(new))
    return Race(ladder.has_rated(new), ladder.seconds, ladder.games, round_robin_games)


def _rate_by_round_robin(field: Field, newcomers: Collection[int]) -> int:
    """Its games are shuffled, and it stops in mid-round as soon as the newcomers are within the target."""
    games = 0
    while True:
        tables = field.rng.permutation(round_robin(range(len(field)), field.table_size))
        for start in range(0, len(tables), GAMES_PER_TICK):
            tick = tables[start : start + GAMES_PER_TICK]
            field.play(tick)
            games += len(tick)
            ratings = field.ratings()
            if all(ratings[bot].margin <= TARGET for bot in newcomers):
                return games
