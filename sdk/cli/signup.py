"""`panda signup`: makes an account, and keeps its key."""

import click

from sdk.cli import options, remote
from sdk.cli.terminal import plain_text, print_json
from sdk.client import ArenaClient, ArenaError, Key
from sdk.client.keys import prepare_keys_file, saved_keys


@click.command()
@click.argument("name")
@click.option("--invite", metavar="CODE", help="If the arena asks for one.")
@remote.arena
@options.as_json_with("{name, key}.")
def signup(name: str, invite: str | None, arena: str, as_json: bool) -> None:
    """Make an account on an arena, and keep its key.

    Given the name of an account whose key was kept before, it goes back to that one.
    """
    with remote.connected(arena) as client:
        path = prepare_keys_file()  # First, since the key is shown only once.
        known = _known_key(client.url, name)
        key = known or _sign_up(client, name, invite)
        _save(client.url, key)
    if as_json:
        print_json(key)
    else:
        news = "You are already signed up" if known else "Signed up"
        click.echo(plain_text(f"{news} as {key.name} at {client.url}. Your key is kept in {path}"))
        click.echo("Next: panda connect NAME BOT")


def _known_key(url: str, name: str) -> Key | None:
    """Return a kept key for this name that still works. The arena at an address may have started afresh."""
    for key in saved_keys(url):
        if key.name.casefold() == name.strip().casefold() and _works(url, key):
            return key
    return None


def _works(url: str, key: Key) -> bool:
    with ArenaClient(url, key.key) as client:
        return remote.account_name(client) is not None


def _sign_up(client: ArenaClient, name: str, invite: str | None) -> Key:
    try:
        return client.sign_up(name, invite)
    except ArenaError as error:
        if error.status != 409:
            raise
        raise click.ClickException(
            f"There is already an account named {plain_text(name)}. If it is yours, run `panda login` with "
            f"its key. {remote.LOST_KEY} If it is not yours, choose another name."
        ) from None


def _save(url: str, key: Key) -> None:
    try:
        remote.keep_key(url, key)
    except OSError as error:
        advice = f"Keep it yourself, and set ARENA_KEY to it: {plain_text(key.key)}"
        raise click.ClickException(f"The key could not be saved ({error.strerror}). {advice}") from None
