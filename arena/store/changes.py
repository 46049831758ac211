"""Tells others that one field of a large hash has changed, so that they need not mind all the rest.

A cache learns it from a stream of the latest changes, and a transaction from the field's guard.
"""

from arena.store import keys
from arena.store.database import RedisClient
from arena.store.scripts import CHANGES_KEPT


def note_change(pipe: RedisClient, stream: str, id: int | str) -> None:
    """Add a change to a stream, in the transaction that makes it. lua/prelude.lua reads them back."""
    pipe.xadd(stream, {"id": id}, maxlen=CHANGES_KEPT)


def read_watched(pipe: RedisClient, hash: str, field: int | str) -> bytes | None:
    """Read a field before `multi()`, and have the transaction start again if `write_watched` changes it."""
    pipe.watch(keys.guard(hash, field))
    value: bytes | None = pipe.hget(hash, field)
    return value


def write_watched(pipe: RedisClient, hash: str, field: int | str, value: bytes | int) -> None:
    """Write a field after `multi()`. Any other transaction that has used `read_watched` on it restarts."""
    guard = keys.guard(hash, field)
    pipe.hset(hash, field, value).set(guard, "").delete(guard)


def remove_watched(pipe: RedisClient, hash: str, field: int | str) -> None:
    """Remove a field, as `write_watched` writes one."""
    guard = keys.guard(hash, field)
    pipe.hdel(hash, field).set(guard, "").delete(guard)
