"""The leaderboard, and each bot's record, from the latest fit."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from arena.core.model import StoredBot
from arena.service.context import Arena
from arena.service.standings import row_of
from engine.rules import TABLE_SIZES
from sdk.stats.standings import Profile, Row, profile


@dataclass(frozen=True, eq=False)
class Leaderboard:
    """The same object is handed out until the fit or a bot changes, so what is made from it can be cached."""

    rows: list[dict[str, Any]]
    by_version: dict[tuple[int, int], Row]


def leaderboard(arena: Arena, table_size: int) -> Leaderboard:
    return _leaderboard(arena, table_size, arena.store.ratings.serials(table_size))


def history(arena: Arena, bot: StoredBot) -> list[dict[str, Any]]:
    """Its versions, the newest first, each with a rating for every table size that it has played."""
    fits = {size: leaderboard(arena, size).by_version for size in TABLE_SIZES}
    return [
        {
            "version": made.version,
            "label": made.label,
            "created_at": made.created_at,
            "ratings": [
                row_of(row, bot, made.version) | {"table_size": size}
                for size, fit in fits.items()
                if (row := fit.get((bot.id, made.version)))
            ],
        }
        for made in reversed(arena.store.bots.versions(bot.id))
    ]


def profile_of(arena: Arena, bot: StoredBot) -> Profile:
    """Over all its games, rated or not, and all its versions."""
    found = profile(arena.store.games.tally_of(bot.id), str(bot.id))
    directory = arena.store.bots.directory().bots
    found.by_opponent = {directory[int(id)].name: record for id, record in found.by_opponent.items()}
    return found


@lru_cache(maxsize=8)
def _leaderboard(arena: Arena, table_size: int, serials: tuple[int, ...]) -> Leaderboard:
    fit = arena.store.ratings.rows(table_size)
    directory = arena.store.bots.directory().bots
    newest = dict(sorted(fit))
    rows: list[dict[str, Any]] = [
        row_of(fit[id, version], directory[id], version) | {"status": directory[id].status}
        for id, version in newest.items()
        if not directory[id].has_left
    ]
    rows.sort(key=lambda row: (-row["rating_low"], row["bot"]))
    return Leaderboard([row | {"rank": rank} for rank, row in enumerate(rows, start=1)], fit)
