"""`panda submit`: registers a bot, or a new version of one."""

import socket
import time
from contextlib import suppress
from typing import Any

import click
from yarl import URL

from sdk.authoring.loading import LoadError
from sdk.bots import HOUSE_BOTS
from sdk.cli import options, remote
from sdk.cli.terminal import as_argument, plain_text, print_json, spinner
from sdk.client import ArenaClient, ArenaError, RegisteredBot
from sdk.client.address import is_local
from sdk.local.entrants import parse_entrant
from sdk.protocol.wire import DEFAULT_TIMEOUT_MS

START_UP_S = 5
SUGGESTED_OPPONENTS = 4
SUGGESTED_ROUNDS = 5

_HOW_TO_SERVE = """\
An arena calls a bot at a URL, and takes no code. Serve yours, and leave that running:

  panda serve {bot}

Then, in another terminal:

  panda submit {name} http://localhost:8080

An arena on another machine needs a public address, such as the one that a tunnel prints:

  cloudflared tunnel --url http://localhost:8080"""


@click.command()
@click.argument("name")
@click.argument("url", required=False, metavar="URL")
@click.option("--label", help="Names this version: what changed, or a commit.")
@click.option("--keep-version", is_flag=True, help="The code is the same: only its URL or settings are new.")
@click.option("--description", help="Shown to everyone.")
@options.secret
@click.option("--no-secret", is_flag=True, help="Stop signing its requests.")
@click.option("--max-games", type=options.GAMES_AT_ONCE, help="Games at once.  [at first: 4]")
@click.option("--min-timeout-ms", type=options.TIMEOUT_MS, help="No one may enter it with less time.")
@click.option("--entry", type=click.Choice(["anyone", "owner"]), help="Who may enter it in a tournament.")
@click.option("--ladder/--no-ladder", default=None, help="Whether the arena's ladder may schedule it.")
@remote.arena
@options.as_json
def submit(name: str, url: str | None, no_secret: bool, arena: str, as_json: bool, **settings: Any) -> None:
    """Register the bot at URL on an arena, as NAME.

    Submitting a name again makes a new version, with its own rating. Settings that are left out stay.
    """
    if settings["label"] is not None and settings["keep_version"]:
        raise click.UsageError("--label names a new version, and --keep-version makes none. Leave one out.")
    url = _bots_url(name, url)
    settings = remote.given(settings) | ({"secret": None} if no_secret else {})
    with remote.connected(arena) as client, spinner("The arena is calling your bot"):
        if is_local(url) and is_local(client.url):
            _wait_until_listening(URL(url))
        bot = client.submit(name, url, **settings)
        opponents = [] if as_json else _opponents(client, bot)
    if as_json:
        print_json(bot)
        return
    click.echo(plain_text(f"{bot.name} answered the arena, and is registered as version {bot.version}."))
    click.echo(plain_text(f"Its page: {client.url}/bots/{bot.name}"))
    click.echo(plain_text(f"Keep it running. {_how_to_play(bot, opponents)}"))


def _opponents(client: ArenaClient, bot: RegisteredBot) -> list[str]:
    """Choose a few bots that this one may challenge, the house bots first."""
    try:
        names = [
            other.name
            for other in client.bots(status="active")
            if other.name != bot.name and (other.entry == "anyone" or other.owner == bot.owner)
            if other.min_timeout_ms <= DEFAULT_TIMEOUT_MS
        ]
    except ArenaError:  # The bot is registered, and a missing suggestion must not hide that.
        return []
    return sorted(names, key=lambda name: name not in HOUSE_BOTS)[:SUGGESTED_OPPONENTS]


def _how_to_play(bot: RegisteredBot, opponents: list[str]) -> str:
    names = " ".join(opponents) or "OTHER_BOT"
    command = f"panda tournament {bot.name} {names} --format gauntlet --rounds {SUGGESTED_ROUNDS}"
    if bot.min_timeout_ms > DEFAULT_TIMEOUT_MS:
        command += f" --timeout-ms {bot.min_timeout_ms}"
    return f"To have it play a few games: {command}"


def _bots_url(name: str, typed: str | None) -> str:
    if typed is None and "://" in name:
        raise click.UsageError("Give the bot a name before its URL: panda submit NAME URL")
    if typed is None and not name.lower().endswith(".py"):
        raise click.UsageError(
            f"Give the bot's URL too: panda submit {plain_text(name)} http://localhost:8080"
        )
    bot = name if typed is None else typed
    try:
        entrant = parse_entrant(bot)
        if entrant.kind == "url":
            return entrant.where
    except LoadError as error:
        if "://" in bot:
            raise click.UsageError(str(error)) from None
    if "." in bot and ":" not in bot and not bot.lower().endswith(".py"):
        raise click.UsageError(f"Give the whole URL, as in https://{plain_text(bot)}")
    name = "NAME" if typed is None else plain_text(name)
    raise click.ClickException(_HOW_TO_SERVE.format(bot=as_argument(plain_text(bot)), name=name))


def _wait_until_listening(url: URL) -> None:
    """Wait briefly for the bot's port to open, as it must after `panda serve my_bot.py &` in a script."""
    deadline = time.monotonic() + START_UP_S
    while time.monotonic() < deadline:
        with suppress(OSError), socket.create_connection((url.host, url.port or 80), timeout=1):
            return
        time.sleep(0.1)
