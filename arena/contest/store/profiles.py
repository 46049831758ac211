"""Keeps the profiles by which entries are compared. They can be made again, so no backup has them."""

from collections.abc import Sequence

from msgspec import msgpack

from arena.contest.core.similarity import BotProfile, Subject
from arena.store import keys
from arena.store.database import DAY_S, Database

_KEPT_S = 30 * DAY_S


class ProfileStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    def get(self, subjects: Sequence[Subject]) -> dict[Subject, BotProfile]:
        """Read the profiles of those that have one."""
        stored = self._database.redis.mget([keys.profile(subject.digest) for subject in subjects])
        found = zip(subjects, stored, strict=True)
        return {subject: msgpack.decode(packed, type=BotProfile) for subject, packed in found if packed}

    def put(self, subject: Subject, profile: BotProfile) -> None:
        self._database.redis.set(keys.profile(subject.digest), msgpack.encode(profile), ex=_KEPT_S)
