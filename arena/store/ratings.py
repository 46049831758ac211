"""The tallies of rated games, and the latest fit to them."""

from msgspec import json

from arena.store import keys
from arena.store.database import Database, RedisClient
from sdk.stats.standings import Row, standings


class RatingStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    def refit(self, table_size: int) -> None:
        """It does nothing if no rated game has ended since the last fit."""
        games, fitted = self._database.serials(f"rated:{table_size}", f"fitted:{table_size}")
        if games == fitted:
            return
        rows = standings(self._database.numbers(keys.rated_tally(table_size)), table_size)

        def change(pipe: RedisClient) -> None:
            pipe.multi()
            pipe.set(keys.rated_rows(table_size), json.encode(rows))
            pipe.hset(keys.SERIALS, f"fitted:{table_size}", games)

        self._database.transact(change)

    def serials(self, table_size: int) -> tuple[int, ...]:
        """They change whenever the fit or a bot does."""
        return self._database.serials(f"fitted:{table_size}", "roster")

    def rows(self, table_size: int) -> dict[tuple[int, int], Row]:
        """By bot and version, for every version that has a rated game."""
        rows = json.decode(self._database.redis.get(keys.rated_rows(table_size)) or b"[]", type=list[Row])
        labelled = ((row.bot.partition("."), row) for row in rows)
        return {(int(bot), int(version)): row for (bot, _, version), row in labelled}
