"""Figures as Markdown tables, ready for the docs."""

from collections.abc import Iterator

import click

Table = Iterator[list[str]]
"""A heading, then rows."""


def print_columns(name: str, rows: Table) -> None:
    heading = next(rows)
    click.echo(f"\n{name}\n\n| {' | '.join(heading)} |\n{'|---' * len(heading)}|")
    for row in rows:
        click.echo(f"| {' | '.join(row)} |")
