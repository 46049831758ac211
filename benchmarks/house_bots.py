"""Prints the figures of docs/house-bots.md: `python -m benchmarks.house_bots [SECTION...]`."""

import gc
import time
from math import sqrt

import click
import numpy as np

from benchmarks.markdown import Table, print_table
from benchmarks.thumb_bots import THUMB_BOTS
from sdk import Decision, play_match
from sdk.authoring.bot import BotLike
from sdk.bots import HOUSE_BOTS

BOTS = HOUSE_BOTS | THUMB_BOTS
PAIRS = [
    ("cautious", "random"),
    ("counting", "cautious"),
    *[("counting", name) for name in THUMB_BOTS],
    ("search", "counting"),
]
"""Each bot, and the opponent that it is measured against."""

TIMED_TABLE = ("search", "counting", "cautious", "random")

SEED = "ladder"
"""The seed for these figures. Tune the bots on other seeds."""
Z_95 = 1.96


def ladder(games: int) -> Table:
    yield ["bot", "against", "won-drawn-lost", "score", "95% interval", "faults"]
    for name, opponent in PAIRS:
        ours, theirs = play_match(BOTS[name], BOTS[opponent], games=games, seed=SEED)
        share = ours.points / games
        low, high = wilson_interval(share, games)
        yield [
            f"`{name}`",
            f"`{opponent}`",
            f"{ours.wins}-{ours.draws}-{ours.losses}",
            f"{share:.1%}",
            f"{low:.1%} to {high:.1%}",
            str(ours.faults + theirs.faults),
        ]


def speed(games: int) -> Table:
    yield ["bot", "table", "decisions", "p50 ms", "p99 ms", "max ms", "max ms less GC"]
    for size in 2, 3, 4:
        watches = {name: Stopwatch(BOTS[name]) for name in TIMED_TABLE[:size]}
        play_match(*watches.values(), games=max(1, games // 5), seed=SEED)
        for name in "counting", "search":
            watch = watches[name]
            seconds = [*np.quantile(watch.seconds, [0.5, 0.99, 1]), max(watch.own_seconds)]
            yield [f"`{name}`", str(size), f"{len(watch.seconds):,}", *(f"{1000 * s:.1f}" for s in seconds)]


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


SECTIONS = {section.__name__: section for section in (ladder, speed)}


@click.command()
@click.argument("sections", nargs=-1, type=click.Choice(list(SECTIONS)))
@click.option(
    "--games",
    type=click.IntRange(1),
    default=1000,
    show_default=True,
    help="For each pair of the ladder. `speed` plays a fifth as many at each table size.",
)
def main(sections: tuple[str, ...], games: int) -> None:
    """Measure the house bots' strength and speed."""
    for name in sections or SECTIONS:
        print_table(name, SECTIONS[name](games))


if __name__ == "__main__":
    main()
