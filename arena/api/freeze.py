"""The routes for freezing the arena for a deadline."""

from typing import Any

from marshmallow import Schema, fields

from arena.api.access import Access
from arena.api.fields import Moment, ReplySchema, Time, text
from arena.api.routes import Routes
from arena.http.context import arena
from arena.service import freeze

routes = Routes("freeze", "While the arena is frozen, only the admin may write, and the ladder pauses.")


class NewFreezeSchema(Schema):
    reason = text(200, "Told to those who are refused.", least=1, load_default="The deadline has passed.")
    at = Moment("The deadline. Else now.", load_default=None)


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
    freeze.freeze(arena(), body["reason"], body["at"])
    return freeze.view(arena())


@routes.delete("/freeze", access=Access.ADMIN)
@routes.response(200, FreezeSchema)
def thaw_arena() -> freeze.FreezeView:
    """Thaw the arena, or if it is not frozen call off its deadline (admin)"""
    freeze.thaw(arena())
    return freeze.view(arena())
