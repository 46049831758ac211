"""Tournaments: making, listing and ending them."""

from collections import Counter
from dataclasses import dataclass
from functools import lru_cache
from hashlib import sha256

from msgspec import json

from arena.core.errors import Invalid, NotFound, TooMany
from arena.core.model import Page, Progress, Status, StoredTournament
from arena.store import keys
from arena.store.database import DAY_S, Database, RedisClient, today

_UNKNOWN = "There is no tournament with this id. GET /api/v1/tournaments lists them."


@dataclass(frozen=True)
class IdempotentRequest:
    """A request that may be sent again: its `Idempotency-Key`, and a digest of what it asks for."""

    owner: int
    key: str
    fingerprint: str

    @property
    def stored_at(self) -> str:
        return keys.idempotency(self.owner, sha256(self.key.encode()).hexdigest())


class TournamentStore:
    def __init__(self, database: Database) -> None:
        self._database = database
        self.get = lru_cache(maxsize=4096)(self._read)

    def create(
        self,
        tournament: StoredTournament,
        most_unfinished: int | None = None,
        request: IdempotentRequest | None = None,
        ladder_games: Counter[int] | None = None,
    ) -> StoredTournament:
        """Gives the earlier tournament instead, if this request has already made one."""
        id, unfinished = tournament.id, keys.account_tournaments(tournament.owner_id)

        def change(pipe: RedisClient) -> StoredTournament:
            if request and (earlier := self.made_by(request)):
                return earlier
            if most_unfinished and pipe.scard(unfinished) >= most_unfinished:
                raise TooMany(
                    f"An account may have {most_unfinished} unfinished tournaments "
                    "(ARENA_TOURNAMENTS_PER_ACCOUNT). Wait for one, or cancel it.",
                    retry_after_s=10,
                )
            place = pipe.zcard(everything) + 1
            pipe.multi()
            pipe.hset(
                keys.tournament(id),
                mapping={
                    "json": json.encode(tournament),
                    "status": "queued",
                    "place": place,
                    "list": everything.removesuffix("all"),
                    "owner": tournament.owner_id,
                },
            )
            pipe.zadd(everything, {id: place}).zadd(
                keys.tournament_list(tournament.ladder, "queued"), {id: place}
            )
            pipe.sadd(unfinished, id)
            pipe.setbit(keys.begun(id), tournament.games_total, 0)
            pipe.hset(
                keys.QUEUE, id, json.encode({"left": tournament.games_total, "playing": 0, "cursor": 0})
            )
            if request:
                pipe.set(request.stored_at, f"{request.fingerprint} {id}", ex=DAY_S)
            for bot, games in (ladder_games or {}).items():
                pipe.hincrby(keys.ladder_games(today()), bot, games).expire(keys.ladder_games(today()), DAY_S)
            return tournament

        everything = keys.tournament_list(tournament.ladder, None)
        return self._database.transact(change, everything)

    def made_by(self, request: IdempotentRequest) -> StoredTournament | None:
        stored = self._database.redis.get(request.stored_at)
        if stored is None:
            return None
        fingerprint, id = stored.decode().split()
        if fingerprint != request.fingerprint:
            raise Invalid(
                "This Idempotency-Key came with another body before. Use a new key for a new request."
            )
        return self.get(id)

    def progress(self, id: str) -> Progress:
        stored = self._database.redis.hgetall(keys.tournament(id))
        fields = {name.decode(): value for name, value in stored.items()}
        if "status" not in fields:  # A restore has taken it away, though `get` remembers it.
            raise NotFound(_UNKNOWN)

        def by_bot(kind: str) -> dict[int, float]:
            named = ((name.partition(":"), value) for name, value in fields.items())
            return {int(bot): float(value) for (prefix, _, bot), value in named if prefix == kind}

        return Progress(
            status=fields["status"].decode(),
            games_played=int(fields.get("played", 0)),
            games_void=int(fields.get("void", 0)),
            finished_at=float(fields["finished_at"]) if "finished_at" in fields else None,
            withdrawn=frozenset(by_bot("withdrawn")),
            waited_s=by_bot("waited"),
            versions={bot: int(version) for bot, version in by_bot("version").items()},
        )

    def page(
        self, ladder: bool, status: Status | None, limit: int, cursor: int | None
    ) -> Page[StoredTournament]:
        """The newest first."""
        found = self._database.redis.zrevrangebyscore(
            keys.tournament_list(ladder, status), cursor or "+inf", 0, start=0, num=limit + 1, withscores=True
        )
        following = int(found[limit][1]) if len(found) > limit else None
        return Page([self.get(id.decode()) for id, _ in found[:limit]], following)

    def unfinished_of(self, owner: int) -> list[str]:
        return [id.decode() for id in self._database.redis.smembers(keys.account_tournaments(owner))]

    def tally(self, id: str) -> dict[str, int]:
        """Its labels are bots' ids."""
        return self._database.numbers(keys.tournament_tally(id))

    def ladder_games_today(self) -> Counter[int]:
        return Counter(
            {int(bot): games for bot, games in self._database.numbers(keys.ladder_games(today())).items()}
        )

    def wait_for(self, id: str, bot: int, seconds: float) -> float:
        """Add to the time that the tournament has waited for a bot, and give the sum."""

        def change(pipe: RedisClient) -> None:
            pipe.multi()
            pipe.hincrbyfloat(keys.tournament(id), f"waited:{bot}", seconds)

        self._database.transact(change)
        return float(self._database.redis.hget(keys.tournament(id), f"waited:{bot}"))

    def withdraw(self, id: str, bot: int) -> None:
        self._database.run("withdraw", id, bot)

    def cancel(self, id: str) -> None:
        """No more of its games begin. It does nothing to one that has ended."""
        self._database.run("cancel", id)

    def close(self, id: str) -> None:
        """Take it off the board, if it has no game in play or to begin."""
        self._database.run("close", id)

    def _read(self, id: str) -> StoredTournament:
        is_id = id.isascii() and id.isalnum()
        document = self._database.redis.hget(keys.tournament(id), "json") if is_id else None
        if document is None:
            raise NotFound(_UNKNOWN)
        return json.decode(document, type=StoredTournament)
