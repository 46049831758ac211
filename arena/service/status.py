"""Says whether the arena can do its work, and why not."""

import time
from functools import lru_cache

from arena.core.errors import Refusal, Unavailable
from arena.service.context import Arena
from arena.store.redis_errors import REDIS_ERRORS, explain

_LOW_MEMORY_SHARE = 0.9


def count_workers(arena: Arena) -> int:
    return len(arena.store.workers.alive())


def why_nothing_is_stored(arena: Arena) -> str | None:
    """Say why Redis would refuse a write now, if it would. It may still answer reads."""
    try:
        arena.store.database.check_writable()
    except REDIS_ERRORS as error:
        return explain(error)
    return None


def why_nothing_was_stored_lately(arena: Arena) -> str | None:
    """The same, up to a second old, so that a list of tournaments asks Redis only once."""
    return _why_nothing_was_stored(arena, int(time.monotonic()))


@lru_cache(maxsize=1)
def _why_nothing_was_stored(arena: Arena, second: int) -> str | None:
    return why_nothing_is_stored(arena)


def storage_warnings(arena: Arena) -> list[str]:
    """Say what will soon stop the arena, unless its admin makes room."""
    disk, memory, warnings = arena.store.database.disk_space(), arena.store.database.memory(), []
    if disk and disk.is_low:
        warnings.append(f"The arena's disk is nearly full: {disk.free_bytes / 1e6:,.0f} MB are left.")
    if memory.max_bytes and memory.used_bytes > _LOW_MEMORY_SHARE * memory.max_bytes:
        warnings.append(f"Redis has used {memory.used_bytes / memory.max_bytes:.0%} of its `maxmemory`.")
    return warnings


def as_outage(error: Exception) -> Unavailable | None:
    """Put trouble with Redis into words for users. Any other error gives None."""
    is_from_redis = isinstance(error, REDIS_ERRORS) and not isinstance(error, Refusal)
    return Unavailable(explain(error)) if is_from_redis else None
