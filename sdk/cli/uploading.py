"""Shared by the commands that upload a bot: listing what is sent, and showing what came of it."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import click

from sdk.api_replies.contest.hand_ins import Receipt
from sdk.authoring.loading import FOLDER_BOT, LoadError
from sdk.cli.terminal import plain_text, print_json, spinner
from sdk.client import ArenaClient, ArenaError, Upload
from sdk.client.packing import PackedBot, pack
from sdk.local.entrants import Entrant
from sdk.local.finding_bots import why_folder_is_no_bot

LISTED_FILES = 30


def packed(entrant: Entrant) -> PackedBot:
    """Choose a bot's files, and list them on standard error. Raises LoadError."""
    if entrant.kind == "module" and Path(entrant.where).is_dir():
        raise LoadError(why_folder_is_no_bot(entrant.where))
    if entrant.kind not in ("file", "javascript", "folder", "manifest"):
        raise LoadError(
            f"{plain_text(entrant.long_label)} is no file or folder here, so it can't be uploaded. For a"
            " program, give a folder with a bot.toml."
        )
    bot = replace(pack(Path(entrant.where), entrant.name), params=entrant.params)
    count, size = len(bot.sizes), _in_units(sum(bot.sizes.values()))
    _say(f"Sending {count} {'file' if count == 1 else 'files'} ({size}) from {bot.folder}:")
    for path, size_bytes in sorted(bot.sizes.items(), key=lambda file: file[0].count("/"))[:LISTED_FILES]:
        _say(f"  {path}  ({_in_units(size_bytes)})")
    if count > LISTED_FILES:
        _say(f"  and {count - LISTED_FILES:,} more")
    if bot.params:
        _say(f"With the parameters {bot.params}")
    if bot.unsent_data:
        _say(
            f"Not sending {', '.join(bot.unsent_data)}, which the code mentions. If the bot needs data, put"
            f" it in a folder, with the bot as {FOLDER_BOT}, and submit the folder."
        )
    return bot


def passed(client: ArenaClient, upload: Upload, as_json: bool) -> Upload:
    """Wait for an upload's check. If it doesn't pass, say why and exit with status 1."""
    try:
        with spinner("The arena is checking your bot"):
            upload = client.wait_for_upload(upload.id, on_progress=saying_what_it_waits_for())
    except (KeyboardInterrupt, ArenaError):
        _say(f"The arena has your upload, and will check it. See {client.url}/account for the outcome.")
        raise
    if upload.status == "passed":
        return upload
    if as_json:
        print_json(upload)
    outcome = "has not been checked" if upload.status == "error" else "did not pass"
    raise click.ClickException(
        f"The upload {outcome}, so nothing has changed.\n{plain_lines(upload.message)}"
    )


def print_receipt(upload: Upload) -> None:
    arrived = f"{upload.arrived_at:%Y-%m-%d %H:%M:%S} UTC"
    click.echo(plain_text(f"  version  {upload.version}"))
    click.echo(plain_text(f"  SHA-256  {upload.sha256}"))
    if params := upload.bot.partition("?")[2]:
        click.echo(plain_text(f"  params   {params}"))
    click.echo(f"  arrived  {arrived}, by the arena's clock")


def saying_what_it_waits_for() -> Callable[[Upload | Receipt], None]:
    said: set[str] = set()

    def say(upload: Upload | Receipt) -> None:
        if upload.status == "pending" and upload.message and upload.message not in said:
            said.add(upload.message)
            _say(f"The check is waiting. {upload.message}")

    return say


def _in_units(size: int) -> str:
    if size < 1000:
        return f"{size} B"
    return f"{size / 1e6:,.1f} MB" if size >= 10**6 else f"{size / 1e3:.1f} kB"


def _say(line: str) -> None:
    click.echo(plain_text(line), err=True)


def plain_lines(text: str | None) -> str:
    """Make each line of a message safe for a terminal."""
    return "\n".join(map(plain_text, (text or "").expandtabs().split("\n")))
