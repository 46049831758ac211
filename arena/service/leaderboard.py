"""Gives the leaderboard, and each bot's record, from the latest fit of the ratings."""

from dataclasses import dataclass
from threading import Lock
from weakref import WeakKeyDictionary

from arena.core.model import StoredBot, as_datetime
from arena.service.bots import require_version
from arena.service.context import Arena
from arena.service.standings import named_row
from arena.service.views import reply_from
from arena.store.ratings import RatedVersion
from engine.rules import TABLE_SIZES
from sdk.api_replies.bots import Rating, RatingChange, Version, VersionChange
from sdk.api_replies.tournaments import Leader
from sdk.stats.standings import Profile, Row, profile


@dataclass(frozen=True, eq=False)
class Leaderboard:
    """The ratings at one table size.

    The same object is handed out until the fit or a bot changes, so what is made from it can be cached.
    """

    rows: list[Leader]
    by_version: dict[tuple[int, int], Row]
    """The row of each bot's newest rated version, by the bot's id and that version."""
    by_name: dict[str, Leader]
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


def history(arena: Arena, bot: StoredBot) -> list[Version]:
    """List a bot's versions, the newest first."""
    fits = {size: arena.store.ratings.versions_of(bot.id, size) for size in TABLE_SIZES}
    return [
        Version(
            made.version,
            made.label,
            as_datetime(made.created_at),
            [_rating(rated, size) for size, fit in fits.items() if (rated := fit.get(made.version))],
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


def _rating(rated: RatedVersion, table_size: int) -> Rating:
    change = rated.change and reply_from(VersionChange, rated.change, summary=describe_change(rated.change))
    return reply_from(Rating, rated.row, table_size=table_size, change=change)


def _read_leaderboard(arena: Arena, table_size: int) -> Leaderboard:
    serials = arena.store.ratings.serials(table_size)
    fit = arena.store.ratings.newest_rows(table_size)
    directory = arena.store.bots.directory().bots
    rows = [
        named_row(Leader, row, directory[id], version, status=directory[id].status)
        for (id, version), row in fit.items()
        if not directory[id].has_left
    ]
    rows.sort(key=lambda row: (-row.rating_low, row.bot))
    for rank, row in enumerate(rows, start=1):
        row.rank = rank
    return Leaderboard(rows, fit, {row.bot: row for row in rows}, serials)
