"""The admin's deadline."""

from msgspec import json

from arena.core.model import Freeze
from arena.store import keys
from arena.store.database import Client, Database


class Freezer:
    def __init__(self, database: Database) -> None:
        self._database = database

    def get(self) -> Freeze | None:
        document = self._database.redis.get(keys.FREEZE)
        return json.decode(document, type=Freeze) if document else None

    def set(self, freeze: Freeze | None) -> None:
        def change(pipe: Client) -> None:
            pipe.multi()
            if freeze:
                pipe.set(keys.FREEZE, json.encode(freeze))
            else:
                pipe.delete(keys.FREEZE)

        self._database.transact(change)
