"""The tallies of rated games, and the latest fit to them.

A fit is a hash. The field `newest` has the row of each bot's newest rated version, which is all that a
leaderboard needs. A field named by a bot's id has all of that bot's versions.
"""

from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

from msgspec import Struct, json

from arena.store import keys
from arena.store.bots import BotStore
from arena.store.database import Database, RedisClient
from arena.store.recount import apply_corrections
from engine.rules import TABLE_SIZES
from sdk.api_replies.bots import RatingChange
from sdk.stats.standings import Row, standings

_NEWEST = "newest"
_KEYS_AT_ONCE = 4000


class RatedVersion(Struct):
    row: Row
    change: RatingChange | None = None
    """None for a bot's first rated version, and in a fit that was migrated from format 1."""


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
        names = [name for size in TABLE_SIZES for name in (keys.rated_serial(size), keys.fitted_serial(size))]
        serials = self._database.serials(*names)
        return dict(zip(TABLE_SIZES, map(FitProgress, serials[::2], serials[1::2]), strict=True))

    def refit(self, table_size: int) -> None:
        """Fit the ratings and store them, unless no rated game has ended since the last fit.

        The tally is scanned while games go on, so the fit may hold a part of a game that ends meanwhile. It
        is stored under the serial from before the scan, which leaves it stale, so the next fit mends that.
        The result is dropped if another fit or a restore lands meanwhile, so that it never replaces a newer.
        So it is if a recount changes the tally meanwhile.
        """
        corrections = apply_corrections(self._database)
        before = self.progress()[table_size]
        if not before.is_stale:
            return
        key = keys.rated_rows(table_size)
        left = {id for id, bot in BotStore(self._database).directory().bots.items() if bot.has_left}
        tally = self._database.scan_hash(keys.rated_tally(table_size), _KEYS_AT_ONCE)
        by_bot = _fit_versions(tally, table_size, left)
        fields = {_NEWEST: json.encode([versions[-1].row for versions in by_bot.values()])}
        fields |= {str(bot): json.encode(versions) for bot, versions in by_bot.items()}

        def change(pipe: RedisClient) -> None:
            names = keys.rated_serial(table_size), keys.fitted_serial(table_size), keys.CORRECTIONS_SERIAL
            rated, fitted, corrected = (int(serial or 0) for serial in pipe.hmget(keys.SERIALS, names))
            if corrected == corrections and fitted == before.fitted and rated >= before.rated:
                pipe.multi()
                pipe.unlink(key)
                pipe.hset(key, mapping=fields)
                pipe.hset(keys.SERIALS, keys.fitted_serial(table_size), before.rated)

        self._database.transact(change, key)

    def serials(self, table_size: int) -> tuple[int, ...]:
        """Return numbers that change whenever the fit or a bot does, for caches."""
        return self._database.serials(keys.fitted_serial(table_size), keys.BOTS_SERIAL)

    def newest_rows(self, table_size: int) -> dict[tuple[int, int], Row]:
        """Return the row of each bot's newest version that has a rated game, by bot and version."""
        stored = self._database.redis.hget(keys.rated_rows(table_size), _NEWEST)
        return {_bot_and_version(row.bot): row for row in json.decode(stored or b"[]", type=list[Row])}

    def versions_of(self, bot: int, table_size: int) -> dict[int, RatedVersion]:
        """Return each version of a bot that has a rated game, with its change from the one before."""
        stored = self._database.redis.hget(keys.rated_rows(table_size), str(bot))
        versions = json.decode(stored or b"[]", type=list[RatedVersion])
        return {_bot_and_version(version.row.bot)[1]: version for version in versions}


def _fit_versions(
    batches: Iterable[dict[bytes, bytes]], table_size: int, left: set[int]
) -> dict[int, list[RatedVersion]]:
    """Rate every version in a tally. Gives each bot's versions, the oldest first.

    `left` has the bots that have left the arena. Last term's class must not be this term's main field.
    """
    # Those who only read ratings need not wait for numpy.
    from sdk.stats.large_tally import read_large_tally
    from sdk.stats.ratings import fit_pairs

    versions, totals, pairs = read_large_tally(batches)
    labels = list(totals)
    # A label has no game if the scan caught only a part of its first.
    played = [place for place, own in enumerate(totals.values()) if own.placings]
    before = {new: old for old, new in pairwise(played) if versions[old][0] == versions[new][0]}
    retired = [place for place, (bot, _) in enumerate(versions) if bot in left]
    ratings, leads = fit_pairs(pairs, table_size, before, retired)
    rows = {
        row.bot: row for row in standings(totals, table_size, (), dict(zip(labels, ratings, strict=True)))
    }
    by_bot: dict[int, list[RatedVersion]] = {}
    for place in played:
        version = RatedVersion(rows[labels[place]])
        if place in before:
            elo, margin, isolated = leads[place]
            interval = round(elo - margin, 1), round(elo + margin, 1)
            version.change = RatingChange(versions[before[place]][1], round(elo, 1), *interval, isolated)
        by_bot.setdefault(versions[place][0], []).append(version)
    return by_bot


def _bot_and_version(label: str) -> tuple[int, int]:
    bot, _, version = label.partition(".")
    return int(bot), int(version)
