"""Stores the admin's deadline."""

from collections.abc import Callable

from msgspec import json

from arena.core.model import StoredFreeze
from arena.store import keys
from arena.store.database import Database, RedisClient


class FreezeStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    def get(self) -> StoredFreeze | None:
        return _read(self._database.redis)

    def update(self, changed: Callable[[StoredFreeze | None], StoredFreeze | None]) -> None:
        """Replace the deadline with what `changed` makes of it. None stands for no deadline."""

        def change(pipe: RedisClient) -> None:
            freeze = changed(_read(pipe))
            pipe.multi()
            if freeze:
                pipe.set(keys.FREEZE, json.encode(freeze))
            else:
                pipe.delete(keys.FREEZE)

        self._database.transact(change, keys.FREEZE)


def _read(redis: RedisClient) -> StoredFreeze | None:
    document = redis.get(keys.FREEZE)
    return json.decode(document, type=StoredFreeze) if document else None
