"""Rows of standings and leaderboards, as JSON and as CSV."""

import csv
import io
from collections.abc import Iterable, Mapping
from typing import Any

from flask import Response
from marshmallow import Schema, fields

from arena.api.fields import ReplySchema, one_of

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


class LatencySchema(ReplySchema):
    p50 = fields.Integer()
    p95 = fields.Integer()


class RatingSchema(ReplySchema):
    rating = fields.Float()
    rating_low = fields.Float(metadata={"description": "The 95% interval's lower end."})
    rating_high = fields.Float()
    games = fields.Integer()
    wins = fields.Integer()
    draws = fields.Integer()
    losses = fields.Integer()


class _PlacedSchema(ReplySchema):
    rank = fields.Integer()
    bot = fields.String()
    version = fields.Integer()
    owner = fields.String()


class RowSchema(RatingSchema, _PlacedSchema):
    points = fields.Float(metadata={"description": "Opponents outranked, as a share, summed."})
    mean_score = fields.Float()
    faults = fields.Integer()
    forfeits = fields.Integer()
    latency_ms = fields.Nested(LatencySchema)


class FormatQuery(Schema):
    format = one_of(
        ("json", "csv", "excel"),
        "`excel` is CSV with a byte order mark, without which Excel garbles names that are not ASCII.",
        load_default="json",
    )


def csv_response(
    schema: RowSchema, rows: Iterable[Mapping[str, Any]], format: str, file_name: str
) -> Response:
    names = [name for name in schema.fields if name != "latency_ms"]
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow([*names, "latency_p50_ms", "latency_p95_ms"])
    for row in rows:
        writer.writerow(
            [*(text_cell(row[name]) for name in names), row["latency_ms"].p50, row["latency_ms"].p95]
        )
    return Response(
        text.getvalue().encode("utf-8-sig" if format == "excel" else "utf-8"),
        mimetype="text/csv",
        headers={"Content-Disposition": f'attachment; filename="{file_name}.csv"'},
    )


def text_cell(value: object) -> object:
    """A spreadsheet would run text that starts like a formula."""
    if isinstance(value, bool):
        return str(value).lower()
    return f"'{value}" if isinstance(value, str) and value.startswith(_FORMULA_STARTS) else value
