"""Tells a bot's owner what stops playing when a command changes how the bot is reached."""

import os
import sys
from typing import Literal

import click

from sdk.cli.terminal import plain_text
from sdk.client.api import ArenaClient, bot_if_any

_NOW = {"url": "plays at a URL", "connected": "plays through `panda connect`", "uploaded": "is uploaded"}
_CHANGES = {
    "url": "Submitting a URL takes that out of play. It will play only while your server answers.",
    "connected": "Connecting takes that out of play. It will play only while this command runs.",
    "uploaded": "If the upload passes, it takes that out of play, and runs on the arena.",
}
_WAYS_BACK = {
    "url": "submit its URL again, with any secret",
    "connected": "connect it again",
    "uploaded": "upload it again",
}


def announce_change(client: ArenaClient, name: str, hosting: Literal["url", "connected", "uploaded"]) -> None:
    """Say so, if one's bot of this name is hosted in another way now.

    At a terminal it also asks first, if the bot would then need more of its owner in order to keep playing.
    """
    bot = bot_if_any(client, name)
    if not bot or bot.hosting == hosting or bot.status == "retired" or bot.owner != client.me().name:
        return
    for line in (
        f"{bot.name} {_NOW[bot.hosting]} now, as version {bot.version}. {_CHANGES[hosting]}",
        f"To keep both, use another name. To go back later, {_WAYS_BACK[bot.hosting]}.",
    ):
        click.echo(plain_text(line), err=True)
    if (hosting == "connected" or bot.hosting == "uploaded") and _is_at_a_terminal():
        click.confirm("Go on?", abort=True, err=True)


def _is_at_a_terminal() -> bool:
    """A command in a shell's background is not: reading the keyboard would stop it."""
    if not (sys.stdin.isatty() and sys.stderr.isatty()):
        return False
    try:
        return sys.platform == "win32" or os.tcgetpgrp(sys.stdin.fileno()) == os.getpgrp()
    except OSError:
        return False
