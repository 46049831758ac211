"""Stores tournaments: makes, lists and ends them."""

import secrets
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from itertools import compress

from msgspec import json
from msgspec.structs import replace

from arena.core.errors import ACCOUNT_DISABLED, Forbidden, NotFound, TooMany
from arena.core.model import Progress, StoredTournament
from arena.store import keys
from arena.store.accounts import read_account
from arena.store.changes import note_change
from arena.store.database import DAY_S, Database, RedisClient, today
from arena.store.idempotency import IdempotentRequest
from arena.store.scripts import run_in
from arena.store.tournament_sums import read_deals
from sdk.api_replies.tournaments import Status
from sdk.stats.deals import Deals

UNKNOWN_TOURNAMENT = "There is no tournament with this id."
_BATCH = 100
_TALLY_KEYS_AT_ONCE = 16_000


class TournamentStore:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._read_as_of = lru_cache(maxsize=4096)(self._read)

    def get_any(self, id: str) -> StoredTournament:
        """Read a tournament, even a private one. Raises NotFound."""
        return self._read_as_of(id, self.last_edit())

    def last_edit(self) -> bytes | None:
        """Give a value that changes whenever a name or a stored tournament does, for caches."""
        token: bytes | None = self._database.redis.get(keys.EDITS)
        return token

    def get(self, id: str) -> StoredTournament:
        """Read a public tournament. Raises NotFound."""
        tournament = self.get_any(id)
        if tournament.is_private:
            raise NotFound(UNKNOWN_TOURNAMENT)
        return tournament

    def create(
        self,
        tournament: StoredTournament,
        most_unfinished: int | None = None,
        request: IdempotentRequest | None = None,
        ladder_games: Counter[int] | None = None,
    ) -> StoredTournament:
        """Store and queue a tournament. If this request has already made one, give that one instead."""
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
            # Moderation mends the tournaments that it finds, and may have come since the key was checked.
            owner = read_account(pipe, tournament.owner_id)
            if owner.disabled:
                raise Forbidden(ACCOUNT_DISABLED)
            stored = replace(tournament, owner=owner.name)
            new = NewTournament(pipe, stored)
            pipe.multi()
            new.write()
            if request:
                request.remember(pipe, id)
            for bot, games in (ladder_games or {}).items():
                pipe.hincrby(keys.ladder_games(today()), bot, games).expire(keys.ladder_games(today()), DAY_S)
            return stored

        watched = ([unfinished] if most_unfinished else []) + ([request.stored_at] if request else [])
        return self._database.transact(change, *watched)

    def made_by(self, request: IdempotentRequest) -> StoredTournament | None:
        """Find the tournament that this request made when it was sent before."""
        id = request.earlier_result(self._database.redis)
        with suppress(NotFound):  # It has been deleted since.
            return self.get(id) if id else None
        return None

    def progress(self, id: str) -> Progress:
        stored = self._database.redis.hgetall(keys.tournament(id))
        fields = {name.decode(): value for name, value in stored.items()}
        if "status" not in fields:  # A restore has taken it away, though `get_any` remembers it.
            raise NotFound(UNKNOWN_TOURNAMENT)

        def by_bot(kind: str) -> dict[int, float]:
            named = ((name.partition(":"), value) for name, value in fields.items())
            return {int(bot): float(value) for (prefix, _, bot), value in named if prefix == kind}

        return Progress(
            status=fields["status"].decode(),
            games_played=int(fields.get("played", 0)),
            games_void=int(fields.get("void", 0)),
            games_unplayed=int(fields.get("unplayed", 0)),
            games_rated=int(fields.get("rated", 0)),
            games_left_out=int(fields.get("left_out", 0)),
            finished_at=float(fields["finished_at"]) if "finished_at" in fields else None,
            withdrawn=frozenset(by_bot("withdrawn")),
            waited_s=by_bot("waited"),
        )

    def newest(
        self, ladder: bool, status: Status | None, bot: int | None, cursor: int | None
    ) -> Iterator[tuple[int, StoredTournament]]:
        """List tournaments, the newest first, each with the cursor that would start at it."""
        redis, by_status = self._database.redis, keys.tournament_list(ladder, status)
        index = keys.bot_tournaments(bot, ladder) if bot else by_status
        start: int | str = cursor or "+inf"
        while found := redis.zrevrangebyscore(index, start, 0, start=0, num=_BATCH, withscores=True):
            start = int(found[-1][1]) - 1
            if bot and status:
                found = list(compress(found, redis.zmscore(by_status, [id for id, _ in found])))
            last_edit = self.last_edit()
            for id, place in found:
                with suppress(NotFound):  # It has just been deleted.
                    yield int(place), self._read_as_of(id.decode(), last_edit)

    def tally(self, id: str) -> dict[str, int]:
        """Read its tally, whose labels are bots' ids.

        That of over about 100 bots comes in pieces, and may hold a part of a game that ends meanwhile.
        """
        return {key.decode(): int(count) for key, count in self._scan(keys.tournament_tally(id)).items()}

    def walkovers(self, id: str) -> dict[str, int]:
        """Read the results in its tally that were never played, because a bot had been withdrawn."""
        return {key.decode(): int(count) for key, count in self._scan(keys.walkovers(id)).items()}

    def deals(self, id: str) -> Deals:
        """Count how its deals have gone, if it is duplicate. Games with a withdrawn bot are left out."""
        return read_deals(self._scan(keys.deals(id)).items())

    def ladder_games_today(self) -> Counter[int]:
        return Counter(
            {int(bot): games for bot, games in self._database.numbers(keys.ladder_games(today())).items()}
        )

    def refund_ladder_games(self, tournament: StoredTournament, games: Counter[int]) -> None:
        """Give back to each bot's daily budget the games that a ladder's tournament will not play."""
        key = keys.ladder_games(int(tournament.created_at // DAY_S))

        def change(pipe: RedisClient) -> None:
            pipe.multi()
            for bot, count in games.items():
                pipe.hincrby(key, bot, -count).expire(key, DAY_S)

        self._database.transact(change)

    def add_waits(self, seconds: Mapping[tuple[str, int], float]) -> dict[tuple[str, int], float]:
        """Add to the times that tournaments have waited for bots, by tournament and bot. Give the sums."""

        def change(pipe: RedisClient) -> list[float]:
            pipe.multi()
            for (id, bot), more_s in seconds.items():
                pipe.hincrbyfloat(keys.tournament(id), f"waited:{bot}", more_s)
            return list(pipe.execute())

        return dict(zip(seconds, self._database.transact(change), strict=True)) if seconds else {}

    def withdraw(self, id: str, bot: int) -> None:
        self._database.run("withdraw", id, bot)

    def cancel(self, id: str) -> None:
        """Let no more of its games begin. This does nothing to one that has ended."""
        self._database.run("cancel", id)

    def close(self, id: str) -> None:
        """End it, if it has no game in play or to begin."""
        self._database.run("close", id)

    def _scan(self, key: str) -> dict[bytes, bytes]:
        pieces = self._database.scan_hash(key, _TALLY_KEYS_AT_ONCE)
        return {name: value for piece in pieces for name, value in piece.items()}

    def _read(self, id: str, last_edit: bytes | None) -> StoredTournament:
        tournament = read_tournament(self._database.redis, id)
        if tournament is None or tournament.is_deleted:
            raise NotFound(UNKNOWN_TOURNAMENT)
        return tournament


class NewTournament:
    """Stores and queues a tournament within a transaction. Make it before `multi()`, and `write` after."""

    def __init__(self, pipe: RedisClient, tournament: StoredTournament) -> None:
        self._pipe, self._tournament = pipe, tournament
        # A retry leaves a gap, which is harmless.
        self._place = pipe.hincrby(keys.LAST_NUMBERS, _list_for(tournament, None))

    def write(self) -> None:
        pipe, tournament, place = self._pipe, self._tournament, self._place
        id, everything = tournament.id, _list_for(tournament, None)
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
        pipe.zadd(everything, {id: place}).zadd(_list_for(tournament, "queued"), {id: place})
        for bot in () if tournament.is_private else tournament.entrants:
            pipe.zadd(keys.bot_tournaments(bot, tournament.ladder), {id: place})
        pipe.sadd(keys.account_tournaments(tournament.owner_id), id)
        pipe.setbit(keys.begun(id), tournament.games_total, 0)
        pipe.hset(keys.QUEUE, id, json.encode({"left": tournament.games_total, "playing": 0, "cursor": 0}))
        note_change(pipe, keys.QUEUE_CHANGES, id)


def put_cancellation(pipe: RedisClient, id: str) -> None:
    """Cancel a tournament as part of a transaction, after `multi()`."""
    run_in(pipe, "cancel", id)


def read_tournament(redis: RedisClient, id: str) -> StoredTournament | None:
    """Read any tournament's record as it is now, even that of one that is being deleted."""
    document = redis.hget(keys.tournament(id), "json") if id.isascii() and id.isalnum() else None
    return json.decode(document, type=StoredTournament) if document else None


def put_tournament(pipe: RedisClient, tournament: StoredTournament) -> None:
    """Replace a tournament's record, in a transaction that watches `keys.EDITS` and calls `note_edits`."""
    pipe.hset(keys.tournament(tournament.id), "json", json.encode(tournament))


def note_edits(pipe: RedisClient) -> None:
    """Have every process read tournaments anew, and draw its pages anew."""
    pipe.set(keys.EDITS, secrets.token_hex(8)).hincrby(keys.SERIALS, keys.BOTS_SERIAL, 1)


def _list_for(tournament: StoredTournament, status: Status | None) -> str:
    if tournament.is_private:
        return keys.private_list(status)
    return keys.tournament_list(tournament.ladder, status)
