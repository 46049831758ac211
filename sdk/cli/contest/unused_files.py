"""`panda contest delete-unused`"""

import click

from sdk.cli import remote
from sdk.cli.storage import megabytes
from sdk.client.stages import StageClient


@click.command("delete-unused")
@remote.yes
@remote.arena
def delete_unused(yes: bool, arena: str) -> None:
    """Free room: delete the files of hand-ins that no stage used or will use (staff).

    Their receipts stay, but an appeal can no longer choose them.
    """
    with remote.connected(arena) as client:
        stages = StageClient(client)
        unused = stages.unused_files()
        if not unused.hand_ins:
            click.echo("No hand-in's files can be deleted.")
            return
        click.echo(f"Unused hand-ins: {unused.hand_ins:,}, of {megabytes(unused.size)}.")
        remote.confirm("Delete their files? An appeal can then no longer choose them.", yes)
        click.echo(f"Hand-ins whose files are deleted: {stages.delete_unused_files().hand_ins:,}.")


COMMANDS = (delete_unused,)
