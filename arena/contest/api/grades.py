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
from arena.contest.core.gradebook import Scale
from arena.contest.service import grades
from arena.http.context import arena
from arena.http.encoding import to_json
from sdk.api_replies.contest.grades import Grade, Gradebook, GradeList
from sdk.protocol.spreadsheet import MAX_SHEET_BYTES, write_sheet

routes = Routes("grades", "A stage's result for each person. They are for staff only.")


class ScaleField(fields.Field[Scale]):
    def __init__(self) -> None:
        description = (
            "The grades for a share of 0 and of 1. With `40:100`, a half gives 70. Left out, they run"
            " from 0 to the maximum that a gradebook gives its column, or else to 100."
        )
        shape = {"type": "string", "examples": ["0:100"]}
        super().__init__(load_default=None, metadata={"description": description, "shape": shape})

    def _deserialize(self, value: Any, *args: Any, **kwargs: Any) -> Scale:
        try:
            return Scale.parse(value)
        except ValueError as error:
            raise ValidationError(str(error)) from None


class GradesQuery(FormatQuery):
    scale = ScaleField()


class GradebookQuery(Schema):
    column = heading(
        "The column to fill: its heading, or just the assignment's name. `Bots` finds Canvas's `Bots (5013)` "
        "and Moodle's `Assignment: Bots (Real)`.",
        required=True,
    )
    id_column = heading("The column that has the roster's ids. Else the arena finds it.", load_default=None)
    scale = ScaleField()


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
