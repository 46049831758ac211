"""Prints the figures of docs/ratings.md: `python -m benchmarks.ratings [SECTION...]`."""

import time
import timeit
from collections.abc import Callable
from functools import partial

import click
import numpy as np

from benchmarks.markdown import Table, print_columns
from benchmarks.simulations import coverage, duplicate, history, rigging
from benchmarks.simulations.comparisons import compare
from benchmarks.simulations.field import Field, round_robin, spread_field
from benchmarks.simulations.ladder import Ladder, race
from sdk.stats.ratings import rate
from sdk.stats.standings import head_to_head, standings
from sdk.stats.tally import read_tally

TABLE_SIZES = 2, 3, 4


def intervals() -> Table:
    yield ["schedule", *(f"tables of {size}" for size in TABLE_SIZES)]
    for schedule in (*coverage.SCHEDULES, coverage.real_games):
        shares = [coverage.coverage(schedule, size, intervals=10_000) for size in TABLE_SIZES]
        yield [schedule.__name__.replace("_", " "), *(f"{share:.1%}" for share in shares)]


def deals() -> Table:
    yield ["games", "table", "rounds", "shares", "ratings", "shares by game", "ratings by game", "width"]
    for schedule, table_size, rounds in duplicate.CASES:
        name = schedule.__name__.replace("_", " ")
        *shares, width = duplicate.coverage(schedule, table_size, rounds, intervals=4000)
        yield [name, str(table_size), str(rounds), *(f"{share:.1%}" for share in shares), f"{width:.0%}"]


def versions() -> Table:
    yield ["field", "coverage of changes", "margins off by: median", "99th percentile", "worst"]
    for shape in history.SHAPES:
        rng = np.random.default_rng(0)
        errors = history.errors(shape(3000, rng))
        shares = np.quantile(np.concatenate([errors.margins, errors.margins_of_leads]), [0.5, 0.99, 1])
        covered = history.coverage_of_leads(shape, 20_000, rng)
        yield [shape.__name__.replace("_", " "), *(f"{share:.1%}" for share in (covered, *shares))]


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
            margins = [rating.margin for rating in field.ratings()]
            days.append([field.games[0], margins[0], field.games[1:].max(), max(margins[1:])])
        yield [f"{figure:,.0f}" for figure in (gap, *np.median(days, axis=0))]


def thrown() -> Table:
    yield ["the three other accounts", "median gain", "90th percentile", "median place", "came first"]
    for scheme in rigging.SCHEMES:
        rng = np.random.default_rng(0)
        elos, places = np.array([rigging.gain_in(scheme(rng)) for _ in range(100)]).T
        gains = [f"{gain:+.0f}" for gain in np.quantile(elos, [0.5, 0.9])]
        name = scheme.__name__.replace("_", " ")
        yield [name, *gains, f"{np.median(places):.0f}", f"{np.mean(places == 1):.0%}"]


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
        "the rows and the head-to-head grid, from one reading of it": partial(_rows_and_grid, tally),
    }
    for name, work in works.items():
        yield [name, f"{1000 * min(timeit.repeat(work, number=1, repeat=10, timer=time.process_time)):.0f}"]


def _rows_and_grid(tally: dict[str, int]) -> object:
    totals = read_tally(tally)
    return standings(totals, 2), head_to_head(totals)


SECTIONS = {
    section.__name__: section
    for section in (intervals, deals, versions, ladder, hopeless, thrown, sprt, speed)
}


@click.command()
@click.argument("sections", nargs=-1, type=click.Choice(list(SECTIONS)))
def main(sections: tuple[str, ...]) -> None:
    """Measure the ratings, the ladder and the sequential test with bots of known strength."""
    for name in sections or SECTIONS:
        print_columns(name, SECTIONS[name]())


if __name__ == "__main__":
    main()
