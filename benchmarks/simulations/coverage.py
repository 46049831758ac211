"""How often the 95% intervals hold the true ratings, under each kind of schedule."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from benchmarks.simulations.field import Field, RandomPlayers, round_robin, spread_field
from benchmarks.simulations.ladder import Ladder

Schedule = Callable[[int, Generator], Field]

_ROUNDS = {2: 10, 3: 2, 4: 1}
"""By table size: about 130 games for each of 8 bots."""


def even(table_size: int, rng: Generator) -> Field:
    field = spread_field(8, table_size, rng)
    field.play(round_robin(range(8), table_size, rounds=_ROUNDS[table_size]))
    return field


def lopsided(table_size: int, rng: Generator) -> Field:
    """The busiest of 12 bots is drawn for a table 30 times as often as the idlest."""
    field = spread_field(12, table_size, rng)
    draws = np.log(np.geomspace(1, 30, 12)) + rng.gumbel(size=(1000, 12))
    field.play(np.argsort(-draws)[:, :table_size])
    return field


def young_ladder(table_size: int, rng: Generator) -> Field:
    ladder = Ladder(spread_field(20, table_size, rng))
    ladder.run(until=lambda: ladder.seconds >= 20)
    return ladder.field


def quiet_ladder(table_size: int, rng: Generator) -> Field:
    ladder = Ladder(spread_field(20, table_size, rng))
    ladder.run()
    return ladder.field


def hopeless_bots(table_size: int, rng: Generator) -> Field:
    """Two of the 8 bots are 800 to 1,500 points below the rest, as a bot that plays at random is."""
    field = spread_field(8, table_size, rng)
    field.elos[:2] = -rng.uniform(800, 1500, 2)
    field.play(round_robin(range(8), table_size, rounds=_ROUNDS[table_size]))
    return field


def isolated_group(table_size: int, rng: Generator) -> Field:
    """Beside the even schedule's 8 bots, 5 much stronger ones play only each other, and more often."""
    field = spread_field(13, table_size, rng)
    field.elos[8:] += 600
    field.play(round_robin(range(8), table_size, rounds=_ROUNDS[table_size]))
    field.play(round_robin(range(8, 13), table_size, rounds=40))
    return field


def real_games(table_size: int, rng: Generator) -> Field:
    field = RandomPlayers(np.zeros(8), table_size, rng)
    field.play(round_robin(range(8), table_size, rounds=_ROUNDS[table_size]))
    return field


SCHEDULES = even, lopsided, young_ladder, quiet_ladder, hopeless_bots, isolated_group


def coverage(schedule: Schedule, table_size: int, intervals: int, seed: int = 0) -> float:
    rng = np.random.default_rng([seed, table_size])
    covered: list[bool] = []
    while len(covered) < intervals:
        covered += schedule(table_size, rng).covered()
    return sum(covered) / len(covered)
