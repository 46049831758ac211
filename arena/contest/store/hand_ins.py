"""Stores hand-ins, from their arrival to their checks' outcomes. They are kept for ever, as receipts."""

from collections.abc import Callable, Collection, Iterable

from msgspec import json
from msgspec.structs import replace

from arena.contest.core.hand_ins import HandInCheck, StoredHandIn
from arena.contest.store.stages import StageStore, put_stage
from arena.core import clock
from arena.store import keys
from arena.store.database import Database, RedisClient
from arena.store.files import FileSet, FilesToAdd, FilesToRelease, StorageLimits
from arena.store.idempotency import IdempotentRequest

_decode = json.Decoder(StoredHandIn).decode


class HandInStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    def of_team(self, team: int) -> list[StoredHandIn]:
        """List a team's hand-ins in the order of their arrival."""
        return _numbered(self._database.redis.hvals(keys.hand_ins(team)))

    def of_teams(self, teams: Collection[int]) -> dict[int, list[StoredHandIn]]:
        pipe = self._database.redis.pipeline(transaction=False)
        for team in teams:
            pipe.hvals(keys.hand_ins(team))
        return dict(zip(teams, map(_numbered, pipe.execute()), strict=True))

    def add(
        self,
        hand_in: StoredHandIn,
        refuse: Callable[[list[StoredHandIn]], None],
        files: FileSet | None = None,
        room: StorageLimits | None = None,
        request: IdempotentRequest | None = None,
    ) -> str:
        """Store a hand-in with its files, unless `refuse` raises on seeing the team's earlier ones.

        Give its id, or that of the one that this request made before.
        """

        def change(pipe: RedisClient) -> str:
            if request and (id := request.earlier_result(pipe)):
                return id
            refuse(_numbered(pipe.hvals(keys.hand_ins(hand_in.team))))
            adding = files and FilesToAdd(pipe, hand_in.team, files, room)
            pipe.multi()
            if adding:
                adding.write()
            _put(pipe, hand_in)
            if request:
                request.remember(pipe, hand_in.id)
            return hand_in.id

        return self._database.transact(change, keys.hand_ins(hand_in.team))

    def awaiting_check(self, team: int | None = None) -> list[StoredHandIn]:
        """List the hand-ins that are still to have their first check, or one team's, the earliest first."""
        redis = self._database.redis
        pipe = redis.pipeline(transaction=False)
        for id, owner in redis.hgetall(keys.UNCHECKED_HAND_INS).items():
            if team in (None, int(owner)):
                pipe.hget(keys.hand_ins(int(owner)), id)
        return sorted(map(_decode, filter(None, pipe.execute())), key=lambda each: each.arrived_at)

    def begin_attempt(self, team: int, id: str) -> StoredHandIn | None:
        """Note that its first check is starting. Like the next three, it does nothing once that has ended."""

        def change(pipe: RedisClient, hand_in: StoredHandIn) -> StoredHandIn:
            pipe.multi()
            return replace(hand_in, attempts=hand_in.attempts + 1, attempted_at=clock.now())

        return self._change_if_unchecked(team, id, change)

    def accept(
        self, team: int, id: str, check: HandInCheck, built: FileSet | None, room: StorageLimits
    ) -> None:
        """Record that it passed, with the files that its build made. Raises Conflict if they have no room."""

        def change(pipe: RedisClient, hand_in: StoredHandIn) -> StoredHandIn:
            assert hand_in.files
            is_new = built and built.sha256 != hand_in.files.sha256
            adding = FilesToAdd(pipe, team, built, room) if built and is_new else None
            pipe.multi()
            if adding:
                adding.write()
            pipe.sadd(keys.TEAMS_TO_RECHECK, team)
            return replace(
                hand_in,
                status="passed",
                checked_at=clock.now(),
                message=f"{check.about_faults} The first:\n{check.first_fault}" if check.faults else None,
                hosting=replace(hand_in.files, built_sha256=built.sha256) if built else hand_in.files,
                checks=(check,),
                decision_ms=check.decision_ms,
            )

        self._change_if_unchecked(team, id, change)

    def reject(self, team: int, id: str, message: str) -> None:
        """Record that it failed, and free its files."""

        def change(pipe: RedisClient, hand_in: StoredHandIn) -> StoredHandIn:
            assert hand_in.files
            releasing = FilesToRelease(pipe, team, hand_in.files.sha256)
            pipe.multi()
            releasing.write()
            return replace(hand_in, status="failed", checked_at=clock.now(), message=message)

        self._change_if_unchecked(team, id, change)

    def note_error(self, team: int, id: str, message: str, is_final: bool) -> None:
        """Record that the arena could not check it. Its files are kept, since they may have been on time."""

        def change(pipe: RedisClient, hand_in: StoredHandIn) -> StoredHandIn:
            pipe.multi()
            return replace(
                hand_in, status="error", checked_at=clock.now(), message=message, is_given_up=is_final
            )

        self._change_if_unchecked(team, id, change)

    def add_check(self, team: int, id: str, check: HandInCheck) -> None:
        """Record a check under other limits than its first. Its status stays as it is."""

        def change(pipe: RedisClient) -> None:
            hand_in = _read(pipe, team, id)
            if hand_in and not hand_in.check_under(check.limits):
                pipe.multi()
                _put(pipe, replace(hand_in, checks=(*hand_in.checks, check)))

        self._database.transact(change, keys.hand_ins(team))

    def delete_files(
        self, team: int, choose: Callable[[list[StoredHandIn]], list[StoredHandIn]]
    ) -> list[StoredHandIn]:
        """Delete the files of the team's hand-ins that `choose` gives, as the stages are at that moment."""

        def change(pipe: RedisClient) -> list[StoredHandIn]:
            chosen = choose(_numbered(pipe.hvals(keys.hand_ins(team))))
            stored = [each.files for each in chosen if each.files]
            releasing = FilesToRelease(
                pipe, team, *(name for each in stored for name in {each.sha256, each.built_sha256})
            )
            stages = StageStore(self._database).all() if chosen else []
            pipe.multi()
            releasing.write()
            for hand_in in chosen:
                _put(pipe, replace(hand_in, are_files_deleted=True))
                pipe.set(keys.COMPACTION_DUE, 1)
            for stage in stages:
                put_stage(pipe, replace(stage, erasures=stage.erasures + 1))
            return chosen

        return self._database.transact(change, keys.STAGES, keys.hand_ins(team))

    def teams_to_recheck(self, most: int) -> list[int]:
        """Give some of the teams whose entries may need checking again, chosen by chance."""
        return list(map(int, self._database.redis.srandmember(keys.TEAMS_TO_RECHECK, most)))

    def note_rechecked(self, teams: Collection[int], find_done: Callable[[], Collection[int]]) -> None:
        """Strike off those of the teams that `find_done` gives. It is asked again if anything changes."""

        def change(pipe: RedisClient) -> None:
            if done := find_done():
                pipe.multi()
                pipe.srem(keys.TEAMS_TO_RECHECK, *done)

        self._database.transact(change, keys.STAGES, *map(keys.hand_ins, teams))

    def _change_if_unchecked(
        self, team: int, id: str, changed: Callable[[RedisClient, StoredHandIn], StoredHandIn]
    ) -> StoredHandIn | None:
        def change(pipe: RedisClient) -> StoredHandIn | None:
            hand_in = _read(pipe, team, id)
            if not (hand_in and hand_in.awaits_check):
                return None
            _put(pipe, hand_in := changed(pipe, hand_in))
            return hand_in

        return self._database.transact(change, keys.hand_ins(team))


def _read(redis: RedisClient, team: int, id: str) -> StoredHandIn | None:
    document = redis.hget(keys.hand_ins(team), id)
    return _decode(document) if document else None


def _numbered(documents: Iterable[bytes]) -> list[StoredHandIn]:
    in_order = sorted(map(_decode, documents), key=lambda each: (each.arrived_at, each.id))
    return [replace(each, number=number) for number, each in enumerate(in_order, start=1)]


def _put(pipe: RedisClient, hand_in: StoredHandIn) -> None:
    pipe.hset(keys.hand_ins(hand_in.team), hand_in.id, json.encode(hand_in))
    if hand_in.awaits_check:
        pipe.hset(keys.UNCHECKED_HAND_INS, hand_in.id, hand_in.team)
    else:
        pipe.hdel(keys.UNCHECKED_HAND_INS, hand_in.id)
