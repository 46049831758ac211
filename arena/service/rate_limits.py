"""Counts sign-ups, writes and what visitors ask for, and refuses those over the arena's limits."""

import time

from limits import RateLimitItem, RateLimitItemPerHour, RateLimitItemPerMinute
from limits.strategies import FixedWindowRateLimiter

from arena.core.errors import TooMany
from arena.core.model import StoredAccount
from arena.service.context import Arena

ANALYSES_PER_HOUR = 60
REVIEWS_PER_HOUR = 30

_ADDRESSES_AT_THEIR_LIMIT = 20
"""All visitors together may ask for this many times what one address may, which bounds Redis's memory."""


def count_sign_up(arena: Arena, address: str) -> None:
    limit = RateLimitItemPerHour(arena.settings.signups_per_hour)
    _count(arena, limit, address, "sign-ups an hour from one address (ARENA_SIGNUPS_PER_HOUR)")


def count_write(arena: Arena, account: StoredAccount) -> None:
    limit = RateLimitItemPerMinute(arena.settings.writes_per_minute)
    _count(arena, limit, str(account.id), "writes a minute for one account (ARENA_WRITES_PER_MINUTE)")


def count_practice_game(arena: Arena, address: str) -> None:
    each = arena.settings.practice_games_per_hour
    _count_for_visitor(arena, each, address, "practice games", " (ARENA_PRACTICE_GAMES_PER_HOUR)")


def count_analysis(arena: Arena, address: str) -> None:
    _count_for_visitor(arena, ANALYSES_PER_HOUR, address, "new analyses")


def count_review(arena: Arena, account: StoredAccount) -> None:
    limit = RateLimitItemPerHour(REVIEWS_PER_HOUR, namespace="reviews")
    _count(arena, limit, str(account.id), "new reviews an hour for one account")


def _count_for_visitor(arena: Arena, each: int, address: str, things: str, setting: str = "") -> None:
    kind = things.replace(" ", "-")
    limit = RateLimitItemPerHour(each, namespace=kind)
    _count(arena, limit, address, f"{things} an hour from one address{setting}")
    limit = RateLimitItemPerHour(each * _ADDRESSES_AT_THEIR_LIMIT, namespace=kind)
    _count(arena, limit, "all", f"{things} an hour in all{setting}")


def _count(arena: Arena, limit: RateLimitItem, who: str, rule: str) -> None:
    limiter = FixedWindowRateLimiter(arena.store.database.rate_limit_storage)
    if not limiter.hit(limit, who):
        wait_s = limiter.get_window_stats(limit, who).reset_time - time.time()
        raise TooMany(f"The limit is {limit.amount} {rule}. Try again in {max(1, wait_s):.0f} s.", wait_s)
