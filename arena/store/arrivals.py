"""Tracks the requests whose last byte has reached an API process, and that it has not yet answered.

A large zip takes seconds to unpack and store. Whoever acts on a deadline must know of it meanwhile.
"""

import time
from collections.abc import Collection
from typing import NamedTuple

from arena.core import clock
from arena.store import keys
from arena.store.database import Database

ARRIVAL_LEASE_S = 15.0
"""An arrival lapses unless it is noted again within this time, since its process may have died."""

_NOTED_WITHIN_S = 0.25


class ArrivedRequest(NamedTuple):
    at: float
    token: str


class ArrivalStore:
    def __init__(self, database: Database) -> None:
        self._redis = database.redis

    def note(self, arrivals: Collection[ArrivedRequest]) -> None:
        now, pipe = clock.now(), self._redis.pipeline()
        pipe.zadd(keys.ARRIVALS, dict.fromkeys(map(_name_of, arrivals), now + ARRIVAL_LEASE_S))
        pipe.zremrangebyscore(keys.ARRIVALS, "-inf", now).execute()

    def end(self, arrival: ArrivedRequest) -> None:
        self._redis.zrem(keys.ARRIVALS, _name_of(arrival))

    def count_until(self, deadline: float) -> int:
        """Count those that arrived by a deadline. Just after it, first wait for the last to be noted."""
        if 0 <= (since_s := clock.now() - deadline) < _NOTED_WITHIN_S:
            time.sleep(_NOTED_WITHIN_S - since_s)
        names = self._redis.zrangebyscore(keys.ARRIVALS, clock.now(), "+inf")
        return sum(float(name.split()[0]) <= deadline for name in names)


def _name_of(arrival: ArrivedRequest) -> str:
    return f"{arrival.at} {arrival.token}"
