"""Copying the whole store to a file, and back. It goes by Redis's types, so a new key needs nothing here."""

import secrets
import time
import uuid
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import IO, Any, TypeVar

from msgspec.structs import replace

from arena.errors import CannotStart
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
from arena.store.bots import Bots, put_bot
from arena.store.database import FORMAT, TROUBLE, Client, Database

HOLD_S = 10
"""How long the arena stays held for a backup that was killed."""

_KEYS_AT_ONCE = 64
_ITEMS_AT_ONCE = 256
_RESTORING = b"restoring"

T = TypeVar("T")


def back_up(database: Database, file: IO[bytes]) -> None:
    """The store as of one moment: every change waits until this is done."""
    if not database.redis.exists(keys.FORMAT):
        raise CannotStart("No arena has used this Redis, so there is nothing to back up.")
    database.check()
    token = uuid.uuid4().hex
    if not database.run("hold", token, HOLD_S * 1000, "take"):
        raise CannotStart(f"Another backup or a restore is running. Try again in {HOLD_S} s.")

    def keep_hold() -> None:
        if not database.run("hold", token, HOLD_S * 1000, "keep"):
            raise CannotStart(f"The backup stalled for {HOLD_S} s, or a restore began. Run it again.")

    try:
        backup_file.write(file, int(database.redis.get(keys.FORMAT)), _pieces(database.redis, keep_hold))
    finally:
        with suppress(*TROUBLE):
            database.run("hold", token, 0, "keep")


def restore(database: Database, file: IO[bytes], may_replace: bool) -> None:
    """The whole file is checked before anything is changed."""
    format, redis = backup_file.verify(file), database.redis
    if not may_replace and any(_keys(redis)):
        raise CannotStart("This arena already has data. Pass --replace to erase it, and restore over it.")
    house = _house_addresses(database)

    # This hold never lapses, so a running arena writes nothing into a store that was left half restored.
    # It is taken from whoever has it, who will find that out at their next step.
    token = uuid.uuid4().hex.encode()
    database.run("seize", token, keys.FORMAT, _RESTORING)

    def require_hold(client: Client) -> None:
        if client.get(keys.HELD) != token:
            raise CannotStart("Another restore has begun, so this one has given way to it.")

    def while_held(write: Callable[[Client, T], None], batch: T) -> None:
        def change(pipe: Client) -> None:
            require_hold(pipe)
            pipe.multi()
            write(pipe, batch)

        redis.transaction(change, keys.HELD)

    try:
        for old in filter(None, _keys(redis)):
            require_hold(redis)
            redis.delete(*old)  # Not in a transaction, which a full Redis would refuse.
        for pieces in _batches(backup_file.read(file), _KEYS_AT_ONCE):
            while_held(_put, pieces)
        while_held(_reopening(database, house), format)
    except TROUBLE as error:
        cause = "Redis has too little memory for it" if "maxmemory" in str(error) else "Redis failed"
        raise CannotStart(
            f"The restore did not finish: {cause}. Put that right, and run `arena restore --replace` again."
        ) from None


def _house_addresses(database: Database) -> dict[str, str]:
    """Where the house bots are served now, which need not be where the backup has them."""
    if database.redis.get(keys.FORMAT) != b"%d" % FORMAT:
        return {}
    return {bot.name: bot.url for bot in Bots(database).roster().bots.values() if bot.house}


def _reopening(database: Database, house: dict[str, str]) -> Callable[[Client, int], None]:
    """A restore's last step, which fits the store to the processes that are running now."""
    serials, bots = database.redis.hkeys(keys.SERIALS), Bots(database).roster().bots.values()
    leap = 1 + secrets.randbelow(2**32)

    def reopen(pipe: Client, format: int) -> None:
        for serial in serials:  # Or a cache could take a serial of the backup's for one that it has seen.
            pipe.hincrby(keys.SERIALS, serial, leap)
        for bot in bots:
            if bot.house and bot.name in house:
                put_bot(pipe, replace(bot, url=house[bot.name]))
        pipe.zunionstore(keys.LEASES, {keys.LEASES: 0})  # They all lapse, and their games are played again.
        pipe.set(keys.FORMAT, format).delete(keys.HELD)

    return reopen


def _put(pipe: Client, pieces: list[Piece]) -> None:
    for piece in pieces:
        match piece:
            case String():
                pipe.set(piece.key, bytes_of(piece.value))
            case List():
                pipe.rpush(piece.key, *map(bytes_of, piece.items))
            case Set():
                pipe.sadd(piece.key, *map(bytes_of, piece.items))
            case Hash():
                pipe.hset(piece.key, mapping={bytes_of(name): bytes_of(value) for name, value in piece.items})
            case ZSet():
                pipe.zadd(piece.key, {bytes_of(member): score for member, score in piece.items})
        if piece.expires_at_ms is not None:
            pipe.pexpireat(piece.key, piece.expires_at_ms)


@dataclass
class _Reading:
    """One key, a page at a time, so that no call blocks Redis for long."""

    key: str
    type: str
    expires_at_ms: int | None
    cursor: int = 0
    """0 before the first page and after the last."""

    def ask(self, pipe: Client) -> None:
        if self.type == "string":
            pipe.get(self.key)
        elif self.type == "list":
            pipe.lrange(self.key, self.cursor, self.cursor + _ITEMS_AT_ONCE - 1)
        elif scan := {"set": pipe.sscan, "hash": pipe.hscan, "zset": pipe.zscan}.get(self.type):
            scan(self.key, self.cursor, count=_ITEMS_AT_ONCE)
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


def _pieces(redis: Client, keep_hold: Callable[[], None]) -> Iterator[Piece]:
    seen: set[str] = set()  # A scan may give a key twice, and a list would be doubled.
    for names in _keys(redis):
        keep_hold()
        readings = deque(_begin_reading(redis, set(names) - seen))
        seen.update(names)
        while readings:
            batch = [readings.popleft() for _ in range(min(_KEYS_AT_ONCE, len(readings)))]
            pipe = redis.pipeline(transaction=False)
            for reading in batch:
                reading.ask(pipe)
            replies = pipe.execute()
            keep_hold()
            yield from filter(None, map(_Reading.take, batch, replies))
            readings.extend(reading for reading in batch if reading.cursor)


def _begin_reading(redis: Client, names: set[str]) -> Iterator[_Reading]:
    pipe, now_ms = redis.pipeline(), int(time.time() * 1000)
    for name in sorted(names):
        pipe.type(name).pttl(name)
    replies = pipe.execute()
    for name, type, left_ms in zip(sorted(names), replies[::2], replies[1::2], strict=True):
        if type != b"none":
            yield _Reading(name, type.decode(), now_ms + left_ms if left_ms >= 0 else None)


def _keys(redis: Client) -> Iterator[list[str]]:
    """Those that a backup keeps, in batches, of which some may be empty."""
    cursor = None
    while cursor != 0:
        cursor, found = redis.scan(cursor or 0, match=f"{keys.PREFIX}*", count=_ITEMS_AT_ONCE)
        yield [name for name in map(bytes.decode, found) if is_kept(name)]


def _batches(items: Iterable[T], size: int) -> Iterator[list[T]]:
    rest = iter(items)
    while batch := list(islice(rest, size)):
        yield batch
