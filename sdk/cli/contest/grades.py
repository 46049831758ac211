"""`panda contest grades`: gives each person's grade, as rows or in the gradebook's own export."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import click
import msgspec

from sdk.api_replies.contest.grades import BlankGrade, Grade, Gradebook
from sdk.cli import options, remote
from sdk.cli.contest.copies import print_copies
from sdk.cli.contest.files import CSV_INPUT, CSV_OUTPUT, read_csv_file, require_writable, write_privately
from sdk.cli.terminal import plain_text, print_columns, print_json
from sdk.client.contest import ContestClient
from sdk.protocol.spreadsheet import SheetError, read_sheet

_TELLING_HEADINGS = 4  # A file of keys begins as the grades do, but its fourth column is `key`.


@click.command()
@click.argument("stage")
@click.option("--into", type=CSV_INPUT, metavar="EXPORT.csv", help="The gradebook, as it was exported.")
@click.option("--column", metavar="TITLE", help="Its column to fill: the heading, or the assignment's name.")
@click.option("--id", "id_column", metavar="COLUMN", help="Its column of ids.  [default: the one that fits]")
@click.option("--out", type=CSV_OUTPUT, metavar="FILE", help="The CSV file to write.")
@click.option(
    "--scale",
    metavar="SCALE",
    help="The grades for the marks' shares, as in starter=40,counting=85,champion=100, or for no points and "
    "for all, as in 40:100. Not stored.  [default: the stage's, or 0 to the column's maximum, or 0:100]",
)
@remote.arena
@options.as_json
def grades(
    stage: str,
    into: Path | None,
    column: str | None,
    id_column: str | None,
    out: Path | None,
    scale: str | None,
    arena: str,
    as_json: bool,
) -> None:
    """Grade each person by their team's share of the points (staff).

    With --into, it fills one column of a Canvas or Moodle export, and keeps all else as it was. Without, it
    gives a row for each person, with the interval, faults and receipt.
    """
    if into and not (column and out):
        raise click.UsageError("--into needs --column, the column to fill, and --out, the file to write.")
    if not into and (column or id_column):
        raise click.UsageError("--column and --id name columns of a gradebook. Give that with --into.")
    with remote.connected(arena) as client:
        contest = ContestClient(client)
        if out:
            require_writable(out)
        if into and column and out:
            if out.exists() and out.samefile(into):
                raise click.UsageError("Give --out another file than --into, so that the export is kept.")
            gradebook = contest.fill_gradebook(stage, read_csv_file(into), column, scale, id_column)
            _write(out, gradebook.file)
            _report_gradebook(gradebook, out, as_json)
        else:
            rows = contest.grades(stage, scale)
            if out:
                _write(out, contest.grades_for_excel(stage, scale))
            _report_rows(rows, out, as_json)


def _write(path: Path, data: bytes) -> None:
    """Write the file, unless that would replace one of another kind, such as the file of keys."""
    if path.exists() and (old := read_csv_file(path)) and _first_headings(old) != _first_headings(data):
        advice = "It is left as it is. Give --out the name of a new file."
        raise click.ClickException(
            plain_text(f"{path} exists, and has other columns than these grades. {advice}")
        )
    write_privately(path, data)


def _first_headings(data: bytes) -> list[str] | None:
    with suppress(SheetError):
        return read_sheet(data, lambda _: False).headings[:_TELLING_HEADINGS]
    return None


def _report_gradebook(gradebook: Gradebook, out: Path, as_json: bool) -> None:
    if as_json:
        print_json(msgspec.structs.asdict(gradebook) | {"file": str(out)})
        return
    click.echo(plain_text(f'Wrote {out}. Grades in the column "{gradebook.column}": {gradebook.filled}.'))
    _print_blanks(gradebook.left_blank)
    for warning in gradebook.warnings:
        click.echo(plain_text(warning), err=True)


def _report_rows(rows: list[Grade], out: Path | None, as_json: bool) -> None:
    if as_json:
        print_json({"items": rows})
        return
    if out:
        click.echo(plain_text(f"Wrote {out}, with a row for each person: {len(rows)}."))
    else:
        headings = ("id", "name", "team", "grade", "share", "95% interval", "faults", "receipt")
        graded = [_cells(row) for row in rows if row.grade is not None]
        print_columns(headings, graded, left=("id", "name", "team", "receipt"))
    _print_blanks([row for row in rows if row.grade is None])
    print_copies((f"{row.name or row.id} ({row.alias})", row.plays_like) for row in rows)


def _cells(row: Grade) -> tuple[object, ...]:
    interval = f"{row.share_low:.1%} to {row.share_high:.1%}"
    receipt = f"#{row.hand_in} {row.sha256 or '':.12}"
    return row.id, row.name, row.team, f"{row.grade:.2f}", f"{row.share:.1%}", interval, row.faults, receipt


def _print_blanks(blanks: Sequence[Grade | BlankGrade]) -> None:
    if blanks:
        click.echo("\nThese people got no grade:")
        headings = ("id", "name", "why")
        print_columns(headings, [(one.id, one.name, one.reason) for one in blanks], left=headings)


COMMANDS = (grades,)
