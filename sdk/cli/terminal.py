"""Output for a terminal, or plain text for a pipe. Other people's text stays text."""

import json
import re
import sys
import unicodedata
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, redirect_stdout
from typing import Protocol

import click
import msgspec
from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn
from rich.table import Table
from rich.text import Text

_DIRECTION_MARKS = frozenset("\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069")


def plain_text(text: object) -> str:
    """Return the text as one line that can't move the cursor, change colours or reverse what follows it."""
    return "".join(
        "\ufffd"
        if unicodedata.category(char) in ("Cc", "Cs", "Zl", "Zp") or char in _DIRECTION_MARKS
        else char
        for char in str(text)
    )


def counted(count: int, thing: str) -> str:
    """Write how many there are, as in "1 game" or "2,000 games"."""
    return f"{count:,} {thing}{'s' * (count != 1)}"


def as_argument(text: object) -> str:
    """Quote text for a command that the user will copy. Double quotes work in every shell, on Windows too."""
    return str(text) if re.fullmatch(r"[\w./:\\=+%-]+", str(text)) else f'"{text}"'


def print_json(document: object) -> None:
    """Print JSON in ASCII, which survives any terminal and any code page."""
    click.echo(json.dumps(msgspec.to_builtins(document), indent=2))


def prints_aside(as_json: bool) -> AbstractContextManager[object]:
    """Send what bots print to standard error if `as_json`, to keep it out of the JSON."""
    return redirect_stdout(sys.stderr) if as_json else nullcontext()


def print_columns(headings: Sequence[str], rows: Iterable[Sequence[object]], left: Collection[str]) -> None:
    """Print a table. Columns are aligned to the right, except those whose headings are in `left`."""
    lines = [[plain_text(cell) for cell in row] for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(headings, *lines, strict=True)]
    console = Console()
    if sys.stdout.isatty() and sum(widths) + 2 * len(widths) <= console.width:
        table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, collapse_padding=True)
        for heading in headings:
            table.add_column(Text(heading), justify="left" if heading in left else "right")
        for line in lines:
            table.add_row(*map(Text, line))
        console.print(table)
        return
    for cells in (headings, *lines):
        padded = map(_padded, cells, widths, (heading in left for heading in headings))
        click.echo("  ".join(padded).rstrip())


def _padded(cell: str, width: int, is_left: bool) -> str:
    padding = " " * (width - cell_len(cell))
    return cell + padding if is_left else padding + cell


def spinner(label: str) -> AbstractContextManager[object]:
    """Show a spinner on standard error, if that is a terminal, during a wait of unknown length."""
    return Console(stderr=True).status(Text(label)) if sys.stderr.isatty() else nullcontext()


class Report(Protocol):
    def __call__(self, done: int, status: str = "") -> None: ...


@contextmanager
def progress(label: str, total: int | None) -> Iterator[Report]:
    """Show a progress bar on standard error, if that is a terminal, until the work is done."""
    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        MofNCompleteColumn(),
        TimeElapsedColumn(),
        TextColumn("{task.fields[status]}", markup=False),
    )
    console, is_hidden = Console(stderr=True), not sys.stderr.isatty()
    with Progress(*columns, console=console, transient=True, disable=is_hidden, redirect_stdout=False) as bar:
        task = bar.add_task(plain_text(label), total=total, status="")
        yield lambda done, status="": bar.update(task, completed=done, status=plain_text(status))
