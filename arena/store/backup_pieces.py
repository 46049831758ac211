"""Redis keys as a backup's pieces, and back. It goes by Redis's types, so a new key needs nothing here."""

import time
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from arena.core.errors import CannotStart
from arena.store import keys
from arena.store.backup_file import (
    Hash,
    List,
    Piece,
    Set,
    String,
    ZSet,
    bytes_of,
    is_kept,
    score_of,
    value_of,
)
from arena.store.database import RedisClient

KEYS_AT_ONCE = 64

_ITEMS_AT_ONCE = 256


def scan(redis: RedisClient, prefix: str) -> Iterator[list[str]]:
    """Keys in batches, of which some may be empty."""
    cursor = None
    while cursor != 0:
        cursor, found = redis.scan(cursor or 0, match=f"{prefix}*", count=KEYS_AT_ONCE)
        yield [name.decode() for name in found]


def take_pieces(redis: RedisClient, after_each_step: Callable[[], None]) -> Iterator[Piece]:
    seen: set[str] = set()  # A scan may give a key twice, and a list would be doubled.
    for names in scan(redis, keys.PREFIX):
        after_each_step()
        readings = deque(_begin_reading(redis, set(filter(is_kept, names)) - seen))
        seen.update(names)
        while readings:
            batch = [readings.popleft() for _ in range(min(KEYS_AT_ONCE, len(readings)))]
            pipe = redis.pipeline(transaction=False)
            for reading in batch:
                reading.ask(pipe)
            replies = pipe.execute()
            after_each_step()
            yield from filter(None, map(_Reading.take, batch, replies))
            readings.extend(reading for reading in batch if reading.cursor)


def put_piece(pipe: RedisClient, key: str, piece: Piece) -> None:
    match piece:
        case String():
            pipe.set(key, bytes_of(piece.value))
        case List():
            pipe.rpush(key, *map(bytes_of, piece.items))
        case Set():
            pipe.sadd(key, *map(bytes_of, piece.items))
        case Hash():
            pipe.hset(key, mapping={bytes_of(name): bytes_of(value) for name, value in piece.items})
        case ZSet():
            pipe.zadd(key, {bytes_of(member): score for member, score in piece.items})
    if piece.expires_at_ms is not None:
        pipe.pexpireat(key, piece.expires_at_ms)


@dataclass
class _Reading:
    """One key, a page at a time, so that no call blocks Redis for long."""

    key: str
    type: str
    expires_at_ms: int | None
    cursor: int = 0
    """0 before the first page and after the last."""

    def ask(self, pipe: RedisClient) -> None:
        if self.type == "string":
            pipe.get(self.key)
        elif self.type == "list":
            pipe.lrange(self.key, self.cursor, self.cursor + _ITEMS_AT_ONCE - 1)
        elif page := {"set": pipe.sscan, "hash": pipe.hscan, "zset": pipe.zscan}.get(self.type):
            page(self.key, self.cursor, count=_ITEMS_AT_ONCE)
        else:
            raise CannotStart(f"The key {self.key!r} is a {self.type}, which no arena stores. Remove it.")

    def take(self, reply: Any) -> Piece | None:
        """None for an empty page, or a key that has just expired."""
        whose: dict[str, Any] = {"key": self.key, "expires_at_ms": self.expires_at_ms}
        if self.type == "string":
            return None if reply is None else String(value_of(reply), **whose)
        if self.type == "list":
            self.cursor = self.cursor + len(reply) if len(reply) == _ITEMS_AT_ONCE else 0
            return List(list(map(value_of, reply)), **whose) if reply else None
        self.cursor, page = reply
        if not page:
            return None
        if self.type == "set":
            return Set(list(map(value_of, page)), **whose)
        if self.type == "hash":
            return Hash([(value_of(name), value_of(value)) for name, value in page.items()], **whose)
        return ZSet([(value_of(member), score_of(score)) for member, score in page], **whose)


def _begin_reading(redis: RedisClient, names: set[str]) -> Iterator[_Reading]:
    pipe, now_ms = redis.pipeline(transaction=False), int(time.time() * 1000)
    for name in sorted(names):
        pipe.type(name).pttl(name)
    replies = pipe.execute()
    for name, type, left_ms in zip(sorted(names), replies[::2], replies[1::2], strict=True):
        if type != b"none":
            yield _Reading(name, type.decode(), now_ms + left_ms if left_ms >= 0 else None)
