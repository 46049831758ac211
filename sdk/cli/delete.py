"""`panda delete`: deletes old versions' files, an account or a tournament, for good."""

import click

from sdk.cli import remote
from sdk.cli.storage import megabytes
from sdk.cli.terminal import counted, plain_text


@click.group()
def delete() -> None:
    """Delete old versions' files, an account or a tournament, for good."""


@delete.command()
@click.argument("bot")
@click.option("--version", type=click.IntRange(1), help="Only this one.")
@remote.yes
@remote.arena
def files(bot: str, version: int | None, yes: bool, arena: str) -> None:
    """Delete the files of BOT's versions that no longer play. Their games and ratings stay."""
    with remote.connected(arena) as client:
        found = client.bot(bot)
        before = client.storage(found.owner)
        old = [each.version for each in before.versions if each.bot == found.name and not each.needed]
        if not old and version is None:
            click.echo(plain_text(f"{found.name} has no files that can be deleted."))
            return
        which = f"version {version}" if version else counted(len(old), "old version")
        remote.confirm(f"Delete the files of {which} of {found.name}? They can't be got back.", yes)
        client.delete_files(found.name, version)
        freed = max(0, before.used_bytes - client.storage(found.owner).used_bytes)
    click.echo(f"That freed {megabytes(freed)}.")


@delete.command()
@click.argument("name")
@remote.yes
@remote.arena
def account(name: str, yes: bool, arena: str) -> None:
    """Delete your account, or as the admin any, with its bots' names, URLs, code and notes.

    Its games leave the ratings. Its opponents can still watch them, against a bot with no name.
    """
    with remote.connected(arena) as client:
        remote.confirm(
            f"Delete the account {name} at {client.url}, with all its bots? This can't be undone.", yes
        )
        client.delete_account(name)
    click.echo(plain_text(f"{name} is deleted."))


@delete.command()
@click.argument("id")
@remote.yes
@remote.arena
def tournament(id: str, yes: bool, arena: str) -> None:
    """For the admin: delete a tournament with its games, as if it had never been played."""
    with remote.connected(arena) as client:
        found = client.tournament(id)
        remote.confirm(
            f'Delete "{found.name}" and its {found.games_played:,} games? This can\'t be undone.', yes
        )
        client.delete_tournament(id)
    click.echo("It is deleted. The ratings follow when a worker has recounted its games.")
