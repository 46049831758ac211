"""The routes for freezing the arena for a deadline."""

from typing import Any

from marshmallow import Schema

from arena.api.access import Access
from arena.api.fields import Moment, text
from arena.api.routes import Routes
from arena.http.context import arena
from arena.service import freeze
from sdk.api_replies.accounts import Freeze

routes = Routes(
    "freeze",
    "While the arena is frozen, only the admin and staff may write, and the ladder pauses. Tournaments that "
    "have started go on, and so do analyses and practice games.",
)


class NewFreezeSchema(Schema):
    reason = text(200, "Told to those who are refused.", least=1, load_default="The deadline has passed.")
    at = Moment("The deadline, with its time zone. Left out: now.", load_default=None)


@routes.get("/freeze")
@routes.response(200, Freeze)
def get_freeze() -> Freeze:
    """Whether the arena is frozen, or when it will be"""
    return freeze.view(arena())


@routes.post("/freeze", access=Access.ADMIN)
@routes.arguments(NewFreezeSchema, required=False)
@routes.response(200, Freeze)
def freeze_arena(body: dict[str, Any]) -> Freeze:
    """Freeze the arena, now or at a deadline (admin)

    Setting a new deadline doesn't unfreeze the arena. The new time is shown as `next_at`.
    """
    freeze.freeze(arena(), body["reason"], body["at"])
    return freeze.view(arena())


@routes.delete("/freeze", access=Access.ADMIN)
@routes.response(200, Freeze)
def thaw_arena() -> Freeze:
    """Thaw the arena (admin)

    `next_at` becomes the deadline. If the arena is not frozen, this calls the deadline off.
    """
    freeze.thaw(arena())
    return freeze.view(arena())
