"""Tells trouble with Redis, which passes, from a bug of ours, and puts the trouble into words."""

import re
from collections.abc import Callable
from typing import Any

import redis

from arena.core.errors import Unavailable
from arena.store.disk import disk_space_at

HELD_MESSAGE = "The arena is being backed up, restored or upgraded. Try again in a moment."
NO_CHANNELS_MESSAGE = (
    "The Redis user in ARENA_REDIS_URL may not use the pub/sub channels that connected bots and RQ's "
    "commands need. Allow them, as in: ACL SETUSER NAME &arena:* &rq:* +@pubsub"
)

# Redis 6.2 buries the code of an error that a script met in a longer message, so these are searched for.
_FULL = re.compile(r"\bOOM\b|maxmemory")
_NOT_NOW = re.compile(r"\b(MISCONF|BUSY|LOADING|READONLY|MASTERDOWN|NOREPLICAS)\b")


class RedisRefused(redis.ResponseError):
    """Redis answered, but can't do this now: its disk is full, for example, or it is a replica."""


class DiskFull(redis.ConnectionError):
    """The arena's own Redis is away because it can't write to its disk."""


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

    def connect(self, *arguments: Any, **options: Any) -> Any:
        return self._sorting(super().connect, *arguments, **options)  # type: ignore[misc]

    def send_packed_command(self, *arguments: Any, **options: Any) -> Any:
        return self._sorting(super().send_packed_command, *arguments, **options)  # type: ignore[misc]

    def read_response(self, *arguments: Any, **options: Any) -> Any:
        return self._sorting(super().read_response, *arguments, **options)  # type: ignore[misc]

    def _sorting(self, call: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
        try:
            return call(*arguments, **options)
        except redis.ConnectionError as error:
            disk = disk_space_at(getattr(self, "path", None))
            if disk and disk.is_full:
                raise DiskFull(str(error)) from None
            raise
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
    if isinstance(error, DiskFull):
        return "The arena's disk is full, so its storage (Redis) has stopped. Its admin must make room on it."
    if isinstance(error, redis.OutOfMemoryError):
        return (
            "The arena's storage (Redis) is full, so nothing can be changed. "
            "Its admin must give it more memory, and can then free some by deleting tournaments or old files."
        )
    if isinstance(error, redis.AuthenticationError):
        return "The arena's storage (Redis) refuses its password. Its admin must correct ARENA_REDIS_URL."
    if "MISCONF" in str(error):
        return "The arena's storage (Redis) can't write to its disk, which may be full. Tell its admin."
    if isinstance(error, redis.ReadOnlyError) or "READONLY" in str(error):
        return "The arena's storage (Redis) is a read-only replica. Tell its admin."
    return (
        "The arena's storage (Redis) is away. Try again in a moment. "
        "If this lasts, its admin should check that Redis's disk is not full."
    )
