"""The routes for freezing the arena for a deadline."""

from datetime import UTC, datetime
from typing import Any

from marshmallow import Schema, fields, validate

from arena.api.access import Access
from arena.api.fields import ReplySchema, Time, text
from arena.api.routes import Routes
from arena.http.context import arena
from arena.service import freeze

routes = Routes("freeze", "While the arena is frozen, only the admin may write, and the ladder pauses.")

_EARLIEST, _LATEST = datetime(2000, 1, 1, tzinfo=UTC), datetime(3000, 1, 1, tzinfo=UTC)
_TIME_RULE = "Must be a date, a time and its time zone, as in 2030-05-01T17:00:00+02:00."


class NewFreezeSchema(Schema):
    reason = text(200, "Told to those who are refused.", least=1, load_default="The deadline has passed.")
    at = fields.AwareDateTime(
        load_default=None,
        validate=validate.Range(_EARLIEST, _LATEST, error="Must be in the years 2000 to 2999."),
        error_messages={"invalid": _TIME_RULE, "invalid_awareness": _TIME_RULE},
        metadata={"description": "The deadline. Else now."},
    )


class FreezeSchema(ReplySchema):
    frozen = fields.Boolean()
    reason = fields.String(allow_none=True)
    at = Time(allow_none=True)
    next_at = Time(allow_none=True, metadata={"description": "While frozen: the deadline after the thaw."})


@routes.get("/freeze")
@routes.response(200, FreezeSchema)
def get_freeze() -> freeze.FreezeView:
    """Whether the arena is frozen, or when it will be"""
    return freeze.view(arena())


@routes.post("/freeze", access=Access.ADMIN)
@routes.arguments(NewFreezeSchema, required=False)
@routes.response(200, FreezeSchema)
def freeze_arena(body: dict[str, Any]) -> freeze.FreezeView:
    """Freeze the arena, now or at a deadline (admin)

    This never thaws it. A later deadline that is set while it is frozen stands once it is thawed.
    """
    freeze.freeze(arena(), body["reason"], body["at"] and body["at"].timestamp())
    return freeze.view(arena())


@routes.delete("/freeze", access=Access.ADMIN)
@routes.response(200, FreezeSchema)
def thaw_arena() -> freeze.FreezeView:
    """Thaw the arena, or if it is not frozen call off its deadline (admin)"""
    freeze.thaw(arena())
    return freeze.view(arena())
