"""`panda faults`: shows what went wrong with one's bot on an arena."""

from itertools import islice

import click

from sdk.cli import options, remote
from sdk.cli.terminal import plain_text, print_json
from sdk.cli.uploading import plain_lines
from sdk.protocol.wire import fault_label


@click.command()
@click.argument("name")
@click.option("--last", type=options.Whole(1, 10_000), default=5, show_default=True, help="How many to show.")
@remote.arena
@options.as_json_with("{items}, which are the API's faults.")
def faults(name: str, last: int, arena: str, as_json: bool) -> None:
    """Show the latest faults of your bot NAME on an arena.

    Each fault of an uploaded bot ends with what the bot printed last.
    """
    with remote.connected(arena) as client:
        found = list(islice(client.faults(name), last))
    if as_json:
        print_json({"items": found})
        return
    for fault in reversed(found):
        where = f"decision {fault.decision} of {client.url}/games/{fault.game}"
        click.secho(
            plain_text(f"{fault_label(fault.fault)}: version {fault.version}, seat {fault.seat}, {where}"),
            bold=True,
        )
        click.echo(f"{plain_lines(fault.detail)}\n")
    if not found:
        click.echo(plain_text(f"{name} has no faults on record."))
