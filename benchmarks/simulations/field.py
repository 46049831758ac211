"""Simulated bots whose true ratings are known, and the results of their games."""

import math
from collections.abc import Sequence
from functools import cache
from itertools import combinations, permutations
from random import Random

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from engine import Game
from sdk.stats.pairs import Floats, pairs_of_matrix
from sdk.stats.ratings import MEAN, UNRATED, FittedRating, fit

Tables = NDArray[np.intp]
"""A row of bots for each game."""

SPREAD = 200.0


class Field:
    """A bot's showing in a game is its strength plus Gumbel noise, so every pair follows the Elo curve."""

    def __init__(self, elos: Sequence[float] | Floats, table_size: int, rng: Generator) -> None:
        self.elos = np.array(elos, dtype=float)
        self.table_size = table_size
        self.rng = rng
        self.wins = np.zeros((len(elos), len(elos)))
        self.games = np.zeros(len(elos), dtype=int)

    def __len__(self) -> int:
        return len(self.elos)

    def play(self, tables: Tables) -> None:
        showings = self._showings(tables)
        for one, other in permutations(range(self.table_size), 2):
            results = (np.sign(showings[:, one] - showings[:, other]) + 1) / 2
            np.add.at(self.wins, (tables[:, one], tables[:, other]), results)
        np.add.at(self.games, tables, 1)

    def ratings(self) -> list[FittedRating]:
        return fit(self.wins, self.table_size)

    def covered(self) -> list[bool]:
        """Say, for each bot that has played, whether its interval holds its true rating.

        An isolated bot's interval could hardly miss, so it is held to its narrower one within its group.
        """
        ratings, covered = self.ratings(), []
        for bots, _ in pairs_of_matrix(self.wins).groups():
            elos, margins, isolated, weights = np.array([ratings[bot] for bot in bots]).T
            truths = MEAN + self.elos[bots] - weights @ self.elos[bots]
            covered += (np.abs(elos - truths) <= margins - isolated * UNRATED.margin).tolist()
        return covered

    def _showings(self, tables: Tables) -> Floats:
        return self.elos[tables] * math.log(10) / 400 + self.rng.gumbel(size=tables.shape)


class RandomPlayers(Field):
    """Equal bots, whose results come from real games, with their ties and the advantage of a seat."""

    def _showings(self, tables: Tables) -> Floats:
        return self.rng.choice(_real_scores(self.table_size), len(tables))


def spread_field(bots: int, table_size: int, rng: Generator) -> Field:
    return Field(rng.normal(0, SPREAD, bots), table_size, rng)


def round_robin(bots: Sequence[int], table_size: int, rounds: int = 1) -> Tables:
    tables = np.array(list(combinations(bots, table_size)))
    rotations = np.concatenate([np.roll(tables, shift, axis=1) for shift in range(table_size)])
    return np.tile(rotations, (rounds, 1))


def gauntlet(bots: Sequence[int], table_size: int, rounds: int = 1) -> Tables:
    tables = round_robin(bots, table_size, rounds)
    return tables[np.flatnonzero((tables == bots[0]).any(axis=1))]


@cache
def _real_scores(table_size: int) -> Floats:
    rng, scores = Random(table_size), []
    for seed in range(10_000):
        game = Game(table_size, seed)
        while game.result is None:
            game.apply(rng.choice(game.legal_actions))
        scores.append(game.result.scores)
    return np.array(scores, dtype=float)
