"""Stores a contest's stages and their results."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from msgspec import json
from msgspec.structs import replace

from arena.contest.core.results import ResultScores, StoredResult
from arena.contest.core.stages import StoredStage
from arena.contest.store.effects import Effects
from arena.core.errors import Conflict
from arena.core.names import name_key
from arena.store import keys
from arena.store.database import Database, RedisClient

_decode_stage = json.Decoder(StoredStage).decode
_decode_result = json.Decoder(StoredResult).decode


@dataclass(frozen=True)
class StageChange:
    stage: StoredStage | None
    """As it is to be. None removes it. A result that it no longer lists is removed too."""
    effects: Effects = field(default_factory=Effects)
    new_result: StoredResult | None = None


class StageStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    def all(self) -> list[StoredStage]:
        """List the stages, the earliest deadline first."""
        stages = map(_decode_stage, self._database.redis.hvals(keys.STAGES))
        return sorted(stages, key=lambda stage: (stage.deadline, stage.name))

    def named(self, name: str) -> StoredStage | None:
        return _read(self._database.redis, name)

    def update(self, name: str, plan: Callable[[StoredStage | None], StageChange]) -> StoredStage | None:
        """Make in one write the change that `plan` gives for the stage as it is now, if there is one."""

        def write(pipe: RedisClient) -> StoredStage | None:
            before = _read(pipe, name)
            change = plan(before)
            after = change.stage
            change.effects.begin_writing(pipe)
            for id in set(before.results if before else ()).difference(after.results if after else ()):
                pipe.unlink(keys.result(id))
            if change.new_result:
                put_result(pipe, change.new_result)
            if after is None:
                pipe.hdel(keys.STAGES, name_key(name))
                return None
            put_stage(pipe, after)
            if not after.results and (teams := self._database.redis.hkeys(keys.TEAMS)):
                pipe.sadd(keys.TEAMS_TO_RECHECK, *teams)  # Its limits, or its entries, may be new.
            return after

        return self._database.transact(write, keys.STAGES)

    def result(self, id: str) -> StoredResult:
        document = self._database.redis.hget(keys.result(id), "json")
        if document is None:
            raise Conflict("This stage's play has just been cancelled.")
        return _decode_result(document)

    def add_scores(self, name: str, id: str, scores: ResultScores) -> None:
        """Make a result final, unless it is already, or has been cancelled."""

        def write(pipe: RedisClient) -> None:
            stage = _read(pipe, name)
            if not stage or id not in stage.results or (result := self.result(id)).scores:
                return
            pipe.multi()
            put_result(pipe, replace(result, scores=scores))
            if id == stage.results[-1]:
                put_stage(pipe, replace(stage, playing=[], audience_before_play=None))

        self._database.transact(write, keys.STAGES, keys.result(id))

    def played_hand_ins(self, results: Sequence[str]) -> list[dict[int, str]]:
        """Give for each result the id of each team's entry, without reading the results whole."""
        pipe = self._database.redis.pipeline(transaction=False)
        for id in results:
            pipe.hget(keys.result(id), "entries")
        return [json.decode(document or b"{}", type=dict[int, str]) for document in pipe.execute()]

    def teams_of_person(self, results: Sequence[str], person: int) -> list[int | None]:
        """Give a person's team in each result, without reading the results whole."""
        pipe = self._database.redis.pipeline(transaction=False)
        for id in results:
            pipe.hget(keys.result(id), f"member:{person}")
        return [int(team) if team else None for team in pipe.execute()]


def _read(redis: RedisClient, name: str) -> StoredStage | None:
    document = redis.hget(keys.STAGES, name_key(name))
    return _decode_stage(document) if document else None


def put_stage(pipe: RedisClient, stage: StoredStage) -> None:
    pipe.hset(keys.STAGES, name_key(stage.name), json.encode(stage))


def put_result(pipe: RedisClient, result: StoredResult) -> None:
    entries = {team: entry.id for team, entry in result.entries.items()}
    members = {f"member:{person}": team for person, team in result.members.items()}
    fields = {"json": json.encode(result), "entries": json.encode(entries)}
    pipe.hset(keys.result(result.id), mapping={**fields, **members})
