"""Stores a contest's stages, and the hand-ins that are not uploads."""

from collections.abc import Callable

from msgspec import json

from arena.contest.core.stages import AddressHandIn, StoredStage
from arena.core.names import name_key
from arena.store import keys
from arena.store.database import Database, RedisClient

_decode_stage = json.Decoder(StoredStage).decode


class StageStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    def all(self) -> list[StoredStage]:
        """List the stages, the earliest deadline first."""
        stages = map(_decode_stage, self._database.redis.hvals(keys.STAGES))
        return sorted(stages, key=lambda stage: (stage.deadline, stage.name))

    def named(self, name: str) -> StoredStage | None:
        return _read(self._database.redis, name)

    def update(self, name: str, changed: Callable[[StoredStage | None], StoredStage]) -> StoredStage:
        """Store what `changed` makes of the stage as it is now, or of None if there is none of that name."""

        def change(pipe: RedisClient) -> StoredStage:
            stage = changed(_read(pipe, name))
            pipe.multi()
            pipe.hset(keys.STAGES, name_key(name), json.encode(stage))
            return stage

        return self._database.transact(change, keys.STAGES)

    def add_address(self, team: int, hand_in: AddressHandIn) -> None:
        def change(pipe: RedisClient) -> None:
            pipe.multi()
            pipe.rpush(keys.team_addresses(team), json.encode(hand_in))

        self._database.transact(change)

    def addresses(self, team: int) -> list[AddressHandIn]:
        stored = self._database.redis.lrange(keys.team_addresses(team), 0, -1)
        return [json.decode(document, type=AddressHandIn) for document in stored]


def _read(redis: RedisClient, name: str) -> StoredStage | None:
    document = redis.hget(keys.STAGES, name_key(name))
    return _decode_stage(document) if document else None
