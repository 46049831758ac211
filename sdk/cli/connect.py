"""`panda connect`: plays a local bot on an arena, with no address of its own."""

import asyncio
import signal
import sys
from typing import Any

import click

from sdk.api_replies.bots import Rating
from sdk.cli import hosting, options, remote
from sdk.cli.errors import plain_errors
from sdk.cli.terminal import counted, plain_text
from sdk.client import RegisteredBot
from sdk.connect.code import BotCode
from sdk.connect.session import ConnectSession
from sdk.local.entrants import parse_entrant
from sdk.protocol.socket_frames import GameEndedFrame, SeatFault
from sdk.protocol.wire import DEFAULT_MAX_GAMES, fault_label
from sdk.stats.tally import placing
from sdk.transports.process.child import BotStreams

_RESULTS = {"win": "won", "draw": "drew", "loss": "lost"}


@click.command(epilog=options.LOCAL_BOT_HELP)
@click.argument("name")
@click.argument("bot")
@click.option("--reload", is_flag=True, help="Start a new version, between games, when you change a file.")
@click.option("--label", help="Names this version, if it is new: what changed, or a commit.")
@click.option("--description", help="Shown to everyone.")
@click.option(
    "--max-games",
    type=options.PROCESSES,
    help=f"Games at once, each in a process.  [at first: {DEFAULT_MAX_GAMES}]",
)
@options.for_entering_tournaments
@remote.arena
@plain_errors()
def connect(name: str, bot: str, reload: bool, arena: str, **settings: Any) -> None:
    """Play BOT on an arena, as NAME, until Ctrl-C. It runs here, and needs no address.

    If its files have changed since the last time, it starts a new version, with its own rating. Ctrl-C
    finishes the games in play. A second Ctrl-C leaves at once, and forfeits them.
    """
    entrant = parse_entrant(bot)
    if entrant.kind == "url":
        raise click.UsageError(f"The arena calls a bot at a URL itself: panda submit {plain_text(name)} URL")
    if entrant.kind == "human":
        raise click.UsageError("Only bots play on an arena. To play one yourself: panda play human BOT")
    with remote.connected(arena) as client, BotCode(entrant) as code:
        hosting.announce_change(client, name, "connected")
        streams, report = BotStreams(sys.stderr, sys.stdout), _Printer(client.url)
        session = ConnectSession(client, name, code, remote.given(settings), reload, streams, report)
        if not asyncio.run(_run_until_interrupted(session)):
            raise click.Abort


async def _run_until_interrupted(session: ConnectSession) -> bool:
    """Run the session, and tell whether it ended without leaving any game."""
    loop, running, presses = asyncio.get_running_loop(), asyncio.create_task(session.run()), 0

    def interrupt() -> None:
        nonlocal presses
        presses += 1
        if presses == 1 and session.finish():
            click.echo("Finishing the games in play. Ctrl-C again leaves at once, and forfeits them.")
        else:
            running.cancel()

    handlers = {
        number: signal.signal(number, lambda *_: loop.call_soon_threadsafe(interrupt))
        for number in (signal.SIGINT, signal.SIGTERM)
    }
    try:
        await asyncio.wait([running])
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
    if not running.cancelled():
        running.result()
    return presses < 2


class _Printer:
    """Prints what happens, a line at a time."""

    def __init__(self, url: str) -> None:
        self._url = url
        self._has_advised = False

    def say(self, text: str) -> None:
        click.echo("\n".join(map(plain_text, text.splitlines())))

    def connected(self, bot: RegisteredBot, is_new: bool) -> None:
        self.say(f"{bot.name} is connected as version {bot.version}{', which is new' if is_new else ''}.")
        if not self._has_advised:
            self.say(f"Its page: {self._url}/bots/{bot.name}")
            self.say(f"Leave this running. For games now, run: panda tournament {bot.name} OTHER_BOT")
        self._has_advised = True

    def fault(self, game: str, fault: SeatFault) -> None:
        self.say(f"{game}  fault at decision {fault.decision}, {fault_label(fault.fault)}: {fault.detail}")

    def game_ended(self, ended: GameEndedFrame) -> None:
        if not ended.scores:
            self.say(f"{ended.game}  was broken off by the arena, and doesn't count.")
            return
        others = [seat for seat in range(len(ended.players)) if seat != ended.seat]
        result = "forfeited" if ended.seat in ended.forfeits else _RESULTS[placing(ended.ranks, ended.seat)]
        scores = "-".join(str(ended.scores[seat]) for seat in (ended.seat, *others))
        names = ", ".join(ended.players[seat] + " (forfeited)" * (seat in ended.forfeits) for seat in others)
        self.say(f"{ended.game}  {result} {scores} against {names}")

    def rating(self, version: int, rating: Rating) -> None:
        self.say(
            f"Rating of version {version} at tables of {rating.table_size}: {rating.rating:.0f} "
            f"({rating.rating_low:.0f} to {rating.rating_high:.0f}) after {counted(rating.games, 'game')}."
        )
