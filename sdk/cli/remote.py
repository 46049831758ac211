"""Shared by the commands that talk to an arena: the `--arena` option, the client, and keeping a key."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import click

from sdk.cli.errors import plain_errors
from sdk.cli.terminal import plain_text
from sdk.client import ArenaClient, ArenaError, Key
from sdk.client.address import DEFAULT_URL
from sdk.client.keys import save_key, saved_keys

LOST_KEY = "If you have lost your key, ask the arena's admin for a new one, and give it to `panda login`."

arena = click.option(
    "--arena",
    metavar="URL",
    envvar="ARENA_URL",
    show_envvar=True,
    default=DEFAULT_URL,
    show_default=True,
    help="The arena's address.",
)
yes = click.option("--yes", is_flag=True, help="Don't ask first.")


def confirm(question: str, is_confirmed: bool) -> None:
    """Ask before a change, unless `--yes` has confirmed it. Any answer but yes ends the command."""
    if not (is_confirmed or click.confirm(plain_text(question), err=True)):
        raise click.ClickException("Nothing was changed.")


@contextmanager
def connected(url: str, key: str | None = None) -> Iterator[ArenaClient]:
    """Yield a client for the arena, and print any refusal as plain text, without a traceback."""
    with plain_errors():
        try:
            client = ArenaClient(url, key)
        except ValueError as error:
            raise click.UsageError(f"Look at --arena, ARENA_URL and ARENA_KEY. {error}") from None
        try:
            with client:
                yield client
        except ArenaError as error:
            raise click.ClickException(plain_text(_explain(error, client))) from None


def given(settings: dict[str, Any]) -> dict[str, Any]:
    """Drop the options that were left out, so that the arena's default or the bot's setting stays."""
    return {name: value for name, value in settings.items() if value is not None}


def account_name(client: ArenaClient) -> str | None:
    """Return the name of the client's account, or None if the arena doesn't know its key."""
    try:
        return client.me().name
    except ArenaError as error:
        if error.status != 401:
            raise
        return None


def keep_key(url: str, key: Key) -> None:
    """Make this the key that later commands use, and warn if ARENA_KEY would override it."""
    if saved_keys(url)[:1] != [key]:
        save_key(url, key)
    if _key_in_environment() not in ("", key.key):
        click.echo("ARENA_KEY is set, and comes first. Unset it to act as this account.", err=True)


def _explain(error: ArenaError, client: ArenaClient) -> str:
    if error.status != 401:
        return error.detail
    if client.key:
        unset = " Correct or unset ARENA_KEY." if _key_in_environment() else ""
        return f"{client.url} doesn't know your key.{unset} {LOST_KEY} For a new account: panda signup NAME"
    return (
        f"You have no key for {client.url}. If you have an account, run: panda login "
        "(the admin can replace a lost key). For a new account: panda signup NAME"
    )


def _key_in_environment() -> str:
    return os.environ.get("ARENA_KEY", "").strip()
