"""`panda login`: checks a key that the user already has, and keeps it."""

import json
import sys

import click

from sdk.cli import options, remote
from sdk.cli.terminal import plain_text, print_json
from sdk.client import ArenaClient, Key
from sdk.client.keys import prepare_keys_file

MAX_INPUT_BYTES = 1024


@click.command()
@remote.arena
@options.as_json_with("{name}.")
def login(arena: str, as_json: bool) -> None:
    """Keep the key of an account that you already have.

    It asks for the key without showing it, or reads it from a pipe. If you have lost your key, the arena's
    admin can give you a new one.
    """
    with remote.connected(arena, key="") as client:
        path = prepare_keys_file()
        typed = _read_key()
        with ArenaClient(client.url, typed) as as_user:
            name = remote.account_name(as_user)
        if name is None:
            raise click.ClickException(
                f"{client.url} doesn't know that key. Copy it again, or ask the arena's admin for a new one."
            )
        remote.keep_key(client.url, Key(name, typed))
    if as_json:
        print_json({"name": name})
    else:
        click.echo(plain_text(f"Logged in as {name} at {client.url}. Your key is kept in {path}"))


def _read_key() -> str:
    if sys.stdin.isatty():
        text: str = click.prompt("Your key (it is not shown)", hide_input=True, err=True)
    else:
        # Windows saves text as UTF-16, or with a byte order mark.
        data = sys.stdin.buffer.read(MAX_INPUT_BYTES)
        text = data.decode(json.detect_encoding(data), errors="replace")
    key = text.strip().strip("\"'")
    if not key:
        raise click.ClickException("No key was given. Run this in a terminal, or pipe the key into it.")
    if not all("!" <= char <= "~" for char in key):
        raise click.ClickException("That is no key: a key is one word of plain ASCII. Copy it again.")
    return key
