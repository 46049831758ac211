"""`panda stats`, and the same report for `panda play --stats`."""

from collections.abc import Sequence
from typing import Any

import click

from sdk.cli import options
from sdk.cli.errors import plain_errors
from sdk.cli.replay_source import SOURCE_HELP, GameSource
from sdk.cli.terminal import plain_text, print_columns, print_json, progress
from sdk.referee.replay import Replay
from sdk.stats.game_counts import MEASURES, Measure, count_seats
from sdk.stats.play_styles import Difference, PlayStyles
from sdk.viewer.frames import seat_names
from sdk.viewer.narration import CARD_NAMES, measure_in_words

MAX_COLUMNS = 6
DIFFERENCES_TOLD = 5

_TOTALS = {"points": "Points", "drawn": "Cards drawn", "played": "Cards played", "stashed": "Cards stashed"}


@click.command(epilog=SOURCE_HELP)
@click.argument("source")
@click.option("--player", metavar="NAME", help="Point out only this bot's differences.")
@options.games("Read at most so many.", default=2000)
@options.as_json_with(
    "{games, items, differences}. An item has bot, games, score, turns, tokens_kept, busts, steals and"
    " blocks, and for each card points, drawn, played and stashed. A difference has bot, measure, card, mean"
    " and opponents_mean."
)
@plain_errors()
def stats(source: str, player: str | None, games: int, as_json: bool) -> None:
    """What does each bot do in a game, and where do they differ?

    It counts points by card, cards drawn, played and stashed, tokens kept, busts, steals and blocks.
    """
    replays, report = GameSource(source, games), StatsReport()
    with progress("Reading", None) as show:
        for count, replay in enumerate(replays, start=1):
            report.add(replay)
            show(count)
    player = report.bot_named(player) if player is not None else replays.bot
    if as_json:
        print_json(report.to_json(player))
    else:
        report.print(player)


class StatsReport:
    """The bots of some games, side by side. With a `player`, only that bot's differences are looked for."""

    def __init__(self) -> None:
        self._styles = PlayStyles()

    def add(self, replay: Replay) -> None:
        self._styles.add(replay.seed, seat_names(replay), count_seats(replay))

    def bot_named(self, typed: str) -> str:
        bots = self._bots(None)
        alike = [bot for bot in bots if bot.casefold() == typed.casefold()]
        if not alike:
            names = ", ".join(bots[:20]) + ", ..." * (len(bots) > 20)
            raise click.ClickException(
                plain_text(f"No bot in these games is named {typed}. They are: {names}")
            )
        return typed if typed in alike else alike[0]

    def to_json(self, player: str | None = None) -> dict[str, Any]:
        differences = [
            {
                "bot": each.bot,
                "measure": each.measure[0],
                "card": each.measure[1],
                "mean": round(each.mean, 3),
                "opponents_mean": round(each.opponents_mean, 3),
            }
            for each in self._differences(player)
        ]
        items = [self._item(bot) for bot in self._bots(player)]
        return {"games": self._styles.games, "items": items, "differences": differences}

    def print(self, player: str | None = None) -> None:
        bots = self._bots(player)
        self._print_columns(bots[:MAX_COLUMNS])
        if len(bots) > MAX_COLUMNS:
            click.echo(f"\nThese are {MAX_COLUMNS} of {len(bots):,} bots. --json has them all.")
        differences = self._differences(player)
        if not differences:
            click.echo("\nNo difference is beyond noise. More games would show smaller ones.")
            return
        click.secho("\nThe largest differences that are beyond noise, in a game:", bold=True)
        for bot, measure, mean, opponents_mean in differences[:DIFFERENCES_TOLD]:
            others = next(other for other in bots if other != bot) if len(bots) == 2 else "its opponents"
            own, theirs = _told_apart(mean, opponents_mean)
            click.echo(
                plain_text(f"  {bot}: {own} {measure_in_words(*measure)}, against {theirs} for {others}.")
            )

    def _bots(self, player: str | None) -> list[str]:
        """The player first, then those with the most games, and then in the order that they appeared."""
        games = self._styles.games_of
        return sorted(games, key=lambda bot: (bot != player, -games[bot]))

    def _differences(self, player: str | None) -> list[Difference]:
        bots = self._bots(player)
        # Of two bots, the second's differences only mirror the first's.
        return self._styles.differences(bots[:1] if player in bots or len(bots) == 2 else bots)

    def _item(self, bot: str) -> dict[str, Any]:
        means = self._styles.means(bot)
        item: dict[str, Any] = {"bot": bot, "games": self._styles.games_of[bot]}
        item["score"] = round(_total(means, "points"), 3)
        for (name, card), mean in means.items():
            if card:
                item.setdefault(name, {})[card.value] = round(mean, 3)
            else:
                item[name] = round(mean, 3)
        return item

    def _print_columns(self, bots: Sequence[str]) -> None:
        columns, totals = [self._styles.means(bot) for bot in bots], dict(_TOTALS)
        rows = [["Games", *(f"{self._styles.games_of[bot]:,}" for bot in bots)]]
        for name, card in MEASURES:
            if name in totals:
                rows.append([totals.pop(name), *(f"{_total(means, name):.1f}" for means in columns)])
            label = f"  {CARD_NAMES[card]}" if card else name.replace("_", " ").capitalize()
            rows.append([label, *(f"{means[name, card]:.1f}" for means in columns)])
        print_columns(["in a game", *map(plain_text, bots)], rows, left=["in a game"])


def _total(means: dict[Measure, float], name: str) -> float:
    return sum(mean for (measured, _), mean in means.items() if measured == name)


def _told_apart(first: float, second: float) -> tuple[str, str]:
    """Write two figures with enough decimals to show their gap."""
    decimals = 1 if abs(first - second) >= 0.3 else 2
    return f"{round(first, decimals):g}", f"{round(second, decimals):g}"
