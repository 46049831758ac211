"""Says whether the arena can do its work, and why not."""

from arena.core.errors import Refusal, Unavailable
from arena.service.context import Arena
from arena.store.redis_errors import REDIS_ERRORS, explain


def count_workers(arena: Arena) -> int:
    return len(arena.store.workers.alive())


def as_outage(error: Exception) -> Unavailable | None:
    """Put trouble with Redis into words for users. Any other error gives None."""
    is_from_redis = isinstance(error, REDIS_ERRORS) and not isinstance(error, Refusal)
    return Unavailable(explain(error)) if is_from_redis else None
