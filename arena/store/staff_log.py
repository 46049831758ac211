"""Stores the log of what staff did."""

from msgspec import json

from arena.core.model import Page, StaffLogLine
from arena.store import keys
from arena.store.database import Database, RedisClient


class StaffLog:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, line: StaffLogLine) -> None:
        def change(pipe: RedisClient) -> None:
            pipe.multi()
            put_log_line(pipe, line)

        self._database.transact(change)

    def page(self, limit: int, cursor: int | None) -> Page[StaffLogLine]:
        """Give a page of the log, the oldest first."""
        start = cursor or 0
        documents = self._database.redis.lrange(keys.STAFF_LOG, start, start + limit)
        lines = [json.decode(document, type=StaffLogLine) for document in documents[:limit]]
        return Page(lines, start + limit if len(documents) > limit else None)


def put_log_line(pipe: RedisClient, line: StaffLogLine) -> None:
    pipe.rpush(keys.STAFF_LOG, json.encode(line))
