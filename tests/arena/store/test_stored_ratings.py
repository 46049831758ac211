"""Refitting the ratings from a tally in a real Redis, and reading the fit."""

from collections import Counter

import pytest
from msgspec import json

from arena.core.model import ADMIN, AtUrl
from arena.store import Store, keys, ratings
from sdk.referee.game import GameResult
from sdk.stats.standings import standings
from sdk.stats.tally import count_game


@pytest.fixture
def store(redis_url):
    return Store(redis_url)


def record(store, *results):
    """Add to the rated tally: each result is a winner, a loser and how many such games there were."""
    pipe, tally = store.database.redis.pipeline(), Counter()
    for winner, loser, games in results:
        for key, count in count_game([winner, loser], [], GameResult((9, 1), (1, 2))).items():
            tally[key] += count * games
            pipe.hincrby(keys.rated_tally(2), key, count * games)
        pipe.hincrby(keys.SERIALS, "rated:2", games)
    pipe.execute()
    return tally


def test_the_stored_rows_are_the_standings_of_the_tally(store):
    tally = record(store, ("1.1", "2.1", 30), ("2.1", "1.1", 10), ("10.1", "2.1", 5), ("1.1", "10.1", 7))
    store.ratings.refit(2)
    assert {row.bot: row for row in store.ratings.newest_rows(2).values()} == {
        r.bot: r for r in standings(tally, 2)
    }
    assert store.ratings.newest_rows(3) == store.ratings.versions_of(1, 3) == {}


def test_each_version_is_compared_with_the_last_one_that_has_rated_games(store):
    record(store, ("1.2", "2.1", 200), ("2.1", "1.2", 200), ("1.10", "2.1", 300), ("2.1", "1.10", 100))
    store.ratings.refit(2)
    versions = store.ratings.versions_of(1, 2)
    assert list(versions) == [2, 10] and versions[2].change is None
    change = versions[10].change
    assert (change.since_version, change.isolated) == (2, False)
    assert (change.low, change.elo, change.high) == pytest.approx((190.8 - 52, 190.8, 190.8 + 52), abs=0.3)
    assert store.ratings.newest_rows(2).keys() == {(1, 10), (2, 1)}


def test_bots_that_have_left_are_not_the_main_field(store):
    for name in "abc":
        store.bots.create(ADMIN, name, {"hosting": AtUrl("http://bot.invalid"), "retired": True}, None)
    record(store, ("1.1", "2.1", 50), ("2.1", "3.1", 50), ("4.1", "5.1", 5))
    store.ratings.refit(2)
    assert {bot for (bot, _), row in store.ratings.newest_rows(2).items() if row.isolated} == {1, 2, 3}


def test_a_fit_of_format_1_that_format_2_kept_is_migrated(store):
    rows = standings(record(store, ("1.1", "2.1", 3), ("1.2", "2.1", 2)), 2)
    store.database.redis.mset({keys.rated_rows(2): json.encode(rows), keys.FORMAT: 2})
    store.open()
    assert store.database.redis.type(keys.rated_rows(2)) == b"hash"
    assert store.ratings.newest_rows(2)[1, 2] == next(row for row in rows if row.bot == "1.2")
    for has_change in False, True:
        assert list(store.ratings.versions_of(1, 2)) == [1, 2]
        assert store.ratings.newest_rows(2).keys() == {(1, 2), (2, 1)}
        assert bool(store.ratings.versions_of(1, 2)[2].change) == has_change
        store.ratings.refit(2)


def test_games_that_end_during_a_scan_leave_the_fit_stale_until_the_next(store, monkeypatch):
    tally = record(store, *((f"{bot}.1", f"{bot + 1}.1", 2) for bot in range(1, 300)))
    redis, scan, newcomers = store.database.redis, store.database.redis.hscan, list(range(1000, 1030))

    def scan_as_games_end(*arguments, **options):
        if newcomers:
            tally.update(record(store, (f"{newcomers.pop()}.1", "1.1", 1)))
        return scan(*arguments, **options)

    monkeypatch.setattr(ratings, "_KEYS_AT_ONCE", 20)
    monkeypatch.setattr(redis, "hscan", scan_as_games_end)
    store.ratings.refit(2)
    assert not newcomers and store.ratings.progress()[2].is_stale
    assert all(row.games for row in store.ratings.newest_rows(2).values())
    store.ratings.refit(2)
    assert not store.ratings.progress()[2].is_stale
    expected = {row.bot: (row.games, pytest.approx(row.rating, abs=0.11)) for row in standings(tally, 2)}
    assert {row.bot: (row.games, row.rating) for row in store.ratings.newest_rows(2).values()} == expected
