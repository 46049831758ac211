"""Prints the figures of docs/ratings.md: `python -m benchmarks.ratings [SECTION...]`."""

import timeit
from collections.abc import Callable
from functools import partial

import click
import numpy as np

from benchmarks.markdown import Table, print_table
from benchmarks.simulations import coverage
from benchmarks.simulations.comparisons import compare
from benchmarks.simulations.field import Field, round_robin, spread_field
from benchmarks.simulations.ladder import Ladder, race
from sdk.stats.ratings import rate
from sdk.stats.standings import standings
from sdk.stats.tally import read_tally

TABLE_SIZES = 2, 3, 4


def intervals() -> Table:
    yield ["schedule", *(f"tables of {size}" for size in TABLE_SIZES)]
    for schedule in (*coverage.SCHEDULES, coverage.real_games):
        shares = [coverage.coverage(schedule, size, intervals=10_000) for size in TABLE_SIZES]
        yield [schedule.__name__.replace("_", " "), *(f"{share:.1%}" for share in shares)]


def ladder() -> Table:
    yield ["table", "new bots", "reached", "median s", "worst s", "games", "round robin's", "saved"]
    for size, newcomers in (2, 1), (2, 5), (2, 10), (2, 20), (3, 1), (3, 20), (4, 1), (4, 20):
        rng = np.random.default_rng([size, newcomers])
        reached, seconds, games, theirs = np.array([race(newcomers, size, rng) for _ in range(100)]).T
        figures = (
            size,
            newcomers,
            reached.sum(),
            np.median(seconds),
            seconds.max(),
            games.mean(),
            theirs.mean(),
        )
        yield [*(f"{figure:,.0f}" for figure in figures), f"{1 - games.sum() / theirs.sum():.0%}"]


def hopeless() -> Table:
    yield ["its gap", "its games", "its margin", "the busiest other's games", "the widest other's margin"]
    for gap in 400, 550, 700, 1500:
        rng, days = np.random.default_rng(gap), []
        for _ in range(100):
            field = Field([-gap, 0, 100, 200], 2, rng)
            Ladder(field).run()
            margins = [margin for _, margin in field.ratings()]
            days.append([field.games[0], margins[0], field.games[1:].max(), max(margins[1:])])
        yield [f"{figure:,.0f}" for figure in (gap, *np.median(days, axis=0))]


def sprt() -> Table:
    yield ["true gap", "mirrored", "better", "no difference", "worse", "coverage", "median games"]
    for mirrored, gaps in (0.0, (0, 10, 20, 50, 200)), (0.6, (0, 20)), (0.9, (0, 20)):
        for gap in gaps:
            verdicts, covered, games = compare(gap, 4000, mirrored)
            shares = [f"{share:.1%}" for share in (*verdicts.values(), covered)]
            yield [str(gap), f"{mirrored:.0%}", *shares, f"{games:,.0f}"]


def speed() -> Table:
    yield ["500 bots that have all met", "ms"]
    field = spread_field(500, 2, np.random.default_rng(0))
    field.play(round_robin(range(500), 2, rounds=5))
    tally = {f"{one}|beat|{other}": int(games) for (one, other), games in np.ndenumerate(field.wins) if games}
    works: dict[str, Callable[[], object]] = {
        "the fit": partial(rate, read_tally(tally), 2),
        f"the rows, from a tally of {len(tally):,} keys": partial(standings, tally, 2),
    }
    for name, work in works.items():
        yield [name, f"{1000 * min(timeit.repeat(work, number=1, repeat=10)):.0f}"]


SECTIONS = {section.__name__: section for section in (intervals, ladder, hopeless, sprt, speed)}


@click.command()
@click.argument("sections", nargs=-1, type=click.Choice(list(SECTIONS)))
def main(sections: tuple[str, ...]) -> None:
    """Measure the ratings, the ladder and the sequential test with bots of known strength."""
    for name in sections or SECTIONS:
        print_table(name, SECTIONS[name]())


if __name__ == "__main__":
    main()
