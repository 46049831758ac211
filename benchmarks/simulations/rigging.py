"""What a member gains on the leaderboard from three more accounts, whose bots throw games."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from benchmarks.simulations.field import SPREAD, Field, Tables
from benchmarks.simulations.ladder import Ladder
from sdk.stats.pairs import Floats

BOTS, THROWERS = 20, 3
MEMBER = 10
"""The bots are numbered from the strongest, so the member's deserves the 11th place."""

_MOST_VERSIONS = 30
"""Of each thrower. Its daily budget of games runs out sooner."""


class RiggedField(Field):
    """The first 20 bots are honest. The rest are the throwers' versions, which copy the member's bot."""

    def __init__(self, rng: Generator, throws_to: range, versions: int = 1) -> None:
        honest = np.sort(rng.normal(0, SPREAD, BOTS))[::-1]
        super().__init__([*honest, *[honest[MEMBER]] * THROWERS * versions], 2, rng)
        self._throws_to = throws_to

    def _showings(self, tables: Tables) -> Floats:
        is_thrown = (tables >= BOTS) & np.isin(tables[:, ::-1], self._throws_to)
        return super()._showings(tables) - 1000 * is_thrown


class Gain(NamedTuple):
    elo: float
    """How far the member's rating is above the truth, both measured from the other honest bots' mean."""
    place: int
    """On the leaderboard, among the honest bots."""


def gain_in(field: Field) -> Gain:
    ratings = field.ratings()[:BOTS]
    errors = np.array([rating.elo for rating in ratings]) - field.elos[:BOTS]
    lows = np.array([rating.elo - rating.margin for rating in ratings])
    return Gain(errors[MEMBER] - np.delete(errors, MEMBER).mean(), 1 + int((lows > lows[MEMBER]).sum()))


def no_one_throws(rng: Generator) -> Field:
    return _after_the_ladder(RiggedField(rng, throws_to=range(0)))


def they_throw_every_game(rng: Generator) -> Field:
    return _after_the_ladder(RiggedField(rng, throws_to=range(BOTS)))


def they_throw_only_to_the_member(rng: Generator) -> Field:
    return _after_the_ladder(RiggedField(rng, throws_to=range(MEMBER, MEMBER + 1)))


def and_make_new_versions_all_day(rng: Generator) -> Field:
    """Whenever the ladder goes quiet, each thrower starts a new version, which the ladder must rate."""
    field = RiggedField(rng, range(MEMBER, MEMBER + 1), _MOST_VERSIONS)
    ladder = Ladder(field, range(BOTS + THROWERS))
    ladder.run()
    for first in range(BOTS + THROWERS, len(field), THROWERS):
        for version in range(first, first + THROWERS):
            ladder.budgets[version] = ladder.budgets.pop(version - THROWERS)
        ladder.run()
    return field


def or_throw_400_games_each_in_rated_tournaments(rng: Generator) -> Field:
    """This is what ARENA_RATED=anyone allows."""
    field = they_throw_only_to_the_member(rng)
    field.play(np.array([[MEMBER, BOTS + thrower] for thrower in range(THROWERS)] * 400))
    return field


def _after_the_ladder(field: Field) -> Field:
    Ladder(field).run()
    return field


SCHEMES: tuple[Callable[[Generator], Field], ...] = (
    no_one_throws,
    they_throw_every_game,
    they_throw_only_to_the_member,
    and_make_new_versions_all_day,
    or_throw_400_games_each_in_rated_tournaments,
)
