"""Prints the figures of docs/house-bots.md: `python -m benchmarks.house_bots [SECTION...]`."""

import gc
import time
from collections.abc import Collection
from itertools import product
from math import sqrt

import click
import numpy as np

from benchmarks.markdown import Table, print_columns
from benchmarks.thumb_bots import THUMB_BOTS
from sdk import Decision, play_match
from sdk.authoring.bot import BotLike
from sdk.bots import HOUSE_BOTS
from sdk.bots.judge import load_judge

BOTS = HOUSE_BOTS | THUMB_BOTS
PAIRS = [
    ("cautious", "random"),
    ("counting", "cautious"),
    *[("counting", name) for name in THUMB_BOTS],
    ("search", "counting"),
    ("champion", "search"),
    ("champion", "counting"),
    ("champion", "daredevil"),
]
"""Each bot, and the opponent that it is measured against."""

TIMED_TABLES = {
    ("counting", "search"): ("search", "counting", "cautious", "random"),
    ("champion",): ("champion", "counting", "cautious", "random"),
}
"""The bots that are timed together, and who sits at their table, as far as there are seats."""

SEED = "ladder"
"""The seed for these figures. Tune the bots on other seeds."""
Z_95 = 1.96


def ladder(games: int, bots: Collection[str]) -> Table:
    yield ["bot", "against", "won-drawn-lost", "score", "95% interval", "faults"]
    for name, opponent in PAIRS:
        if name not in bots:
            continue
        ours, theirs = play_match(BOTS[name], BOTS[opponent], games=games, seed=SEED)
        yield [
            f"`{name}`",
            f"`{opponent}`",
            f"{ours.wins}-{ours.draws}-{ours.losses}",
            *_score(ours.points, games),
            str(ours.faults + theirs.faults),
        ]


def tables(games: int, bots: Collection[str]) -> Table:
    """Seat `champion` with copies of `search`. Its score counts the opponents that it finishes above."""
    yield ["bot", "table", "games", "score", "95% interval", "its mean points", "`search`'s"]
    for size in (3, 4) if "champion" in bots else ():
        ours, *theirs = play_match(BOTS["champion"], *[BOTS["search"]] * (size - 1), games=games, seed=SEED)
        means = ours.mean_score, np.mean([row.mean_score for row in theirs])
        yield [
            "`champion`",
            str(size),
            f"{games:,}",
            *_score(ours.points, games),
            *(f"{m:.1f}" for m in means),
        ]


def speed(games: int, bots: Collection[str]) -> Table:
    yield ["bot", "table", "decisions", "p50 ms", "p99 ms", "max ms", "max ms less GC"]
    load_judge()
    for (timed, table), size in product(TIMED_TABLES.items(), (2, 3, 4)):
        if not set(timed) & set(bots):
            continue
        watches = {name: Stopwatch(BOTS[name]) for name in table[:size]}
        play_match(*watches.values(), games=max(1, games // 5), seed=SEED)
        for name in timed:
            watch = watches[name]
            seconds = [*np.quantile(watch.seconds, [0.5, 0.99, 1]), max(watch.own_seconds)]
            yield [f"`{name}`", str(size), f"{len(watch.seconds):,}", *(f"{1000 * s:.1f}" for s in seconds)]


def _score(points: float, games: int) -> tuple[str, str]:
    low, high = wilson_interval(points / games, games)
    return f"{points / games:.1%}", f"{low:.1%} to {high:.1%}"


def wilson_interval(share: float, games: int) -> tuple[float, float]:
    """Return Wilson's 95% interval. Draws narrow the true spread, so it errs on the wide side."""
    middle = (games * share + Z_95**2 / 2) / (games + Z_95**2)
    margin = Z_95 * sqrt(games * share * (1 - share) + Z_95**2 / 4) / (games + Z_95**2)
    return middle - margin, middle + margin


class Stopwatch:
    """A bot that notes the CPU time of each decision, with and without the garbage collector's pauses."""

    def __init__(self, bot: BotLike) -> None:
        self.bot = bot
        self.seconds: list[float] = []
        self.own_seconds: list[float] = []

    def __call__(self, decision: Decision):
        marks: list[float] = []  # Each pause's start, then its end.
        started = time.thread_time()
        gc.callbacks.append(lambda *_: marks.append(time.thread_time()))
        try:
            return self.bot(decision)
        finally:
            gc.callbacks.pop()
            self.seconds.append(time.thread_time() - started)
            self.own_seconds.append(self.seconds[-1] - sum(marks[1::2]) + sum(marks[::2]))


SECTIONS = {section.__name__: section for section in (ladder, tables, speed)}


@click.command()
@click.argument("sections", nargs=-1, type=click.Choice(list(SECTIONS)))
@click.option(
    "--games",
    type=click.IntRange(1),
    default=1000,
    show_default=True,
    help="For each row. `speed` plays a fifth as many.",
)
@click.option("--bot", "bots", multiple=True, type=click.Choice(list(HOUSE_BOTS)), help="Only its rows.")
def main(sections: tuple[str, ...], games: int, bots: tuple[str, ...]) -> None:
    """Measure the house bots' strength and speed."""
    for name in sections or SECTIONS:
        print_columns(name, SECTIONS[name](games, bots or HOUSE_BOTS))


if __name__ == "__main__":
    main()
