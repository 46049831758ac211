"""What the commands that talk to an arena share."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import click

from sdk.cli.errors import plain_errors
from sdk.cli.terminal import plain_text
from sdk.client import ArenaClient, ArenaError
from sdk.client.address import DEFAULT_URL

arena = click.option(
    "--arena",
    metavar="URL",
    envvar="ARENA_URL",
    show_envvar=True,
    default=DEFAULT_URL,
    show_default=True,
    help="The arena's address.",
)


@contextmanager
def connected(url: str) -> Iterator[ArenaClient]:
    """What the arena says is told as plain text, without a traceback."""
    with plain_errors():
        try:
            client = ArenaClient(url)
        except ValueError as error:
            raise click.UsageError(f"Look at --arena, ARENA_URL and ARENA_KEY. {error}") from None
        try:
            with client:
                yield client
        except ArenaError as error:
            raise click.ClickException(plain_text(_told(error, client))) from None


def given(settings: dict[str, Any]) -> dict[str, Any]:
    """An option that was left out keeps the arena's default, or the bot's present setting."""
    return {name: value for name, value in settings.items() if value is not None}


def _told(error: ArenaError, client: ArenaClient) -> str:
    if error.status != 401:
        return error.detail
    if client.key:
        return f"{client.url} doesn't know your key. Correct or unset ARENA_KEY, or run: panda signup NAME"
    return f"You have no key for {client.url}. Set ARENA_KEY, or run: panda signup NAME"
