"""`panda check`"""

import asyncio
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext, suppress
from http.client import HTTPConnection

import click

from sdk.cli import options
from sdk.cli.errors import plain_errors
from sdk.cli.terminal import plain_text, print_json, spinner
from sdk.local import processes
from sdk.local.entrants import Entrant, parse_entrant
from sdk.local.runner import GameRunner, build_bots
from sdk.protocol.wire import DEFAULT_MAX_GAMES
from sdk.referee.check import Finding, check_bot
from sdk.serving.listener import listen
from sdk.serving.supervisor import start_server, try_loading
from sdk.transports.http.client import HttpClient
from sdk.transports.process.child import BotStreams


@click.command(epilog=options.BOT_HELP)
@click.argument("bot")
@click.option(
    "--max-games",
    type=options.GAMES_AT_ONCE,
    default=DEFAULT_MAX_GAMES,
    show_default=True,
    help="How many games at once it should manage.",
)
@options.secret
@options.as_json_with("{ok, checks}.")
@plain_errors()
def check(bot: str, max_games: int, secret: str | None, as_json: bool) -> None:
    """Does a bot speak the protocol?

    It is sent every kind of decision, then --max-games at once. The exit status is 1 if anything is wrong.
    """
    entrant = parse_entrant(bot)
    if entrant.is_program:
        build_bots([entrant])
        with GameRunner({entrant.label: entrant}, BotStreams(sys.stderr)) as runner:
            findings = runner.run(check_bot(runner.run(runner.player(0, "", 0)), max_games, is_http=False))
    else:
        # A local bot's prints and tracebacks would run through the spinner's line.
        waiting = spinner("Checking") if entrant.kind == "url" else nullcontext()
        with _url_of(entrant, secret) as url, waiting:
            findings = asyncio.run(_check(url, secret, max_games))
    is_ok = all(finding.ok for finding in findings)
    if as_json:
        print_json({"ok": is_ok, "checks": findings})
    else:
        _tell(findings)
    if not is_ok:
        raise SystemExit(1)


async def _check(url: str, secret: str | None, max_games: int) -> list[Finding]:
    async with HttpClient() as client:
        return await check_bot(client.player(url, secret), max_games)


@contextmanager
def _url_of(entrant: Entrant, secret: str | None) -> Iterator[str]:
    """Serve a Python bot as `panda serve` would, so that the check finds what an arena's would."""
    if entrant.kind == "url":
        yield entrant.where
        return
    try_loading(entrant)
    with listen("127.0.0.1", 0) as listener:
        server, port = start_server(entrant, listener, secret), listener.getsockname()[1]
    try:
        _let_it_load(port)
        yield f"http://127.0.0.1:{port}"
    finally:
        processes.stop([server])


def _let_it_load(port: int) -> None:
    """Wait for the server, so that its imports are not timed. If it dies, the check will say so."""
    with suppress(OSError), closing(HTTPConnection("127.0.0.1", port)) as connection:
        connection.request("GET", "/")
        connection.getresponse()


def _tell(findings: list[Finding]) -> None:
    for finding in findings:
        mark = click.style("ok  ", fg="green") if finding.ok else click.style("FAIL", fg="red", bold=True)
        click.echo(f"{mark}  {finding.name:<9} {finding.latency_ms:>5} ms  {plain_text(finding.detail)}")
    failed = sum(not finding.ok for finding in findings)
    click.secho(f"{failed} of {len(findings)} checks failed." if failed else "The bot is ready.", bold=True)
