"""`panda moderate`: the admin's changes to ratings, accounts and names. Each can be undone."""

import click

from sdk.cli import remote
from sdk.cli.terminal import plain_text

_RATINGS_FOLLOW = "The ratings follow when a worker has recounted the games."


@click.group()
def moderate() -> None:
    """For the admin: undo a rigged rating, shut an account out, or change an offensive name."""


@moderate.command()
@click.argument("id")
@remote.yes
@remote.arena
def unrate(id: str, yes: bool, arena: str) -> None:
    """Take a finished tournament out of the ratings."""
    _set_rated(id, False, yes, arena)


@moderate.command()
@click.argument("id")
@remote.yes
@remote.arena
def rate(id: str, yes: bool, arena: str) -> None:
    """Put a tournament back in the ratings."""
    _set_rated(id, True, yes, arena)


@moderate.command()
@click.argument("account")
@remote.yes
@remote.arena
def disable(account: str, yes: bool, arena: str) -> None:
    """Shut an account out, and take its bots' games out of everyone's ratings."""
    with remote.connected(arena) as client:
        remote.confirm(f"Disable {account}? Its tournaments are cancelled, and its bots withdrawn.", yes)
        click.echo(plain_text(f"{client.set_disabled(account, True).name} is disabled. {_RATINGS_FOLLOW}"))


@moderate.command()
@click.argument("account")
@remote.yes
@remote.arena
def enable(account: str, yes: bool, arena: str) -> None:
    """Let an account back in, and put its bots' games back in the ratings."""
    with remote.connected(arena) as client:
        remote.confirm(f"Enable {account}, and rate its bots' games again?", yes)
        click.echo(plain_text(f"{client.set_disabled(account, False).name} is enabled. {_RATINGS_FOLLOW}"))


@moderate.command()
@click.argument("kind", type=click.Choice(("bot", "account", "tournament")))
@click.argument("old")
@click.argument("new")
@remote.yes
@remote.arena
def rename(kind: str, old: str, new: str, yes: bool, arena: str) -> None:
    """Rename a bot, an account or a tournament. OLD is its name, or a tournament's id.

    The old name is then free again.
    """
    with remote.connected(arena) as client:
        remote.confirm(f'Rename the {kind} {old} to "{new}"?', yes)
        if kind == "tournament":
            name = client.rename_tournament(old, new).name
        elif kind == "bot":
            name = client.rename_bot(old, new).name
        else:
            name = client.rename_account(old, new).name
    click.echo(plain_text(f'It is now called "{name}".'))


def _set_rated(id: str, rated: bool, yes: bool, arena: str) -> None:
    with remote.connected(arena) as client:
        name = client.tournament(id).name
        remote.confirm(
            f'Put "{name}" back in the ratings?' if rated else f'Take "{name}" out of the ratings?', yes
        )
        client.set_rated(id, rated)
    click.echo(f"It is {'rated' if rated else 'unrated'}. {_RATINGS_FOLLOW}")
