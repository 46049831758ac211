"""Counts sign-ups and writes, and refuses those over the arena's limits."""

import time

from limits import RateLimitItem, RateLimitItemPerHour, RateLimitItemPerMinute
from limits.strategies import FixedWindowRateLimiter

from arena.core.errors import TooMany
from arena.core.model import StoredAccount
from arena.service.context import Arena


def count_sign_up(arena: Arena, address: str) -> None:
    limit = RateLimitItemPerHour(arena.settings.signups_per_hour)
    _count(arena, limit, address, "sign-ups an hour from one address (ARENA_SIGNUPS_PER_HOUR)")


def count_write(arena: Arena, account: StoredAccount) -> None:
    limit = RateLimitItemPerMinute(arena.settings.writes_per_minute)
    _count(arena, limit, str(account.id), "writes a minute for one account (ARENA_WRITES_PER_MINUTE)")


def _count(arena: Arena, limit: RateLimitItem, who: str, rule: str) -> None:
    limiter = FixedWindowRateLimiter(arena.store.database.rate_limit_storage)
    if not limiter.hit(limit, who):
        wait_s = limiter.get_window_stats(limit, who).reset_time - time.time()
        raise TooMany(f"The limit is {limit.amount} {rule}. Try again in {max(1, wait_s):.0f} s.", wait_s)
