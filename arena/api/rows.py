"""Rows of standings and leaderboards, as JSON and as CSV."""

import csv
import io
from collections.abc import Callable, Iterable
from threading import Lock
from typing import TypeVar
from weakref import WeakKeyDictionary

from flask import Response
from marshmallow import Schema, fields

from arena.api.fields import ReplySchema, one_of
from sdk.protocol.spreadsheet import without_formula
from sdk.stats.standings import Row

_AFTER_LATENCY = ("share", "share_low", "share_high", "versions", "isolated", "unplayed")

_Source = TypeVar("_Source")
_Encoded = TypeVar("_Encoded")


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
    isolated = fields.Boolean(
        metadata={"description": "No chain of games links it to the main field, so its rating says little."}
    )


class FormatQuery(Schema):
    format = one_of(
        ("json", "csv", "excel"),
        "`excel` is CSV with a byte order mark, without which Excel garbles names that are not ASCII.",
        load_default="json",
    )


def encoded_once(encode: Callable[[_Source], _Encoded]) -> Callable[[_Source], _Encoded]:
    """Remember what a function makes of standings or a leaderboard, while the service keeps those."""
    made: WeakKeyDictionary[_Source, _Encoded] = WeakKeyDictionary()
    turn = Lock()

    def once(source: _Source) -> _Encoded:
        if source not in made:
            with turn:
                if source not in made:
                    made[source] = encode(source)
        return made[source]

    return once


def csv_response(schema: RowSchema, rows: Iterable[Row], format: str, file_name: str) -> Response:
    """Give rows as a CSV download. Programs may read it by position, so new columns go at the end."""
    names = [name for name in schema.fields if name != "latency_ms"]
    before = [name for name in names if name not in _AFTER_LATENCY]
    after = [name for name in _AFTER_LATENCY if name in names]
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow([*before, "latency_p50_ms", "latency_p95_ms", *after])
    for row in rows:
        cells = {name: text_cell(getattr(row, name)) for name in names}
        writer.writerow(
            [*map(cells.get, before), row.latency_ms.p50, row.latency_ms.p95, *map(cells.get, after)]
        )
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
