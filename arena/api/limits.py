"""What every write must pass before its route runs: a key, the freeze, and the rate limits."""

import time
from ipaddress import IPv6Address, ip_network

from flask import Flask, request
from limits import RateLimitItem, RateLimitItemPerHour, RateLimitItemPerMinute
from limits.strategies import FixedWindowRateLimiter

from arena.api.parsing import read_body
from arena.api.request import account, viewer
from arena.core.errors import Forbidden, TooMany
from arena.core.network import parse_address
from arena.service import freeze
from arena.service.context import Arena


def add_limits(app: Flask, arena: Arena) -> None:
    limiter = FixedWindowRateLimiter(arena.store.database.rate_limit_storage())
    sign_ups = RateLimitItemPerHour(arena.settings.signups_per_hour)
    writes = RateLimitItemPerMinute(arena.settings.writes_per_minute)

    def count(limit: RateLimitItem, who: str, rule: str) -> None:
        if not limiter.hit(limit, who):
            wait_s = limiter.get_window_stats(limit, who).reset_time - time.time()
            raise TooMany(f"The limit is {limit.amount} {rule}. Try again in {max(1, wait_s):.0f} s.", wait_s)

    @app.before_request
    def admit_write() -> None:
        if request.method in ("GET", "HEAD", "OPTIONS") or request.url_rule is None:
            return
        is_sign_up = request.endpoint == "accounts.sign_up"
        writer = viewer() if is_sign_up else account()
        if writer and writer.is_admin:
            return
        read_body()  # Or a write could be begun before a deadline, and its body sent after.
        if frozen := freeze.in_force(arena):
            raise Forbidden(f"The admin has frozen the arena: {frozen.reason}")
        if is_sign_up:
            count(sign_ups, client_address(), "sign-ups an hour from one address (ARENA_SIGNUPS_PER_HOUR)")
        else:
            count(writes, str(account().id), "writes a minute for one account (ARENA_WRITES_PER_MINUTE)")


def client_address() -> str:
    """One customer has a whole /64 of IPv6."""
    address = parse_address(request.remote_addr or "")
    if isinstance(address, IPv6Address):
        return str(address.ipv4_mapped or ip_network((address, 64), strict=False))
    return str(address)
