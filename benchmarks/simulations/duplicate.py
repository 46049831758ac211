"""How often the intervals of duplicate games hold the truth, with the deal as the unit and with the game."""

import math
from collections import Counter
from collections.abc import Callable
from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from benchmarks.simulations.field import SPREAD
from engine.scoring import rank
from sdk.referee.game import GameResult
from sdk.stats.deals import Deal, deal_of
from sdk.stats.pairs import Floats
from sdk.stats.ratings import MEAN, rate
from sdk.stats.standings import standings
from sdk.stats.tally import count_game, read_tally


class Match(NamedTuple):
    """A bot's showing is its strength plus Gumbel noise, as in `Field`, but a deal may fix that noise."""

    elos: Floats
    by_seat: float = 0
    """The share of the deals whose luck stays with the seat, whoever sits in it."""
    by_bot: float = 0
    """The share whose luck stays with the bot, as when the cards suit its style."""
    is_gauntlet: bool = False


def no_shared_luck(size: int, rng: Generator) -> Match:
    return Match(rng.normal(0, SPREAD / 2, size))


def two_thirds_by_seat(size: int, rng: Generator) -> Match:
    return Match(rng.normal(0, SPREAD / 2, size), by_seat=2 / 3)


def near_copies(size: int, rng: Generator) -> Match:
    return Match(rng.normal(0, 10, size), by_seat=0.95)


def half_by_bot(size: int, rng: Generator) -> Match:
    return Match(rng.normal(0, SPREAD / 2, size), by_bot=0.5)


def round_robin_of_6(size: int, rng: Generator) -> Match:
    return Match(rng.normal(0, SPREAD, 6), by_seat=2 / 3)


def gauntlet_of_6(size: int, rng: Generator) -> Match:
    return Match(rng.normal(0, SPREAD, 6), by_seat=2 / 3, is_gauntlet=True)


Schedule = Callable[[int, Generator], Match]

CASES: tuple[tuple[Schedule, int, int], ...] = (
    *((no_shared_luck, 2, rounds) for rounds in (10, 260)),
    *((two_thirds_by_seat, 2, rounds) for rounds in (10, 260)),
    *((two_thirds_by_seat, size, 50) for size in (3, 4)),
    (near_copies, 2, 260),
    *((half_by_bot, 2, rounds) for rounds in (10, 260)),
    *((round_robin_of_6, size, 10) for size in (2, 4)),
    *((gauntlet_of_6, 2, rounds) for rounds in (1, 50)),
)
"""Each with its table size and its rounds."""


class Coverage(NamedTuple):
    shares: float
    ratings: float
    shares_by_game: float
    ratings_by_game: float
    width: float
    """Of the shares' intervals, beside those by game."""


def coverage(schedule: Schedule, table_size: int, rounds: int, intervals: int) -> Coverage:
    rng, found = np.random.default_rng([table_size, rounds]), list[list[float]]()
    while len(found) < intervals:
        found += _judge(schedule(table_size, rng), table_size, rounds, rng)
    return Coverage(*np.mean(found, axis=0))


def _judge(match: Match, size: int, rounds: int, rng: Generator) -> list[list[float]]:
    """Play a match, and give for each bot the fields of a Coverage."""
    everyone = range(len(match.elos))
    tables = [table for table in combinations(everyone, size) if table[0] == 0 or not match.is_gauntlet]
    tally, deals = _play(match, tables, rounds, rng)
    totals = read_tally(tally)
    weights = np.array([rating.weight for rating in rate(totals, size).values()])
    true_ratings = MEAN + match.elos - weights @ match.elos
    chances = 1 / (1 + 10 ** ((match.elos - match.elos[:, None]) / 400))
    found = []
    for by_deal, by_game in zip(standings(totals, size, deals=deals), standings(totals, size), strict=True):
        bot, held, widths = int(by_deal.bot), list[float](), []
        met = [other for table in tables if bot in table for other in table if other != bot]
        for row in (by_deal, by_game):
            assert row.share_low is not None and row.share_high is not None
            held.append(row.share_low <= chances[bot, met].mean() <= row.share_high)
            held.append(row.rating_low <= true_ratings[bot] <= row.rating_high)
            widths.append(row.share_high - row.share_low)
        found.append([*held, widths[0] / widths[1]])
    return found


def _play(
    match: Match, tables: list[tuple[int, ...]], rounds: int, rng: Generator
) -> tuple[Counter[str], Counter[Deal]]:
    size, tally, deals = len(tables[0]), Counter[str](), Counter[Deal]()
    for table in tables:
        luck = rng.gumbel(size=(rounds, size, size))  # By deal, rotation and bot.
        kinds, first = rng.random((rounds, 1, 1)), luck[:, :1]
        with_seat = np.concatenate([np.roll(first, shift, axis=2) for shift in range(size)], axis=1)
        luck = np.where(kinds < match.by_seat, with_seat, np.where(kinds > 1 - match.by_bot, first, luck))
        scores = (luck + match.elos[list(table)] * math.log(10) / 400).argsort().argsort()
        labels = list(map(str, table))
        for ending, count in Counter(tuple(map(tuple, deal)) for deal in scores.tolist()).items():
            results = [GameResult(game, rank(game)) for game in ending]
            deals[deal_of([(labels, result) for result in results])] += count
            for result in results:
                tally.update({key: count * each for key, each in count_game(labels, [], result).items()})
    return tally, deals
