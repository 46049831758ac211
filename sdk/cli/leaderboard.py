"""`panda leaderboard`: prints an arena's ratings."""

import click

from sdk.cli import options, remote
from sdk.cli.standings import print_standings
from sdk.cli.terminal import print_json


@click.command()
@options.table_size()
@click.option("--top", type=options.Whole(min=1), help="Only the first so many.")
@remote.arena
@options.as_json_with("{items}, which are the API's rows.")
def leaderboard(table_size: int, top: int | None, arena: str, as_json: bool) -> None:
    """Show an arena's leaderboard.

    The order is by the low end of each rating's interval, so that a few lucky games don't top it.
    """
    with remote.connected(arena) as client:
        rows = client.leaderboard(table_size)[:top]
    if as_json:
        print_json({"items": rows})
    elif rows:
        print_standings(rows)
        click.echo("\nThe order is by the low end of each interval, which rises as a bot plays more games.")
    else:
        command = "panda tournament" + f" --table-size {table_size}" * (table_size != 2) + " BOT BOT..."
        click.echo(f"No rated game has been played at tables of {table_size}. To play some: {command}")
        click.echo("On an arena that others can reach, usually only the admin's and the ladder's are rated.")
