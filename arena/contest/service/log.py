"""The log of what staff did: who, when, to which team and why. It holds no roster id and no real name."""

import time
from hashlib import sha256

from limits import RateLimitItemPerHour
from limits.strategies import FixedWindowRateLimiter

from arena.contest.core.roster import StaffLogLine, Team
from arena.core.model import Page, StoredAccount, as_datetime
from arena.service.context import Arena
from arena.service.views import reply_from
from sdk.api_replies.contest.people import StaffAction

_ONCE_AN_HOUR = RateLimitItemPerHour(1, namespace="staff-reading")


def line(by: StoredAccount, action: str, team: Team | None = None, reason: str = "") -> StaffLogLine:
    return StaffLogLine(time.time(), by.name, action, team.name if team else None, reason)


def record(arena: Arena, by: StoredAccount, action: str, team: Team | None = None, reason: str = "") -> None:
    arena.store.roster.add_to_log(line(by, action, team, reason))


def record_reading(arena: Arena, by: StoredAccount, owner_id: int, what: str) -> None:
    """Record that staff read something of a team's, such as its "faults" or its "code".

    A page may fetch itself every few seconds, so the same reading is recorded once an hour.
    """
    team = arena.store.roster.team(owner_id) if by.is_staff else None
    if team is None:
        return
    limiter = FixedWindowRateLimiter(arena.store.database.rate_limit_storage)
    reading = str(by.id), str(owner_id), sha256(what.encode()).hexdigest()[:16]
    if limiter.test(_ONCE_AN_HOUR, *reading):
        record(arena, by, f"read {what}", team)
        limiter.hit(_ONCE_AN_HOUR, *reading)  # Only now, so that a failed write excuses no later reading.


def listed(arena: Arena, limit: int, cursor: int | None) -> Page[StaffAction]:
    """Give a page of the log, the oldest first."""
    page = arena.store.roster.log(limit, cursor)
    return page.map(lambda line: reply_from(StaffAction, line, at=as_datetime(line.at)))
