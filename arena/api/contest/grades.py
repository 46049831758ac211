"""The routes for a stage's grades."""

from base64 import b64encode
from typing import Any

from flask import Response
from marshmallow import Schema, ValidationError, fields

from arena.api.access import Access
from arena.api.contest.people import heading
from arena.api.fields import ReplySchema, Time
from arena.api.parsing import raw_body
from arena.api.routes import Routes, text_reply
from arena.api.rows import FormatQuery
from arena.core.gradebook import FilledGradebook, Scale
from arena.http.context import arena
from arena.service.contest import grades
from sdk.protocol.spreadsheet import MAX_SHEET_BYTES, write_sheet

routes = Routes("grades", "A stage's result for each person. They are for staff only.")


class ScaleField(fields.Field[Scale]):
    def __init__(self) -> None:
        description = "The grades for a share of 0 and of 1. Else `0:100`."
        shape = {"type": "string", "examples": ["0:100"]}
        super().__init__(load_default=Scale, metadata={"description": description, "shape": shape})

    def _deserialize(self, value: Any, *args: Any, **kwargs: Any) -> Scale:
        try:
            return Scale.parse(value)
        except ValueError as error:
            raise ValidationError(str(error)) from None


class GradesQuery(FormatQuery):
    scale = ScaleField()


class GradebookQuery(Schema):
    column = heading("The column to fill: its heading, or the assignment's name.", required=True)
    id_column = heading("The column that has the roster's ids. Else the arena finds it.", load_default=None)
    scale = ScaleField()


class GradeSchema(ReplySchema):
    id = fields.String()
    name = fields.String()
    team = fields.String()
    alias = fields.String()
    grade = fields.Float(allow_none=True)
    share = fields.Float(allow_none=True)
    share_low = fields.Float(allow_none=True, metadata={"description": "The 95% interval's lower end."})
    share_high = fields.Float(allow_none=True)
    rank = fields.Integer(allow_none=True)
    band = fields.Integer(allow_none=True)
    games = fields.Integer(allow_none=True)
    faults = fields.Integer(allow_none=True)
    forfeits = fields.Integer(allow_none=True)
    hand_in = fields.Integer(allow_none=True, metadata={"description": "The number on the entry's receipt."})
    sha256 = fields.String(allow_none=True)
    arrived_at = Time(allow_none=True)
    reason = fields.String(allow_none=True, metadata={"description": "Why they have no grade."})


class GradeListSchema(ReplySchema):
    items = fields.List(fields.Nested(GradeSchema))


class UngradedSchema(ReplySchema):
    row = fields.Integer(allow_none=True, metadata={"description": "Null if they are not in the file."})
    id = fields.String()
    name = fields.String()
    reason = fields.String()


class FilledGradebookSchema(ReplySchema):
    file = fields.Function(
        lambda filled: b64encode(filled.file).decode(),
        metadata={"description": "The filled file, in Base64.", "shape": {"type": "string"}},
    )
    column = fields.String()
    filled = fields.Integer()
    left_blank = fields.List(fields.Nested(UngradedSchema))
    warnings = fields.List(fields.String())


@routes.get("/contest/stages/<stage>/grades", access=Access.STAFF)
@routes.arguments(GradesQuery, location="query")
@routes.response(200, GradeListSchema)
@routes.alt_response(200, **text_reply("text/csv", "The grades."))
@routes.alt_response(409, "CONFLICT")
def list_grades(query: dict[str, Any], stage: str) -> dict[str, object] | Response:
    """A row for each person, with their grade or why they have none (staff)"""
    rows, schema = grades.listed(arena(), stage, query["scale"]), GradeSchema()
    if query["format"] == "json":
        return {"items": rows}
    cells = [list(schema.fields), *(list(schema.dump(row).values()) for row in rows)]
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
@routes.response(200, FilledGradebookSchema)
@routes.alt_response(409, "CONFLICT")
def fill_gradebook(query: dict[str, Any], stage: str) -> FilledGradebook:
    """Fill one column of a gradebook (staff)

    The body is a CSV file that Canvas or Moodle exported. It is not kept, and nothing on the arena changes.
    """
    return grades.fill(arena(), stage, file=raw_body().read(), **query)
