"""Shared by the subcommands that follow the arena's work on a stage."""

from collections.abc import Iterator
from contextlib import contextmanager

import click

from sdk.cli.terminal import as_argument, plain_text


@contextmanager
def following(subcommand: str, stage: str) -> Iterator[None]:
    """On Ctrl-C, say that the work goes on, and that this subcommand follows it again."""
    try:
        yield
    except KeyboardInterrupt:
        command = f"panda contest {subcommand} {as_argument(stage)}"
        click.echo(plain_text(f"It goes on. To follow it: {command}"), err=True)
        raise SystemExit(130) from None
