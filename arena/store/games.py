"""Reading finished games, their notes and their faults."""

from collections.abc import Sequence

from msgspec import msgpack

from arena.core.model import Page, game_id, split_game_id
from arena.store import keys
from arena.store.database import Database
from arena.store.packing import StoredGame, decompress
from arena.store.recording import StoredFault

_decode_game = msgpack.Decoder(StoredGame).decode


class GameStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    def get(self, ids: Sequence[str]) -> dict[str, StoredGame]:
        """Those of them that have been recorded, in the same order."""
        pipe = self._database.redis.pipeline(transaction=False)
        for tournament, number in map(split_game_id, ids):
            pipe.hget(keys.games(tournament), number)
        return {id: _decode_game(packed) for id, packed in zip(ids, pipe.execute(), strict=True) if packed}

    def count(self, tournament: str | None, bot: int | None, result: str | None = None) -> int:
        return int(self._database.redis.llen(keys.game_index(tournament, bot, result)))

    def ids(
        self, tournament: str | None, bot: int | None, result: str | None, start: int, end: int
    ) -> list[str]:
        """A slice of a tournament's or a bot's games, in the order in which they ended."""
        found = (
            self._database.redis.lrange(keys.game_index(tournament, bot, result), start, end - 1)
            if end
            else []
        )
        return [game_id(tournament, int(item)) if tournament else item.decode() for item in found]

    def newest(
        self, tournament: str | None, bot: int | None, result: str | None, limit: int, cursor: int | None
    ) -> Page[str]:
        """The cursor counts from the oldest, so games that end meanwhile don't shift the pages."""
        end = self.count(tournament, bot, result)
        end = end if cursor is None else min(cursor, end)
        start = max(0, end - limit)
        return Page(self.ids(tournament, bot, result, start, end)[::-1], start or None)

    def notes(self, id: str, bots: Sequence[int]) -> dict[int, str]:
        """Those still kept, by the move's place."""
        pipe = self._database.redis.pipeline(transaction=False)
        for bot in bots:
            pipe.hget(keys.bot_notes(bot), id)
        notes: dict[int, str] = {}
        for compressed in filter(None, pipe.execute()):
            notes |= msgpack.decode(decompress(compressed))
        return notes

    def faults(self, bot: int) -> list[StoredFault]:
        """The newest first."""
        stored = self._database.redis.lrange(keys.bot_faults(bot), 0, -1)
        return [msgpack.decode(decompress(compressed), type=StoredFault) for compressed in stored]

    def tally_of(self, bot: int) -> dict[str, int]:
        """All its games, rated or not. The labels are bots' ids."""
        return self._database.numbers(keys.bot_tally(bot))

    def metrics(self) -> dict[str, int]:
        return self._database.numbers(keys.METRICS)
