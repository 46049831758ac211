"""`panda submit`: uploads a bot or registers its URL, as a new bot or a new version of one."""

import socket
import time
from contextlib import suppress
from typing import Any

import click
from click.core import ParameterSource
from msgspec.structs import asdict
from yarl import URL

from sdk.authoring.loading import LoadError
from sdk.bots import HOUSE_BOTS
from sdk.cli import hosting, options, remote, uploading
from sdk.cli.errors import plain_errors
from sdk.cli.terminal import as_argument, plain_text, print_json, spinner
from sdk.client import ArenaClient, ArenaError, RegisteredBot
from sdk.client.address import is_local
from sdk.local.entrants import Entrant, parse_entrant
from sdk.protocol.wire import DEFAULT_TIMEOUT_MS

START_UP_S = 5
SUGGESTED_OPPONENTS = 4
SUGGESTED_ROUNDS = 5

_ONLY_PRACTICE = "This is practice. It won't play in the contest: only `panda hand-in` counts there."
_WITHOUT_UPLOADS = """\
The bot can still play from your own machine, for as long as you leave this running:

  panda connect {name} {bot}"""


@click.command()
@click.argument("name")
@click.argument("bot", required=False, metavar="BOT")
@click.option("--label", help="Names this version: what changed, or a commit.")
@click.option("--keep-version", is_flag=True, help="The code is the same: only its URL or settings are new.")
@click.option("--description", help="Shown to everyone.")
@options.secret
@click.option("--no-secret", is_flag=True, help="Stop signing its requests.")
@click.option("--max-games", type=options.GAMES_AT_ONCE, help="Games at once.  [at first: 4]")
@options.for_entering_tournaments
@remote.arena
@options.as_json_with("the API's bot, with its `upload`. If the check fails, only the upload.")
@plain_errors()
def submit(name: str, bot: str | None, no_secret: bool, arena: str, as_json: bool, **settings: Any) -> None:
    """Put a bot on an arena, as NAME.

    BOT is a file, a folder or a zip, which is uploaded and then runs on the arena. Or it is a URL, at which
    you keep the bot running.

    Submitting a name again makes a new version, with its own rating, unless it uploads the same files.
    Settings that are left out stay.
    """
    if settings["label"] is not None and settings["keep_version"]:
        raise click.UsageError("--label names a new version, and --keep-version makes none. Leave one out.")
    entrant, settings = _parse(name, bot), remote.given(settings)
    if entrant.kind == "url":
        _register(name, entrant.where, settings | ({"secret": None} if no_secret else {}), arena, as_json)
        return
    if settings.pop("keep_version"):
        raise click.UsageError(
            "An upload keeps its version only if its files are the same. Leave out --keep-version."
        )
    if click.get_current_context().get_parameter_source("secret") is ParameterSource.COMMANDLINE:
        raise click.UsageError("Only a bot at a URL has a secret. Leave out --secret.")
    settings.pop("secret", None)
    _upload(name, entrant, settings, arena, as_json)


def _upload(name: str, entrant: Entrant, settings: dict[str, Any], arena: str, as_json: bool) -> None:
    files = uploading.packed(entrant)
    with remote.connected(arena) as client:
        hosting.announce_change(client, name, "uploaded")
        try:
            with spinner("Uploading"):
                upload = client.upload_bot(name, files, **settings)
        except ArenaError as error:
            if advice := _other_way(client, error):
                words = {"name": plain_text(name), "bot": as_argument(plain_text(entrant.long_label))}
                raise click.ClickException(f"{plain_text(error)}\n{advice.format(**words)}") from None
            raise
        upload = uploading.passed(client, upload, as_json)
        bot = client.bot(upload.name)
        opponents = [] if as_json else _opponents(client, bot)
        is_team = not as_json and _is_team(client)
    if as_json:
        print_json(asdict(bot) | {"version": upload.version, "sha256": upload.sha256, "upload": upload})
        return
    heading = _ONLY_PRACTICE if is_team else "Your receipt:"
    click.echo(plain_text(f"{bot.name} passed the arena's check. {heading}"))
    uploading.print_receipt(upload)
    if upload.message:
        click.echo(plain_text(upload.message))
    click.echo(plain_text(f"Its page: {client.url}/bots/{bot.name}"))
    click.echo(plain_text(_how_to_play(bot, opponents)))


def _other_way(client: ArenaClient, refusal: ArenaError) -> str | None:
    """Say how else the bot can play, if the refusal is because this arena runs no one's code."""
    if refusal.status not in (403, 409):
        return None
    try:
        return None if client.sandbox().available else _WITHOUT_UPLOADS
    except ArenaError:
        return None


def _register(name: str, url: str, settings: dict[str, Any], arena: str, as_json: bool) -> None:
    with remote.connected(arena) as client:
        hosting.announce_change(client, name, "url")
        with spinner("The arena is calling your bot"):
            if is_local(url) and is_local(client.url):
                _wait_until_listening(URL(url))
            bot = client.submit(name, url, **settings)
            opponents = [] if as_json else _opponents(client, bot)
        is_team = not as_json and _is_team(client)
    if as_json:
        print_json(bot)
        return
    click.echo(plain_text(f"{bot.name} answered the arena, and is registered as version {bot.version}."))
    if is_team:
        click.echo(_ONLY_PRACTICE)
    click.echo(plain_text(f"Its page: {client.url}/bots/{bot.name}"))
    click.echo(plain_text(f"Keep it running. {_how_to_play(bot, opponents)}"))


def _is_team(client: ArenaClient) -> bool:
    try:
        return client.me().alias is not None
    except ArenaError:  # The bot is registered, and a failure here must not hide that.
        return False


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


def _parse(name: str, typed: str | None) -> Entrant:
    """Work out what was typed as BOT. Raises LoadError."""
    if typed is None and ("://" in name or name.lower().endswith(".py")):
        raise click.UsageError(
            f"Give the bot a name first: panda submit NAME {as_argument(plain_text(name))}"
        )
    if typed is None:
        raise click.UsageError(f"Give the bot's file, folder or URL too: panda submit {plain_text(name)} BOT")
    try:
        entrant = parse_entrant(typed)
    except LoadError as error:
        if "://" in typed:
            raise click.UsageError(str(error)) from None
        raise
    if entrant.kind == "module" and "." in entrant.where and not entrant.name:
        raise click.UsageError(
            f"There is no file {typed!r}. If it is a URL, give all of it, as in https://{plain_text(typed)}"
        )
    return entrant


def _wait_until_listening(url: URL) -> None:
    """Wait briefly for the bot's port to open, as it must after `panda serve my_bot.py &` in a script."""
    deadline = time.monotonic() + START_UP_S
    while time.monotonic() < deadline:
        with suppress(OSError), socket.create_connection((url.host, url.port or 80), timeout=1):
            return
        time.sleep(0.1)
