"""The tallies of rated games, and the latest fit to them."""

from typing import NamedTuple

from msgspec import json

from arena.store import keys
from arena.store.database import Database, RedisClient
from engine.rules import TABLE_SIZES
from sdk.stats.standings import Row, standings


class FitProgress(NamedTuple):
    """How far a table size's fit has got. Both are serials that rise as rated games are recorded."""

    rated: int
    fitted: int

    @property
    def is_stale(self) -> bool:
        return self.rated != self.fitted


class RatingStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    def progress(self) -> dict[int, FitProgress]:
        """Return how far the fit has got, by table size."""
        names = [f"{serial}:{table_size}" for table_size in TABLE_SIZES for serial in FitProgress._fields]
        serials = self._database.serials(*names)
        return dict(zip(TABLE_SIZES, map(FitProgress, serials[::2], serials[1::2]), strict=True))

    def refit(self, table_size: int) -> None:
        """Fit the ratings and store them, unless no rated game has ended since the last fit.

        The result is dropped if another fit or a restore lands meanwhile, so that it never replaces a newer.
        """
        before = self.progress()[table_size]
        if not before.is_stale:
            return
        rows = standings(self._database.numbers(keys.rated_tally(table_size)), table_size)

        def change(pipe: RedisClient) -> None:
            if int(pipe.hget(keys.SERIALS, f"fitted:{table_size}") or 0) == before.fitted:
                pipe.multi()
                pipe.set(keys.rated_rows(table_size), json.encode(rows))
                pipe.hset(keys.SERIALS, f"fitted:{table_size}", before.rated)

        self._database.transact(change, keys.rated_rows(table_size))

    def serials(self, table_size: int) -> tuple[int, ...]:
        """Return numbers that change whenever the fit or a bot does, for caches."""
        return self._database.serials(f"fitted:{table_size}", "roster")

    def rows(self, table_size: int) -> dict[tuple[int, int], Row]:
        """Return the latest fit by bot and version, for every version that has a rated game."""
        rows = json.decode(self._database.redis.get(keys.rated_rows(table_size)) or b"[]", type=list[Row])
        labelled = ((row.bot.partition("."), row) for row in rows)
        return {(int(bot), int(version)): row for (bot, _, version), row in labelled}
