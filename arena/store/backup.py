"""Copies the whole store to a backup file, and back. Every other change waits meanwhile.

Keys are copied by their Redis type, so a new key needs nothing here.
"""

import secrets
import time
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import IO, Any

from msgspec import json
from msgspec.structs import replace
from redis import OutOfMemoryError

from arena.core.errors import CannotStart
from arena.core.model import StoredBot
from arena.store import backup_file, keys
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
from arena.store.database import FORMAT, Database, RedisClient
from arena.store.hold import KEYS_AT_ONCE, Hold, holding, scan
from arena.store.migrations import migrate


def back_up(database: Database, file: IO[bytes]) -> None:
    """Write the store, as of one moment and in the format that it has, to a file."""
    if not database.redis.exists(keys.FORMAT):
        raise CannotStart("No arena has used this Redis, so there is nothing to back up.")
    database.check()
    with holding(database) as hold:
        backup_file.write(file, database.stored_format(), _take_pieces(database.redis, hold.keep))


def restore(database: Database, file: IO[bytes], may_replace: bool) -> None:
    """Load a backup beside the store, migrate it if it is old, and swap the two in one step."""
    format, redis = backup_file.verify(file), database.redis
    with holding(database) as hold:
        if not may_replace and any(any(map(is_kept, names)) for names in scan(redis, keys.PREFIX)):
            raise CannotStart("This arena already has data. Pass --replace to erase it, and restore over it.")
        try:
            _write_drafts(redis, hold, backup_file.read(file))
            redis.set(hold.drafts + keys.FORMAT, format)
            migrate(hold, root=hold.drafts)
            _fit_to_running_processes(redis, hold.drafts)
        except OutOfMemoryError:
            raise CannotStart(
                "Redis has too little memory for the backup beside what it holds now. Nothing was changed. "
                "Give it more, or restore into an empty one."
            ) from None
        hold.swap_in(hold.drafts, root="", erase_the_rest=True)


def _write_drafts(redis: RedisClient, hold: Hold, pieces: Iterator[Piece]) -> None:
    while batch := list(islice(pieces, KEYS_AT_ONCE)):
        pipe = redis.pipeline(transaction=False)
        for piece in batch:
            _put_piece(pipe, hold.drafts + piece.key, piece)
        pipe.execute()
        hold.keep()


def _fit_to_running_processes(redis: RedisClient, drafts: str) -> None:
    """Adjust a loaded backup, so that processes that are running can go on with it."""
    leap = 1 + secrets.randbelow(2**32)  # Or a cache could take a serial of the backup's for one it has seen.
    for serial in redis.hkeys(drafts + keys.SERIALS):
        redis.hincrby(drafts + keys.SERIALS, serial, leap)

    # Every lease lapses, so the games that were in play are played again.
    redis.zunionstore(drafts + keys.LEASES, {drafts + keys.LEASES: 0})

    # House bots stay where this arena serves them now.
    if int(redis.get(keys.FORMAT) or 0) == FORMAT:
        served_at = {bot.name: bot.hosting for bot in _house_bots(redis, keys.BOTS)}
        for bot in _house_bots(redis, drafts + keys.BOTS):
            moved = replace(bot, hosting=served_at.get(bot.name, bot.hosting))
            redis.hset(drafts + keys.BOTS, bot.id, json.encode(moved))


def _house_bots(redis: RedisClient, key: str) -> list[StoredBot]:
    bots = (json.decode(document, type=StoredBot) for document in redis.hvals(key))
    return [bot for bot in bots if bot.house]


_ITEMS_AT_ONCE = 256


def _take_pieces(redis: RedisClient, after_each_step: Callable[[], None]) -> Iterator[Piece]:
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
            yield from filter(None, map(_KeyReader.take, batch, replies))
            readings.extend(reading for reading in batch if reading.cursor)


def _put_piece(pipe: RedisClient, key: str, piece: Piece) -> None:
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
class _KeyReader:
    """Reads one key a page at a time, so that no call blocks Redis for long."""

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
        """Make a piece of the reply. It is None for an empty page, or a key that has just expired."""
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


def _begin_reading(redis: RedisClient, names: set[str]) -> Iterator[_KeyReader]:
    pipe, now_ms = redis.pipeline(transaction=False), int(time.time() * 1000)
    for name in sorted(names):
        pipe.type(name).pttl(name)
    replies = pipe.execute()
    for name, type, left_ms in zip(sorted(names), replies[::2], replies[1::2], strict=True):
        if type != b"none":
            yield _KeyReader(name, type.decode(), now_ms + left_ms if left_ms >= 0 else None)
