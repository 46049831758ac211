"""Measures how many games tell two near entries apart: `python -m benchmarks.paired_deals`.

A stage against house bots gives both the same deals. A round robin gives each its own, against classmates.
"""

from collections.abc import Sequence
from statistics import fmean, variance

import click

from benchmarks.markdown import print_columns
from engine import Game
from sdk.bots import cautious, counting
from sdk.bots.self_play import PlainBot, play_out
from sdk.stats.tally import placing
from tests.arena.contest.class_bots import starter_with, variation

CLASSMATES = 40
_POINTS = {"win": 1, "draw": 0.5, "loss": 0}


def bot_from(source: str) -> PlainBot:
    names: dict[str, PlainBot] = {}
    exec(source, names)
    return names["decide"]


def points(bot: PlainBot, opponents: Sequence[PlainBot], games: int, deals: str) -> list[float]:
    """Play a bot against each opponent in turn, from each seat, and give what it won in each game."""
    won: list[float] = []
    for number in range(games):
        game, seat, opponent = (
            Game(2, f"{deals} {number}"),
            number % 2,
            opponents[number // 2 % len(opponents)],
        )
        play_out(game, [opponent, bot] if seat else [bot, opponent])
        assert game.result
        won.append(_POINTS[placing(game.result.ranks, seat)])
    return won


def compare(one: str, other: str, games: int) -> list[str]:
    """Give the gap and its noise in each kind of stage, and the ratio of games that an equal gap needs."""
    bots = bot_from(one), bot_from(other)
    classmates = [bot_from(variation(100 + seed)) for seed in range(CLASSMATES)]
    own = [points(bot, classmates, games, f"own {place}") for place, bot in enumerate(bots)]
    shared = [points(bot, [cautious, counting], games, "shared") for bot in bots]
    gaps = [ours - theirs for ours, theirs in zip(*shared, strict=True)]
    in_round_robin, in_standard = sum(map(variance, own)), variance(gaps)
    return [
        f"{fmean(own[0]) - fmean(own[1]):+.1%} ± {1.96 * (in_round_robin / games) ** 0.5:.1%}",
        f"{fmean(gaps):+.1%} ± {1.96 * (in_standard / games) ** 0.5:.1%}",
        f"{in_round_robin / in_standard:.1f}x",
    ]


@click.command()
@click.option("--games", default=2000, show_default=True, help="For each entry, in each kind of stage.")
def main(games: int) -> None:
    """Compare the noise in the gap between two entries' shares. The games needed go by its variance."""
    pairs = {
        "The starter, rolling up to a risk of 0.4 or 0.5": (starter_with(0.4), starter_with(0.5)),
        "Two students' variations on the starter": (variation(1), variation(2)),
        "Two more": (variation(3), variation(4)),
    }
    rows = [[name, *compare(*sources, games)] for name, sources in pairs.items()]
    print_columns("Gaps, with 95% intervals", [["entries", "round robin", "standard", "fewer games"], *rows])


if __name__ == "__main__":
    main()
