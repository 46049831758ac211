"""The hold: a lock that keeps off every change while a backup, a restore or a migration runs.

Its holder writes to draft keys, which nothing else reads, and swaps them in with one script. So a holder
that is killed has changed nothing.
"""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from arena.core.errors import CannotStart
from arena.store import keys
from arena.store.database import Database, RedisClient
from arena.store.redis_errors import REDIS_ERRORS

HOLD_S = 10
"""How long the arena stays held after the holder was killed."""

KEYS_AT_ONCE = 64


class AlreadyHeld(CannotStart):
    """Another process has the hold."""


class Hold:
    def __init__(self, database: Database) -> None:
        self.database = database
        self._token = uuid.uuid4().hex
        self.drafts = f"{keys.DRAFTS}{self._token}:"
        """The prefix of this holder's draft keys."""

    def take(self) -> None:
        if not self.database.run("hold", self._token, HOLD_S * 1000, "take"):
            raise AlreadyHeld(
                f"Another backup or restore is running, or an upgrade. Try again in {HOLD_S} s."
            )

    def keep(self) -> None:
        """Renew the hold. Call it at least every few seconds."""
        if not self.database.run("hold", self._token, HOLD_S * 1000, "keep"):
            raise _lapsed()

    def end(self) -> None:
        self.database.run("hold", self._token, 0, "keep")

    def swap_in(self, drafts: str, root: str, erase_the_rest: bool = False) -> None:
        """Move the keys with the prefix `drafts` to the store whose prefix is `root`, in one step."""
        if not self.database.run("swap", self._token, drafts, root, int(erase_the_rest)):
            raise _lapsed()


@contextmanager
def holding(database: Database) -> Iterator[Hold]:
    """Hold the store for a `with` block, and leave no draft key behind."""
    hold, redis = Hold(database), database.redis
    hold.take()
    try:
        for names in scan(redis, keys.DRAFTS):  # What a killed holder left.
            hold.keep()
            _drop(redis, names)
        yield hold
    finally:
        with suppress(*REDIS_ERRORS):
            hold.end()
            for names in scan(redis, hold.drafts):
                _drop(redis, names)


def scan(redis: RedisClient, prefix: str) -> Iterator[list[str]]:
    """List the keys with a prefix in batches, of which some may be empty."""
    cursor = None
    while cursor != 0:
        cursor, found = redis.scan(cursor or 0, match=f"{prefix}*", count=KEYS_AT_ONCE)
        yield [name.decode() for name in found]


def _drop(redis: RedisClient, names: list[str]) -> None:
    if names:
        redis.unlink(*names)


def _lapsed() -> CannotStart:
    return CannotStart(
        f"This stalled for {HOLD_S} s, so the arena went on. Nothing was changed. Run it again."
    )
