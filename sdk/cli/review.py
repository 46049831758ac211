"""`panda review`"""

from typing import Any

import click
import msgspec

from engine import Action, Rules
from engine.rules import STANDARD
from sdk.bots.reasons import in_words
from sdk.cli import options
from sdk.cli.errors import plain_errors
from sdk.cli.replay_source import SOURCE_HELP, GameSource
from sdk.cli.retelling import tell_table
from sdk.cli.terminal import counted, plain_text, print_columns, print_json, progress
from sdk.protocol import wire
from sdk.referee.replay import Replay
from sdk.review.habits import LEAST_POINTS_A_GAME, Habit, HabitReview, MistakeInContext
from sdk.viewer.frames import seat_names
from sdk.viewer.narration import listed

NAMES_TOLD = 20
FEW_GAMES = 20


@click.command(epilog=SOURCE_HELP)
@click.argument("source")
@click.option("--player", metavar="NAME", help="The bot to review, unless SOURCE is its address.")
@options.games("Review at most so many of its games.", default=200)
@options.as_json_with(
    "{player, games, points_lost, items, worst}. An item is a habit, with kind, description, count (over"
    " all the games), points_lost (in an average game), and played and better (how the actions' ids begin,"
    " as in play:feesh). Each of the worst mistakes has item (its habit's place, from 0), decision, seat,"
    " turn, kind, played, better, points_lost, win_chance_lost, reason, the protocol's state, and command."
)
@plain_errors()
def review(source: str, player: str | None, games: int, as_json: bool) -> None:
    """Which habits cost a bot the most points?

    The house bot champion judges each of its decisions, from what its seat knew at the time.
    """
    player, result = _review(GameSource(source, options.MAX_GAMES), player, games)
    if as_json:
        print_json(_to_json(player, result))
    else:
        _print(player, result)


def _review(replays: GameSource, player: str | None, most: int) -> tuple[str, HabitReview]:
    result, has_other_rules = HabitReview(), False
    bots: dict[str, None] = {}
    with progress("Reviewing", None) as show:
        for replay in replays:
            bots |= dict.fromkeys(each.bot for each in replay.players)
            player = player if player is not None else replays.bot
            if player is None:
                raise click.UsageError(
                    f"Say which bot to review, with --player. {_among(bots, 'first game')}"
                )
            if not (seats := _seats_of(player, replay)):
                continue
            if result.games >= most:
                click.echo(f"Only {result.games:,} games were reviewed. For more: --games N", err=True)
                break
            result.add(replay, seats, replays.replay_arguments(replay))
            has_other_rules |= Rules.from_dict(replay.rules) != STANDARD
            show(result.games)
    if player is None or not result.games:
        raise click.ClickException(f"No bot named {plain_text(player)} made a move. {_among(bots, 'source')}")
    if has_other_rules:
        click.echo(
            "Some games changed the rules. champion learned the standard ones, so trust it less.", err=True
        )
    return player, result


def _seats_of(player: str, replay: Replay) -> list[int]:
    """Find the seats in which the bot was asked to move. The name may be a seat's, such as `rocky v2`."""
    names = [(each.bot, name) for each, name in zip(replay.players, seat_names(replay), strict=True)]
    exact = [seat for seat, own in enumerate(names) if player in own]
    alike = [seat for seat, own in enumerate(names) if player.casefold() in map(str.casefold, own)]
    asked = {move.seat for move in replay.actions if move.asked}
    return [seat for seat in exact or alike if seat in asked]


def _among(bots: dict[str, None], where: str) -> str:
    more = [f"{len(bots) - NAMES_TOLD:,} more"] * (len(bots) > NAMES_TOLD)
    return plain_text(f"The {where} has {listed([*list(bots)[:NAMES_TOLD], *more])}.")


def _to_json(player: str, result: HabitReview) -> dict[str, Any]:
    habits = result.habits()
    worst = [
        {"item": place, **_example_to_json(example)}
        for place, habit in enumerate(habits)
        for example in habit.worst
    ]
    return {
        "player": player,
        "games": result.games,
        "points_lost": round(result.points_lost, 2),
        "items": [habit.as_item() for habit in habits],
        "worst": sorted(worst, key=lambda example: -example["points_lost"]),
    }


def _example_to_json(example: MistakeInContext) -> dict[str, Any]:
    facts = msgspec.structs.asdict(example.mistake)
    del facts["index"]
    return {**facts, "state": wire.state_to_wire(example.view), "command": _command(example)}


def _command(example: MistakeInContext) -> str:
    return f"panda replay {example.game} --decision {example.mistake.decision}"


def _print(player: str, result: HabitReview) -> None:
    habits, games = result.habits(), counted(result.games, "game")
    click.echo(f"In {games}, {plain_text(player)}'s mistakes lost {result.points_lost:.1f} points a game.\n")
    if not habits:
        click.echo(f"No habit costs as much as {LEAST_POINTS_A_GAME} points a game.")
        return
    rows = [
        [place, habit.description, f"{habit.points_lost:.2f}", f"{habit.count / result.games:.1f}"]
        for place, habit in enumerate(habits, start=1)
    ]
    print_columns(["#", "habit", "points a game", "times a game"], rows, left=["habit"])
    if result.games < FEW_GAMES:
        click.echo("\nSo few games show single mistakes more than habits. A hundred are enough.")
    for place, habit in enumerate(habits, start=1):
        _print_examples(place, habit)


def _print_examples(place: int, habit: Habit) -> None:
    worst, *others = habit.worst
    mistake, names = worst.mistake, [plain_text(name) for name in worst.names]
    click.secho(f"\n{place}. {habit.description}", bold=True)
    click.echo(f"  The worst lost {mistake.points_lost:.1f} points, in turn {mistake.turn}.")
    tell_table(worst.view, names, names[mistake.seat])
    click.echo(f"  It chose to {in_words(Action.from_id(mistake.played), names)}.")
    click.echo(f"  Better: {plain_text(mistake.reason)}")
    click.echo(f"  To open it: {plain_text(_command(worst))}")
    for example in others:
        click.echo(f"  Also ({example.mistake.points_lost:.1f}): {plain_text(_command(example))}")
