"""`panda replay`"""

import json
from contextlib import nullcontext
from pathlib import Path

import click
import msgspec

from sdk.authoring.reader import SeatReader
from sdk.cli import options
from sdk.cli.errors import plain_errors
from sdk.cli.replay_source import read_replay
from sdk.cli.retelling import retell, write_page
from sdk.cli.terminal import plain_text, print_json
from sdk.local.entrants import parse_entrant
from sdk.local.runner import GameRunner, build_bots
from sdk.protocol.replies import Choice
from sdk.protocol.wire import fault_label
from sdk.referee.replay import Replay, ReplayError
from sdk.referee.replay_requests import Question, ask_again, ask_earlier, find_question
from sdk.transports.process.bot_process import ProcessPlayer
from sdk.viewer.frames import seat_names
from sdk.viewer.position_text import decision_lines


@click.command(epilog=options.BOT_HELP)
@click.argument("source", metavar="FILE_OR_URL")
@click.option("--game", type=options.Whole(1, options.MAX_GAMES), default=1, help="Which one, of many.")
@click.option(
    "--seat", type=options.Whole(0, 3), help="Tell what this seat saw, and count only its decisions."
)
@click.option("--bot", metavar="BOT", help="Ask this bot the --decision again.")
@click.option("--decision", type=options.Whole(min=1), help="Show the one with this number in the retelling.")
@options.html
@options.as_json_with(
    "the replay, or with --decision {played, request}, to which --bot adds action and note."
)
@options.secret
@plain_errors()
def replay(
    source: str,
    game: int,
    seat: int | None,
    bot: str | None,
    decision: int | None,
    html: Path | None,
    as_json: bool,
    secret: str | None,
) -> None:
    """Retell a game or one of its decisions, or ask a bot that decision again.

    Before that decision the bot is quietly asked the seat's earlier ones, to rebuild what it remembers.
    """
    if bot is not None and decision is None:
        raise click.UsageError("--bot needs a --decision. Leave both out to see the numbers.")
    try:
        record, total = read_replay(source, game)
    except ReplayError as error:
        raise click.ClickException(plain_text(error)) from None
    if seat is not None and seat >= len(record.players):
        raise click.UsageError(f"This game has seats 0 to {len(record.players) - 1}.")
    question = None if decision is None else find_question(record, decision, seat)
    if html:
        write_page(record, html, seat, decision)
    if question and decision is not None:
        choice = None if bot is None else _ask(record, question, bot, secret, as_json)
        _tell_decision(record, question, decision, choice, as_json)
    elif as_json:
        print_json(record)
    elif not html:
        retell(record, seat)
    if total:
        click.echo(f"This is game {game:,} of {total}. Choose another with --game N.", err=True)


def _ask(record: Replay, question: Question, bot: str, secret: str | None, as_json: bool) -> Choice:
    entrant = parse_entrant(bot)
    build_bots([entrant])
    with GameRunner({entrant.label: entrant}, options.bot_streams(as_json), secret) as runner:
        player = runner.run(runner.player(0, record.seed, question.move.seat))
        with player.quietly() if isinstance(player, ProcessPlayer) else nullcontext():
            runner.run(ask_earlier(player, question))
        answer, choice = runner.run(ask_again(player, question))
    if choice is None:
        raise click.ClickException(f"{fault_label(str(answer.fault))}: {answer.detail}")
    return choice


def _tell_decision(
    record: Replay, question: Question, number: int, now: Choice | None, as_json: bool
) -> None:
    """Show the position, what was played, and what the bot plays `now`, if one was asked."""
    move, request = question.move, question.requests[-1]
    if as_json:
        answer = {"action": now.action, "note": now.note} if now else {}
        print_json({**answer, "played": move.action, "request": json.loads(msgspec.json.encode(request))})
        return
    names = [plain_text(name) for name in seat_names(record)]
    click.echo("\n".join(decision_lines(SeatReader().decision(request), number, names, names[move.seat])))
    click.echo(f"Played: {move.action}")
    if now:
        click.echo(f"Now:    {now.action}" + (f'  "{plain_text(now.note)}"' if now.note else ""))
