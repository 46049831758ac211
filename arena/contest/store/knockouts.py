"""Stores each stage's knockout."""

from collections.abc import Callable

from msgspec import json

from arena.contest.core.knockout import StoredKnockout
from arena.contest.store.effects import Effects
from arena.core.names import name_key
from arena.store import keys
from arena.store.database import Database, RedisClient

_decode = json.Decoder(StoredKnockout).decode


class KnockoutStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    def all(self) -> list[StoredKnockout]:
        return list(map(_decode, self._database.redis.hvals(keys.KNOCKOUTS)))

    def of(self, stage: str) -> StoredKnockout | None:
        return _read(self._database.redis, stage)

    def update(
        self, stage: str, changed: Callable[[StoredKnockout | None], StoredKnockout], effects: Effects
    ) -> StoredKnockout:
        """Store what `changed` makes of a stage's knockout as it is now, or of None if it has none.

        It is asked again if a stage changes meanwhile, too.
        """

        def change(pipe: RedisClient) -> StoredKnockout:
            knockout = changed(_read(pipe, stage))
            effects.begin_writing(pipe)
            pipe.hset(keys.KNOCKOUTS, name_key(stage), json.encode(knockout))
            return knockout

        return self._database.transact(change, keys.KNOCKOUTS, keys.STAGES)


def _read(redis: RedisClient, stage: str) -> StoredKnockout | None:
    document = redis.hget(keys.KNOCKOUTS, name_key(stage))
    return _decode(document) if document else None
