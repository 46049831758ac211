"""Tells trouble with Redis, which passes, from a bug of ours, and puts the trouble into words."""

import re
from typing import Any

import redis

from arena.core.errors import Unavailable

HELD_MESSAGE = "The arena is being backed up, restored or upgraded. Try again in a moment."

# Redis 6.2 buries the code of an error that a script met in a longer message, so these are searched for.
_FULL = re.compile(r"\bOOM\b|maxmemory")
_NOT_NOW = re.compile(r"\b(MISCONF|BUSY|LOADING|READONLY|MASTERDOWN|NOREPLICAS)\b")


class RedisRefused(redis.ResponseError):
    """Redis answered, but can't do this now: its disk is full, for example, or it is a replica."""


REDIS_ERRORS = (
    redis.ConnectionError,
    redis.TimeoutError,
    redis.OutOfMemoryError,
    redis.ReadOnlyError,
    RedisRefused,
    Unavailable,
)
"""What any call may raise while Redis is away, full or held. Any other error from Redis is a bug of ours."""


class SortsErrors:
    """A mixin for redis-py's connections, which raises trouble that passes as one of REDIS_ERRORS.

    redis-py raises a plain ResponseError both for a full disk and for a mistake in one of our scripts.
    """

    def read_response(self, *arguments: Any, **options: Any) -> Any:
        try:
            return super().read_response(*arguments, **options)  # type: ignore[misc]
        except REDIS_ERRORS:
            raise
        except redis.ResponseError as error:
            if _FULL.search(str(error)):
                raise redis.OutOfMemoryError(str(error)) from None
            if _NOT_NOW.search(str(error)):
                raise RedisRefused(str(error)) from None
            raise


def explain(error: Exception) -> str:
    """Put one of REDIS_ERRORS into words for users."""
    if isinstance(error, Unavailable):
        return str(error)
    if isinstance(error, redis.OutOfMemoryError):
        return (
            "The arena's storage (Redis) is full, so nothing was changed. Its admin must give it more memory."
        )
    if isinstance(error, redis.AuthenticationError):
        return "The arena's storage (Redis) refuses its password. Its admin must correct ARENA_REDIS_URL."
    if "MISCONF" in str(error):
        return "The arena's storage (Redis) can't write to its disk, which may be full. Tell its admin."
    if isinstance(error, redis.ReadOnlyError) or "READONLY" in str(error):
        return "The arena's storage (Redis) is a read-only replica. Tell its admin."
    return "The arena's storage (Redis) is away. Try again in a moment."
