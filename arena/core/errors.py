"""The ways in which the arena says no.

Each message tells the user what to do. Pages and `panda` show it too, so a service's names no route or verb.
"""

from collections.abc import Mapping
from typing import Any, Self

ACCOUNT_DISABLED = "This account has been disabled. Ask the arena's admin."


class Refusal(Exception):
    status: int

    def __init__(self, detail: str, errors: Mapping[str, Any] | None = None) -> None:
        super().__init__(detail)
        self.errors = errors

    @classmethod
    def field(cls, name: str, detail: str) -> Self:
        """Refuse a request because of one field, which a form can then mark."""
        return cls(detail, {name: [detail]})


class Malformed(Refusal):
    status = 400


class Unauthorized(Refusal):
    status = 401


class Forbidden(Refusal):
    status = 403


class NotFound(Refusal):
    status = 404


class Conflict(Refusal):
    status = 409


class NoRoom(Conflict):
    """An account has no room for more uploaded files."""


class ArenaHasNoRoom(NoRoom):
    """Nor has the whole arena."""


class TooLarge(Refusal):
    status = 413


class Invalid(Refusal):
    status = 422


class TooMany(Refusal):
    status = 429

    def __init__(self, detail: str, retry_after_s: float) -> None:
        super().__init__(detail)
        self.retry_after_s = retry_after_s


class Unavailable(Refusal):
    status = 503


class CannotStart(Exception):
    """A command can't do its work until the operator has put something right."""
