"""Freezing the arena for a deadline."""

from datetime import UTC, datetime
from typing import Any

from marshmallow import Schema, fields, validate

from arena.api.fields import Time, text
from arena.api.parsing import Routes
from arena.api.request import admin, arena
from arena.service import freeze

routes = Routes("freeze", "While the arena is frozen, only the admin may write, and the ladder pauses.")


class NewFreezeSchema(Schema):
    reason = text(200, "Told to those who are refused.", least=1, load_default="The deadline has passed.")
    at = fields.AwareDateTime(
        load_default=None,
        validate=validate.Range(datetime(2000, 1, 1, tzinfo=UTC), datetime(3000, 1, 1, tzinfo=UTC)),
        error_messages={
            "invalid_awareness": "Say which time zone is meant, as in 2030-05-01T17:00:00+02:00."
        },
        metadata={"description": "The deadline. Else now."},
    )


class FreezeSchema(Schema):
    frozen = fields.Boolean(required=True)
    reason = fields.String(required=True, allow_none=True)
    at = Time(required=True, allow_none=True)


@routes.on("GET", "/freeze")
@routes.gives(200, FreezeSchema)
def get_freeze() -> dict[str, object]:
    """Whether the arena is frozen, or when it will be"""
    return freeze.shown(arena())


@routes.on("POST", "/freeze")
@routes.body(NewFreezeSchema, required=False)
@routes.gives(200, FreezeSchema)
def freeze_arena(body: dict[str, Any]) -> dict[str, object]:
    """Freeze the arena, now or at a deadline (admin)"""
    admin()
    freeze.freeze(arena(), body["reason"], body["at"] and body["at"].timestamp())
    return freeze.shown(arena())


@routes.on("DELETE", "/freeze")
@routes.gives(200, FreezeSchema)
def thaw_arena() -> dict[str, object]:
    """Thaw the arena, or call off a deadline (admin)"""
    admin()
    freeze.thaw(arena())
    return freeze.shown(arena())
