"""Writes the log of what staff did: who, when, to which team and why."""

from hashlib import sha256

from limits import RateLimitItemPerHour
from limits.strategies import FixedWindowRateLimiter

from arena.core import clock
from arena.core.model import ADMIN, StaffLogLine, StoredAccount
from arena.service.context import Arena

_ONCE_AN_HOUR = RateLimitItemPerHour(1, namespace="staff-reading")


def line(
    by: StoredAccount, action: str, team: str | None = None, reason: str = "", person: int | None = None
) -> StaffLogLine:
    return StaffLogLine(clock.now(), by.name, action, team, reason, person)


def record(arena: Arena, by: StoredAccount, action: str, team: str | None = None, reason: str = "") -> None:
    arena.store.staff_log.add(line(by, action, team, reason))


def record_reading(arena: Arena, by: StoredAccount, owner_id: int, what: str) -> None:
    """Record that staff read something of a team's, such as its "faults" or its "code".

    A page may fetch itself every few seconds, so the same reading is recorded once an hour.
    """
    owner = arena.store.accounts.get(owner_id) if by.is_staff and owner_id != ADMIN.id else None
    if not (owner and owner.is_team):
        return
    limiter = FixedWindowRateLimiter(arena.store.database.rate_limit_storage)
    reading = str(by.id), str(owner_id), sha256(what.encode()).hexdigest()[:16]
    if limiter.test(_ONCE_AN_HOUR, *reading):
        record(arena, by, f"read {what}", owner.name)
        limiter.hit(_ONCE_AN_HOUR, *reading)  # Only now, so that a failed write excuses no later reading.
