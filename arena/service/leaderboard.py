"""Gives the leaderboard, and each bot's record, from the latest fit of the ratings."""

from dataclasses import dataclass
from functools import lru_cache

from msgspec import Struct

from arena.core.model import StoredBot
from arena.service.bots import require_version
from arena.service.context import Arena
from arena.service.standings import named_row
from engine.rules import TABLE_SIZES
from sdk.stats.standings import Profile, Row, profile


class LeaderView(Row, kw_only=True):
    """A leaderboard's row: that of the bot's newest version with a rated game."""

    status: str


class VersionRatingView(Row, kw_only=True):
    table_size: int


class VersionView(Struct, frozen=True):
    version: int
    label: str | None
    created_at: float
    ratings: list[VersionRatingView]
    """One for each table size that it has played."""


@dataclass(frozen=True, eq=False)
class Leaderboard:
    """The ratings at one table size.

    The same object is handed out until the fit or a bot changes, so what is made from it can be cached.
    """

    rows: list[LeaderView]
    by_version: dict[tuple[int, int], Row]
    """Every rated version's row, by the bot's id and the version."""


def leaderboard(arena: Arena, table_size: int) -> Leaderboard:
    return _leaderboard(arena, table_size, arena.store.ratings.serials(table_size))


def history(arena: Arena, bot: StoredBot) -> list[VersionView]:
    """List a bot's versions, the newest first."""
    fits = {size: leaderboard(arena, size).by_version for size in TABLE_SIZES}
    return [
        VersionView(
            made.version,
            made.label,
            made.created_at,
            [
                named_row(VersionRatingView, row, bot, made.version, table_size=size)
                for size, fit in fits.items()
                if (row := fit.get((bot.id, made.version)))
            ],
        )
        for made in reversed(arena.store.bots.versions(bot.id))
    ]


def profile_of(arena: Arena, bot: StoredBot, version: int | None = None) -> Profile:
    """Sum up all the games, rated or not, of one version: the current one, unless another is named."""
    tally = arena.store.games.tally_of(bot.id, require_version(bot, version or bot.version))
    found, directory = profile(tally, str(bot.id)), arena.store.bots.directory().bots
    found.by_opponent = {directory[int(id)].name: record for id, record in found.by_opponent.items()}
    return found


@lru_cache(maxsize=8)
def _leaderboard(arena: Arena, table_size: int, serials: tuple[int, ...]) -> Leaderboard:
    fit = arena.store.ratings.rows(table_size)
    directory = arena.store.bots.directory().bots
    newest = dict(sorted(fit))
    rows = [
        named_row(LeaderView, fit[id, version], directory[id], version, status=directory[id].status)
        for id, version in newest.items()
        if not directory[id].has_left
    ]
    rows.sort(key=lambda row: (-row.rating_low, row.bot))
    for rank, row in enumerate(rows, start=1):
        row.rank = rank
    return Leaderboard(rows, fit)
