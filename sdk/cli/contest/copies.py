"""Names the entries that choose as a house bot does, under any output that staff read."""

from collections.abc import Iterable

import click

from sdk.cli.terminal import plain_text


def print_copies(entries: Iterable[tuple[str, str | None]]) -> None:
    """Each entry is given as whose it is, and the house bot that it plays like, if any."""
    if lines := [f"  {whose} chooses as {bot} does." for whose, bot in entries if bot]:
        click.echo("\nThese entries play like a house bot. Read their code, and decide what follows:")
        for line in lines:
            click.echo(plain_text(line))
