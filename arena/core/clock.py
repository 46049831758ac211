"""The time of day, as a worker knows it. Its own machine's may be wrong, so it follows Redis's clock.

Bots refuse a signature with the wrong time, and stored times are compared with those of other machines.
"""

import time

MAX_ERROR_S = 60
"""A machine whose clock is further from Redis's is said to have a wrong one."""

_since_monotonic_s: float | None = None


def now() -> float:
    """Give the seconds since 1970. A process that has never called `follow` goes by its machine's clock."""
    return time.time() if _since_monotonic_s is None else time.monotonic() + _since_monotonic_s


def follow(seconds: float, read_at: float) -> None:
    """Go by another clock, which showed `seconds` at the `time.monotonic()` of `read_at`."""
    global _since_monotonic_s
    _since_monotonic_s = seconds - read_at


def machine_error_s() -> float:
    """Give how far this machine's clock is ahead of the one that is followed, or 0 if it is near enough."""
    error_s = time.time() - now()
    return error_s if abs(error_s) > MAX_ERROR_S else 0
