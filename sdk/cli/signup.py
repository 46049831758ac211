"""`panda signup`"""

import os

import click

from sdk.cli import options, remote
from sdk.cli.terminal import plain_text, print_json
from sdk.client import ArenaClient, ArenaError, Key
from sdk.client.keys import prepare_keys_file, save_key, saved_keys


@click.command()
@click.argument("name")
@click.option("--invite", metavar="CODE", help="If the arena asks for one.")
@remote.arena
@options.as_json
def signup(name: str, invite: str | None, arena: str, as_json: bool) -> None:
    """Make an account on an arena, and keep its key.

    Given the name of an account whose key was kept before, it goes back to that one.
    """
    with remote.connected(arena) as client:
        path = prepare_keys_file()  # First, since the key is shown only once.
        known = _known_key(client.url, name)
        key = known or client.sign_up(name, invite)
        if saved_keys(client.url)[:1] != [key]:
            _save(client.url, key)
    if as_json:
        print_json(key)
    else:
        news = "You are already signed up" if known else "Signed up"
        click.echo(plain_text(f"{news} as {key.name} at {client.url}. Your key is kept in {path}"))
        click.echo("Next, with your bot being served: panda submit NAME URL")
    if os.environ.get("ARENA_KEY", "").strip() not in ("", key.key):
        click.echo("ARENA_KEY is set, and comes first. Unset it to act as this account.", err=True)


def _known_key(url: str, name: str) -> Key | None:
    """An arena at the same address may have new data, and so not know a key that was kept."""
    for key in saved_keys(url):
        if key.name.casefold() == name.strip().casefold() and _works(url, key):
            return key
    return None


def _works(url: str, key: Key) -> bool:
    try:
        with ArenaClient(url, key.key) as client:
            client.me()
    except ArenaError as error:
        if error.status != 401:
            raise
        return False
    return True


def _save(url: str, key: Key) -> None:
    try:
        save_key(url, key)
    except OSError as error:
        advice = f"Keep it yourself, and set ARENA_KEY to it: {plain_text(key.key)}"
        raise click.ClickException(f"The key could not be saved ({error.strerror}). {advice}") from None
