"""Rows of standings and leaderboards, as CSV."""

import csv
import io
from collections.abc import Iterable, Sequence

from flask import Response
from marshmallow import Schema
from msgspec.structs import asdict

from arena.api.fields import one_of
from sdk.protocol.spreadsheet import without_formula
from sdk.stats.standings import RatedRow

FIRST_CSV_COLUMNS = (
    *("rank", "bot", "version", "owner", "rating", "rating_low", "rating_high"),
    *("games", "wins", "draws", "losses", "points", "mean_score", "faults", "forfeits"),
)


class FormatQuery(Schema):
    format = one_of(
        ("json", "csv", "excel"),
        "`excel` is CSV with a byte order mark, without which Excel garbles names that are not ASCII.",
        load_default="json",
    )


def csv_response(columns: Sequence[str], rows: Iterable[RatedRow], format: str, file_name: str) -> Response:
    """Give rows as a CSV download. Programs may read it by position, so new columns go at the end."""
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(columns)
    for row in rows:
        cells = asdict(row) | {"latency_p50_ms": row.latency_ms.p50, "latency_p95_ms": row.latency_ms.p95}
        writer.writerow(text_cell(cells[column]) for column in columns)
    return Response(
        text.getvalue().encode("utf-8-sig" if format == "excel" else "utf-8"),
        mimetype="text/csv",
        headers={"Content-Disposition": f'attachment; filename="{file_name}.csv"'},
    )


def text_cell(value: object) -> object:
    """Write a value for a cell. Text that starts like a formula is quoted, or a spreadsheet would run it."""
    if isinstance(value, list):
        return " ".join(map(str, value))
    if isinstance(value, bool):
        return str(value).lower()
    return without_formula(value)
