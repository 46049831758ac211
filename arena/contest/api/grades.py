"""The routes for a stage's grades."""

import json
from typing import Any

from flask import Response
from marshmallow import Schema, ValidationError, fields

from arena.api.access import Access
from arena.api.parsing import raw_body
from arena.api.routes import Routes, text_reply
from arena.api.rows import FormatQuery
from arena.contest.api.people import heading
from arena.contest.core.scale import MAX_SCALE_CHARS, StatedScale
from arena.contest.service import grades
from arena.http.context import arena
from arena.http.encoding import to_json
from sdk.api_replies.contest.grades import Grade, Gradebook, GradeList
from sdk.protocol.spreadsheet import MAX_SHEET_BYTES, write_sheet

routes = Routes("grades", "A stage's result for each person. They are for staff only.")


class ScaleField(fields.Field[StatedScale | None]):
    """A scale's text. An empty one is no scale."""

    def __init__(self, purpose: str, **options: Any) -> None:
        description = (
            f"{purpose} `40:100` gives the grades for a share of 0 and of 1. `starter=40,champion=100` runs "
            "straight lines through those marks' shares, down to 0 at a share of 0, and never above the last."
        )
        shape = {"type": "string", "maxLength": MAX_SCALE_CHARS, "examples": ["0:100"]}
        super().__init__(metadata={"description": description, "shape": shape}, **options)

    def _deserialize(self, value: Any, *args: Any, **kwargs: Any) -> StatedScale | None:
        if not isinstance(value, str):
            raise ValidationError("Must be text.")
        try:
            return StatedScale.parse(value) if value else None
        except ValueError as error:
            raise ValidationError(str(error)) from None


_ASKED_SCALE = (
    "It is not stored. Left out, it is the stage's, or else from 0 to the maximum that a gradebook gives its "
    "column, or else to 100."
)


class GradesQuery(FormatQuery):
    scale = ScaleField(_ASKED_SCALE, load_default=None)


class GradebookQuery(Schema):
    column = heading(
        "The column to fill: its heading, or just the assignment's name. `Bots` finds Canvas's `Bots (5013)` "
        "and Moodle's `Assignment: Bots (Real)`.",
        required=True,
    )
    id_column = heading("The column that has the roster's ids. Else the arena finds it.", load_default=None)
    scale = ScaleField(_ASKED_SCALE, load_default=None)


@routes.get("/contest/stages/<stage>/grades", access=Access.STAFF)
@routes.arguments(GradesQuery, location="query")
@routes.response(200, GradeList)
@routes.alt_response(200, **text_reply("text/csv", "The grades."))
@routes.alt_response(409, "CONFLICT")
def list_grades(query: dict[str, Any], stage: str) -> GradeList | Response:
    """A row for each person, with their grade or why they have none (staff)"""
    listed = GradeList(grades.listed(arena(), stage, query["scale"]))
    if query["format"] == "json":
        return listed
    rows = json.loads(to_json(listed))["items"]  # So that a cell has what the JSON has.
    cells = [list(Grade.__struct_fields__), *(list(row.values()) for row in rows)]
    return Response(
        write_sheet(cells, for_excel=query["format"] == "excel"),
        mimetype="text/csv",
        headers={"Content-Disposition": 'attachment; filename="grades.csv"'},
    )


@routes.post(
    "/contest/stages/<stage>/gradebook",
    access=Access.STAFF,
    raw_body=lambda _: MAX_SHEET_BYTES,
    raw_type="text/csv",
)
@routes.arguments(GradebookQuery, location="query")
@routes.response(200, Gradebook)
@routes.alt_response(409, "CONFLICT")
def fill_gradebook(query: dict[str, Any], stage: str) -> Gradebook:
    """Fill one column of a gradebook (staff)

    The body is a CSV file that Canvas or Moodle exported. It is not kept, and nothing on the arena changes.
    """
    return grades.fill(arena(), stage, file=raw_body().read(), **query)
