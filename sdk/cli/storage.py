"""`panda storage`: shows what room an account's uploaded files take."""

import click

from sdk.cli import options, remote
from sdk.cli.terminal import print_columns, print_json


@click.command()
@click.argument("account", required=False)
@remote.arena
@options.as_json_with("the API's reply, with the room that is used, the limits and `versions`.")
def storage(account: str | None, arena: str, as_json: bool) -> None:
    """Show the room that your uploaded files take. The admin may name another ACCOUNT."""
    with remote.connected(arena) as client:
        found = client.storage(account)
    if as_json:
        print_json(found)
        return
    limit = "" if found.limit_bytes is None else f" of {megabytes(found.limit_bytes)}"
    whole = f"{megabytes(found.arena_used_bytes)} of {megabytes(found.arena_limit_bytes)}"
    click.echo(f"The account uses {megabytes(found.used_bytes)}{limit}, and the whole arena {whole}.")
    if found.versions:
        rows = [
            (each.bot, each.version, megabytes(each.size), "needed" if each.needed else "can be deleted")
            for each in found.versions
        ]
        print_columns(("bot", "version", "size", "files"), rows, left=("bot", "files"))
    if not all(each.needed for each in found.versions):
        click.echo("To free room: panda delete files BOT")


def megabytes(size: int) -> str:
    return f"{size / 1e6:,.2f} MB"
