"""The admin's deadline."""

from msgspec import json

from arena.core.model import StoredFreeze
from arena.store import keys
from arena.store.database import Database, RedisClient


class FreezeStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    def get(self) -> StoredFreeze | None:
        document = self._database.redis.get(keys.FREEZE)
        return json.decode(document, type=StoredFreeze) if document else None

    def set(self, freeze: StoredFreeze | None) -> None:
        def change(pipe: RedisClient) -> None:
            pipe.multi()
            if freeze:
                pipe.set(keys.FREEZE, json.encode(freeze))
            else:
                pipe.delete(keys.FREEZE)

        self._database.transact(change)
