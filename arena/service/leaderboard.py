"""Gives the leaderboard, and each bot's record, from the latest fit of the ratings."""

from dataclasses import dataclass
from threading import Lock
from weakref import WeakKeyDictionary

from msgspec import Struct
from msgspec.structs import asdict

from arena.core.model import StoredBot
from arena.service.bots import require_version
from arena.service.context import Arena
from arena.service.standings import named_row
from arena.store.ratings import RatedVersion, RatingChange
from engine.rules import TABLE_SIZES
from sdk.stats.standings import Profile, Row, profile


class LeaderView(Row, kw_only=True):
    """A leaderboard's row: that of the bot's newest version with a rated game."""

    status: str


class ChangeView(RatingChange):
    summary: str
    """What the figures mean, in a sentence or two."""


class VersionRatingView(Row, kw_only=True):
    table_size: int
    change: ChangeView | None
    """How far it is from the last version before it that has a rated game at this size of table."""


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
    """The row of each bot's newest rated version, by the bot's id and that version."""
    by_name: dict[str, LeaderView]
    serials: tuple[int, ...]


_latest: WeakKeyDictionary[Arena, dict[int, Leaderboard]] = WeakKeyDictionary()
_turn = Lock()


def leaderboard(arena: Arena, table_size: int) -> Leaderboard:
    serials, by_size = arena.store.ratings.serials(table_size), _latest.setdefault(arena, {})
    if table_size not in by_size or by_size[table_size].serials != serials:
        with _turn:
            if table_size not in by_size or by_size[table_size].serials != serials:
                by_size[table_size] = _read_leaderboard(arena, table_size)
    return by_size[table_size]


def history(arena: Arena, bot: StoredBot) -> list[VersionView]:
    """List a bot's versions, the newest first."""
    fits = {size: arena.store.ratings.versions_of(bot.id, size) for size in TABLE_SIZES}
    return [
        VersionView(
            made.version,
            made.label,
            made.created_at,
            [
                named_row(
                    VersionRatingView, rated.row, bot, made.version, table_size=size, change=_change(rated)
                )
                for size, fit in fits.items()
                if (rated := fit.get(made.version))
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


def describe_change(change: RatingChange) -> str:
    """Say whether a version is better than the one before, which is what its author wants to know."""
    before = f"version {change.since_version}"
    if change.isolated:
        return (
            f"It can't be compared with {before} yet, because no chain of rated games links the two. "
            f"Play it against a bot that {before} has played."
        )
    if change.low > 0 or change.high < 0:
        least, most = sorted((abs(change.low), abs(change.high)))
        return (
            f"It is {'stronger' if change.elo > 0 else 'weaker'} than {before}, by about "
            f"{abs(change.elo):.0f} rating points (95% interval: {least:.0f} to {most:.0f})."
        )
    return (
        f"The games so far can't tell it from {before}: it may be anything from {abs(change.low):.0f} rating "
        f"points weaker to {change.high:.0f} stronger (95% interval)."
    )


def _change(rated: RatedVersion) -> ChangeView | None:
    change = rated.change
    return ChangeView(**asdict(change), summary=describe_change(change)) if change else None


def _read_leaderboard(arena: Arena, table_size: int) -> Leaderboard:
    serials = arena.store.ratings.serials(table_size)
    fit = arena.store.ratings.newest_rows(table_size)
    directory = arena.store.bots.directory().bots
    rows = [
        named_row(LeaderView, row, directory[id], version, status=directory[id].status)
        for (id, version), row in fit.items()
        if not directory[id].has_left
    ]
    rows.sort(key=lambda row: (-row.rating_low, row.bot))
    for rank, row in enumerate(rows, start=1):
        row.rank = rank
    return Leaderboard(rows, fit, {row.bot: row for row in rows}, serials)
