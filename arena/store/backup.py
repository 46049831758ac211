"""Copying the whole store to a file, and back. Every other change waits meanwhile."""

import secrets
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from typing import IO

from msgspec import json
from msgspec.structs import replace
from redis import OutOfMemoryError

from arena.core.errors import CannotStart
from arena.core.model import StoredBot
from arena.store import backup_file, keys
from arena.store.backup_file import Piece, is_kept
from arena.store.backup_pieces import KEYS_AT_ONCE, put_piece, scan, take_pieces
from arena.store.database import FORMAT, REDIS_ERRORS, Database, RedisClient

HOLD_S = 10
"""How long the arena stays held for a backup or a restore that was killed."""


def back_up(database: Database, file: IO[bytes]) -> None:
    """The store as of one moment."""
    if not database.redis.exists(keys.FORMAT):
        raise CannotStart("No arena has used this Redis, so there is nothing to back up.")
    database.check()
    with _holding(database) as hold:
        backup_file.write(file, int(database.redis.get(keys.FORMAT)), take_pieces(database.redis, hold.keep))


def restore(database: Database, file: IO[bytes], may_replace: bool) -> None:
    """All or nothing: the backup is loaded beside the store, and takes its place in one step."""
    format, redis = backup_file.verify(file), database.redis
    with _holding(database) as hold:
        if not may_replace and any(any(map(is_kept, names)) for names in scan(redis, keys.PREFIX)):
            raise CannotStart("This arena already has data. Pass --replace to erase it, and restore over it.")
        try:
            _stage(redis, hold, backup_file.read(file))
            redis.set(hold.stage + keys.FORMAT, format)
            _fit_to_running_processes(redis, hold.stage)
        except OutOfMemoryError:
            raise CannotStart(
                "Redis has too little memory for the backup beside what it holds now. Nothing was changed. "
                "Give it more, or restore into an empty one."
            ) from None
        if not database.run("swap", hold.token, hold.stage, keys.PREFIX, keys.LIVE):
            raise _lapsed()


class _Hold:
    def __init__(self, database: Database) -> None:
        self._database = database
        self.token = uuid.uuid4().hex
        self.stage = f"{keys.STAGED}{self.token}:"

    def take(self) -> None:
        if not self._database.run("hold", self.token, HOLD_S * 1000, "take"):
            raise CannotStart(f"Another backup or restore is running. Try again in {HOLD_S} s.")

    def keep(self) -> None:
        if not self._database.run("hold", self.token, HOLD_S * 1000, "keep"):
            raise _lapsed()

    def end(self) -> None:
        self._database.run("hold", self.token, 0, "keep")


@contextmanager
def _holding(database: Database) -> Iterator[_Hold]:
    hold, redis = _Hold(database), database.redis
    hold.take()
    try:
        for names in scan(redis, keys.STAGED):  # What a killed restore left.
            hold.keep()
            _drop(redis, names)
        yield hold
    finally:
        with suppress(*REDIS_ERRORS):
            hold.end()
            for names in scan(redis, hold.stage):
                _drop(redis, names)


def _stage(redis: RedisClient, hold: _Hold, pieces: Iterator[Piece]) -> None:
    while batch := list(islice(pieces, KEYS_AT_ONCE)):
        pipe = redis.pipeline(transaction=False)
        for piece in batch:
            put_piece(pipe, hold.stage + piece.key, piece)
        pipe.execute()
        hold.keep()


def _drop(redis: RedisClient, names: list[str]) -> None:
    if names:
        redis.unlink(*names)


def _lapsed() -> CannotStart:
    return CannotStart(
        f"This stalled for {HOLD_S} s, so the arena went on. Nothing was changed. Run it again."
    )


def _fit_to_running_processes(redis: RedisClient, stage: str) -> None:
    leap = 1 + secrets.randbelow(2**32)  # Or a cache could take a serial of the backup's for one it has seen.
    for serial in redis.hkeys(stage + keys.SERIALS):
        redis.hincrby(stage + keys.SERIALS, serial, leap)

    # Every lease lapses, so the games that were in play are played again.
    redis.zunionstore(stage + keys.LEASES, {stage + keys.LEASES: 0})

    if redis.get(keys.FORMAT) == b"%d" % FORMAT:
        served_at = {bot.name: bot.url for bot in _house_bots(redis, keys.BOTS)}
        for bot in _house_bots(redis, stage + keys.BOTS):
            moved = replace(bot, url=served_at.get(bot.name, bot.url))
            redis.hset(stage + keys.BOTS, bot.id, json.encode(moved))


def _house_bots(redis: RedisClient, key: str) -> list[StoredBot]:
    bots = (json.decode(document, type=StoredBot) for document in redis.hvals(key))
    return [bot for bot in bots if bot.house]
