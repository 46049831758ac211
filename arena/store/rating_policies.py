"""The rating policies of the API servers that others can reach. Workers listen on nothing, and follow these.

They say how the arena is served and not what it holds, so a backup leaves them out and a restore keeps them.
They never lapse, or an API server's outage would loosen the policy.
"""

from msgspec import Struct, json

from arena.core.rating_policy import RatingPolicy
from arena.store import keys
from arena.store.database import Database


class _Recorded(Struct):
    policy: RatingPolicy
    at: tuple[int, int]
    """By Redis's clock, which all the servers share."""


class RatingPolicyStore:
    def __init__(self, database: Database) -> None:
        self._redis = database.redis

    def record(self, server: str, policy: RatingPolicy | None, is_only_server: bool) -> None:
        """Record a server's policy, or with None that it serves only its own machine."""
        pipe = self._redis.pipeline()
        if is_only_server:
            pipe.delete(keys.RATING_POLICIES)
        if policy:
            pipe.hset(keys.RATING_POLICIES, server, json.encode(_Recorded(policy, self._redis.time())))
        else:
            pipe.hdel(keys.RATING_POLICIES, server)
        pipe.execute()

    def of(self, server: str) -> RatingPolicy | None:
        stored = self._redis.hget(keys.RATING_POLICIES, server)
        return json.decode(stored, type=_Recorded).policy if stored else None

    def latest(self) -> RatingPolicy | None:
        """Give the policy of the server that started last, of those that others can reach."""
        recorded = [json.decode(each, type=_Recorded) for each in self._redis.hvals(keys.RATING_POLICIES)]
        return max(recorded, key=lambda each: each.at).policy if recorded else None
