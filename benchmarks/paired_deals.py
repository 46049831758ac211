"""Measures how many games tell two near entries apart: `python -m benchmarks.paired_deals`.

A stage against house bots gives both the same deals. A round robin gives each its own, against classmates.
"""

from collections.abc import Sequence
from itertools import chain
from operator import sub
from statistics import fmean, variance

import click

from benchmarks.markdown import print_columns
from engine import Game
from sdk.bots import cautious, counting, random
from sdk.bots.self_play import PlainBot, play_out
from sdk.stats.tally import placing
from tests.arena.contest.class_bots import ORIGINAL, starter_with, variation

CLASSMATES = 40
_OPPONENTS: dict[str, PlainBot] = {"random": random, "cautious": cautious, "counting": counting}
_POINTS = {"win": 1, "draw": 0.5, "loss": 0}


def bot_from(source: str) -> PlainBot:
    names: dict[str, PlainBot] = {}
    exec(source, names)
    return names["decide"]


def points(bot: PlainBot, opponents: Sequence[PlainBot], games: int) -> list[float]:
    """Play a bot against each opponent in turn, from each seat, and give what it won in each game."""
    won: list[float] = []
    for number in range(games):
        game, seat, opponent = (
            Game(2, f"deal {number}"),
            number % 2,
            opponents[number // 2 % len(opponents)],
        )
        play_out(game, [opponent, bot] if seat else [bot, opponent])
        assert game.result
        won.append(_POINTS[placing(game.result.ranks, seat)])
    return won


def compare(one: str, other: str, standard: Sequence[PlainBot], games: int) -> list[str]:
    """Give the gap in each kind of stage, and how many times more games a round robin needs to show it."""
    bots = bot_from(one), bot_from(other)
    classmates = [bot_from(variation(100 + seed)) for seed in range(CLASSMATES)]
    in_class = [points(bot, classmates, games) for bot in bots]
    in_standard = [points(bot, standard, games) for bot in bots]
    class_gaps, gaps = (list(map(sub, *both)) for both in (in_class, in_standard))
    # Shared deals measure the round robin's gap more closely. Its own are separate, so their variances add.
    noise_ratio = sum(map(variance, in_class)) / variance(gaps)
    games_ratio = noise_ratio * (fmean(gaps) / fmean(class_gaps)) ** 2
    return [_with_interval(class_gaps), _with_interval(gaps), f"{noise_ratio:.1f}x", f"{games_ratio:.1f}x"]


def _with_interval(gaps: Sequence[float]) -> str:
    return f"{fmean(gaps):+.1%} ± {1.96 * (variance(gaps) / len(gaps)) ** 0.5:.1%}"


@click.command()
@click.option("--games", default=1500, show_default=True, help="For each entry, in each kind of stage.")
@click.option(
    "--against", type=click.Choice(list(_OPPONENTS)), multiple=True, default=["cautious", "counting"]
)
def main(games: int, against: Sequence[str]) -> None:
    """The games needed go by the variance of the gap between two entries' shares, over its square."""
    pairs = {
        "The starter, rolling up to a risk of 0.4 or 0.5": (starter_with(0.4), starter_with(0.5)),
        "An original bot, up to 0.55 or 0.4": (ORIGINAL, ORIGINAL.replace("0.55", "0.4")),
        "Two unlike variations on the starter": (variation(1), variation(2)),
    }
    heading = ["entries", "gap in a round robin", "gap against the standard", "less variance", "fewer games"]
    rows = (
        [name, *compare(*sources, [_OPPONENTS[bot] for bot in against], games)]
        for name, sources in pairs.items()
    )
    print_columns("Gaps, with 95% intervals", chain([heading], rows))


if __name__ == "__main__":
    main()
