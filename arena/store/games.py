"""Reads finished games, their notes and their faults."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from msgspec import msgpack

from arena.core.model import Page, game_id, split_game_id
from arena.store import keys
from arena.store.database import Database
from arena.store.packing import StoredGame, decode_game, decompress
from arena.store.recording import StoredFault


@dataclass(frozen=True)
class GameIndex:
    """A stored list of games, in the order in which they ended."""

    key: str
    tournament: str | None = None
    """A tournament's lists hold only the games' numbers."""

    @classmethod
    def of_tournament(cls, id: str, bot: int | None = None, result: str | None = None) -> Self:
        return cls(keys.tournament_index(id, bot, result), id)

    @classmethod
    def of_bot(cls, bot: int, version: int | None = None, result: str | None = None) -> Self:
        return cls(keys.bot_index(bot, version, result))


class GameStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    def get(self, ids: Sequence[str]) -> dict[str, StoredGame]:
        """Read those of the games that have been recorded and are public, in the same order."""
        if not ids:
            return {}
        tournaments = [split_game_id(id)[0] for id in ids]
        pipe = self._database.redis.pipeline(transaction=False)
        pipe.zmscore(keys.private_list(None), tournaments).smismember(keys.DELETED_TOURNAMENTS, tournaments)
        found = zip(ids, *pipe.execute(), strict=True)
        return self.get_any(
            [id for id, private_place, is_deleted in found if private_place is None and not is_deleted]
        )

    def get_any(self, ids: Sequence[str]) -> dict[str, StoredGame]:
        """Read games as `get` does, but private ones too."""
        pipe = self._database.redis.pipeline(transaction=False)
        for tournament, number in map(split_game_id, ids):
            pipe.hget(keys.games(tournament), number)
        return {id: decode_game(packed) for id, packed in zip(ids, pipe.execute(), strict=True) if packed}

    def all_of(self, tournament: str) -> list[StoredGame]:
        """Read every finished game of a tournament, in the order of their numbers."""
        packed = dict(self._database.redis.hscan_iter(keys.games(tournament), count=1000))
        return [decode_game(packed[number]) for number in sorted(packed, key=int)]

    def count(self, tournament: str) -> int:
        """Count a tournament's finished games."""
        return int(self._database.redis.llen(keys.tournament_index(tournament, None, None)))

    def ids(self, index: GameIndex, start: int, end: int) -> list[str]:
        """Read a slice of a list."""
        found = self._database.redis.lrange(index.key, start, end - 1) if end else []
        return [game_id(index.tournament, int(item)) if index.tournament else item.decode() for item in found]

    def every_id(self, index: GameIndex) -> list[str]:
        return self.ids(index, 0, self._database.redis.llen(index.key))

    def newest(self, index: GameIndex, limit: int, cursor: int | None) -> Page[str]:
        """Read a page, the newest first. The cursor counts from the oldest, so pages never shift."""
        end = self._database.redis.llen(index.key)
        end = end if cursor is None else min(cursor, end)
        start = max(0, end - limit)
        return Page(self.ids(index, start, end)[::-1], start or None)

    def notes(self, id: str, bots: Sequence[int]) -> dict[int, str]:
        """Read a game's notes that are still kept, by the move's place."""
        pipe = self._database.redis.pipeline(transaction=False)
        for bot in bots:
            pipe.hget(keys.bot_notes(bot), id)
        notes: dict[int, str] = {}
        for compressed in filter(None, pipe.execute()):
            notes |= msgpack.decode(decompress(compressed))
        return notes

    def faults(self, bot: int, private_tournament: str | None = None) -> list[StoredFault]:
        """Read a bot's faults that are still kept, the newest first."""
        stored = self._database.redis.lrange(keys.bot_faults(bot, private_tournament), 0, -1)
        return [msgpack.decode(decompress(compressed), type=StoredFault) for compressed in stored]

    def tally_of(self, bot: int, version: int) -> dict[str, int]:
        """Read the tally of all a version's games, rated or not. Its labels are bots' ids."""
        return self._database.numbers(keys.version_tally(bot, version))

    def metrics(self) -> dict[str, int]:
        return self._database.numbers(keys.METRICS)
