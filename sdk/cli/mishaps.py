"""Says which faults and forfeits lie behind a verdict, which may owe more to them than to good play."""

from collections.abc import Mapping

import click

from sdk.cli.terminal import counted, plain_text
from sdk.local.results import Mishaps


def mishaps_as_json(by_side: Mapping[str, Mishaps]) -> dict[str, dict[str, int]]:
    return {
        "faults": {side: own.faults for side, own in by_side.items()},
        "forfeits": {side: own.forfeits for side, own in by_side.items()},
    }


def tell_mishaps(by_name: Mapping[str, Mishaps]) -> None:
    """Print a line for each that had any."""
    for name, (faults, forfeits) in by_name.items():
        if faults or forfeits:
            had, forfeited = counted(faults, "fault"), counted(forfeits, "game")
            click.echo(plain_text(f"Mind that {name} had {had}, and forfeited {forfeited}."))
