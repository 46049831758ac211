"""Rows of standings and leaderboards, as JSON and as CSV."""

import csv
import io
from collections.abc import Iterable, Mapping
from typing import Any

from flask import Response
from marshmallow import Schema, fields

from arena.api.fields import one_of

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


class LatencySchema(Schema):
    p50 = fields.Integer(required=True)
    p95 = fields.Integer(required=True)


class RatingSchema(Schema):
    rating = fields.Float(required=True)
    rating_low = fields.Float(required=True, metadata={"description": "The 95% interval's lower end."})
    rating_high = fields.Float(required=True)
    games = fields.Integer(required=True)
    wins = fields.Integer(required=True)
    draws = fields.Integer(required=True)
    losses = fields.Integer(required=True)


class _PlacedSchema(Schema):
    rank = fields.Integer(required=True)
    bot = fields.String(required=True)
    version = fields.Integer(required=True)
    owner = fields.String(required=True)


class RowSchema(RatingSchema, _PlacedSchema):
    points = fields.Float(required=True, metadata={"description": "Opponents outranked, as a share, summed."})
    mean_score = fields.Float(required=True)
    faults = fields.Integer(required=True)
    forfeits = fields.Integer(required=True)
    latency_ms = fields.Nested(LatencySchema, required=True)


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
            [*(inert_cell(row[name]) for name in names), row["latency_ms"].p50, row["latency_ms"].p95]
        )
    return Response(
        text.getvalue().encode("utf-8-sig" if format == "excel" else "utf-8"),
        mimetype="text/csv",
        headers={"Content-Disposition": f'attachment; filename="{file_name}.csv"'},
    )


def inert_cell(value: object) -> object:
    """A spreadsheet would run text that starts like a formula."""
    if isinstance(value, bool):
        return str(value).lower()
    return f"'{value}" if isinstance(value, str) and value.startswith(_FORMULA_STARTS) else value
