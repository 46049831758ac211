"""`panda contest`: runs a graded contest. Each of its modules lists its subcommands in `COMMANDS`."""

import click

from sdk.cli.contest import archive, erase, grades, knockout, people, similar, stages, teams, unused_files

_MODULES = (people, stages, teams, grades, similar, knockout, unused_files, archive, erase)


@click.group(commands=[command for module in _MODULES for command in module.COMMANDS])
def contest() -> None:
    """Run a graded contest, from the roster to the gradebook."""
