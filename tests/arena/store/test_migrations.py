"""Data that the first release wrote, in a live store and in its backup, opens whole."""

import io
import multiprocessing
import os
import re
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import count
from types import SimpleNamespace

import pytest
import redis

from arena.store import Store, keys, migrations
from arena.store.backup import restore
from arena.store.database import FORMAT
from tests.arena.api.client import open_arena, variables
from tests.arena_process import WITH_ONE_PROCESS, Commands
from tests.crowd import SHORT_GAMES, Crowd
from tests.redis_contents import contents
from tests.redis_process import RedisProcess
from tests.system.test_backup import cut_to, read_whole, with_moved_ratings
from tests.waiting import wait_until

READS = {b"CLIENT", b"HELLO", b"INFO", b"SCAN", b"TYPE", b"GET", b"LRANGE", b"ZCARD", b"ZRANGE", b"ZSCAN"}
READS |= {b"HEXISTS", b"HGET", b"HGETALL", b"HKEYS", b"HLEN", b"HSCAN", b"HVALS"}


@pytest.fixture(scope="module")
def old(released_code, tmp_path_factory):
    """An arena that the first release ran: its keys, its backup, and what its API said."""
    folder = tmp_path_factory.mktemp("format-1")
    with closing(RedisProcess()) as server, Crowd() as crowd, Commands(folder) as commands:
        settings = variables(server.url) | {"PYTHONPATH": str(released_code)}
        api = commands.run(*WITH_ONE_PROCESS, "api", "--port", 0, **settings)
        worker, admin = commands.run("python", "-m", "workers", **settings), api.admin()
        for name in ("rocky", "bandit", "gone", "lost"):
            admin.register(name, crowd.url(name))
        first = admin.finish(admin.start(bots=["rocky", "bandit"], rounds=2))["id"]
        admin.post("/bots/rocky/versions")
        second = admin.finish(admin.start(bots=["rocky", "bandit", "gone"], rounds=1))["id"]
        worker.stop()
        deserted = admin.start(bots=["bandit", "gone", "lost"], rounds=1, rules=SHORT_GAMES)
        for name in ("gone", "lost"):
            admin.call("DELETE", f"/bots/{name}")
        worker = commands.run("python", "-m", "workers", **settings)
        admin.finish(deserted)
        worker.stop()
        admin.start(bots=["rocky", "bandit"], rounds=1)
        backup = commands.run("python", "-m", "arena", "backup", folder / "backup", **settings)
        assert backup.process.wait(60) == 0
        assert server.client.get(keys.FORMAT) == b"1"
        stored = [key for key in server.client.scan_iter("arena:*") if not key.startswith(b"arena:live")]
        return SimpleNamespace(
            dumps={key: server.client.dump(key) for key in stored},
            backup=(folder / "backup").read_bytes(),
            replies=read_whole(admin),
            first=first,
            second=second,
            deserted=deserted,
        )


@pytest.fixture
def store(old, redis_url):
    """It holds the old arena, not yet migrated."""
    store = Store(redis_url)
    load(store, old)
    return store


def load(store, old):
    pipe = store.database.redis.pipeline().flushall()
    for key, dump in old.dumps.items():
        pipe.restore(key, 0, dump)
    pipe.execute()


def stored(store):
    everything = contents(store.database.redis)
    return {key: value for key, value in everything.items() if not key.startswith(b"arena:live")}


def test_all_that_was_right_is_told_as_before(old, store, redis_url):
    store.open()
    replies = read_whole(open_arena(redis_url).admin())
    known = with_moved_ratings(old.replies, replies)
    changed = {path for path in known if cut_to(known[path], replies[path]) != known[path]}
    assert changed == {f"/tournaments/{old.deserted}/standings"}


def test_versions_are_told_apart_and_bots_that_all_forfeited_drew_nothing(old, store, redis_url):
    store.open()
    visitor = open_arena(redis_url)
    for version, tournament in ((1, old.first), (2, old.second)):
        games = visitor.get("/bots/rocky/games", version=version)["items"]
        assert [game["tournament"] for game in games] == [tournament] * 4
        tally = store.games.tally_of(1, version)
        assert sum(games for name, games in tally.items() if name.startswith("1|seat|")) == 4
    assert [found["id"] for found in visitor.get("/tournaments", bot="gone")["items"]] == [
        old.deserted,
        old.second,
    ]
    rows = visitor.get(f"/tournaments/{old.deserted}/standings")["items"]
    assert [(row["bot"], row["wins"], row["draws"], row["points"]) for row in rows] == [
        ("bandit", 4, 0, 4),
        ("gone", 0, 0, 0),
        ("lost", 0, 0, 0),
    ]
    assert visitor.get("/bots/lost/games", result="draw")["items"] == []


def test_a_restored_backup_is_migrated_as_the_live_store_is(old, store):
    store.open()
    migrated = stored(store)
    store.database.redis.flushall()
    restore(store.database, io.BytesIO(old.backup), may_replace=False)
    assert store.database.stored_format() == FORMAT
    assert stored(store) == migrated


def open_until_killed(redis_url, writes):
    """A kill before a read leaves the same as one before the next write, so only those are tried."""
    numbers, send = count(), redis.connection.AbstractConnection.send_packed_command

    def send_or_die(connection, packed, **options):
        names = re.findall(rb"\*\d+\r\n\$\d+\r\n([A-Z]+)", b"".join(packed))
        if not READS.issuperset(names) and next(numbers) == writes:
            os.kill(os.getpid(), signal.SIGKILL)
        return send(connection, packed, **options)

    redis.connection.AbstractConnection.send_packed_command = send_or_die
    Store(redis_url).open()


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.parametrize("format", range(2, FORMAT + 1))
def test_a_kill_at_any_point_leaves_the_old_format_or_the_new_and_the_next_start_finishes(
    old, store, redis_url, format, monkeypatch
):
    def go_back_to_the_format_before():
        load(store, old)
        monkeypatch.setattr(migrations, "FORMAT", format - 1)
        store.open()
        monkeypatch.setattr(migrations, "FORMAT", format)

    go_back_to_the_format_before()
    before = stored(store)
    store.open()
    after, left_behind = stored(store), []
    go_back_to_the_format_before()
    for writes in count():  # Each attempt gets one write further, among whatever the others left.
        attempt = multiprocessing.get_context("fork").Process(
            target=open_until_killed, args=(redis_url, writes)
        )
        attempt.start()
        attempt.join()
        assert stored(store) in (before, after)
        if attempt.exitcode == 0:
            break
        left_behind += store.database.redis.keys(f"{keys.DRAFTS}*")
        store.database.redis.delete(keys.HELD)  # As it would lapse.
    assert left_behind
    assert stored(store) == after


def test_of_processes_that_start_together_only_one_migrates(store, redis_url, caplog):
    caplog.set_level("INFO")
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(lambda _: Store(redis_url).open(), range(4)))
    assert caplog.text.count("Upgrading") == FORMAT - 1
    assert store.database.stored_format() == FORMAT


def test_it_waits_for_the_older_workers_to_stop(store, caplog):
    store.database.redis.hset(keys.WORKERS, "older", '{"ends": 1e12, "lag_s": 0}')
    with ThreadPoolExecutor(1) as thread:
        opening = thread.submit(store.open)
        wait_until(lambda: "older workers" in caplog.text)
        format_meanwhile = store.database.stored_format()
        store.database.redis.delete(keys.WORKERS)
        opening.result()
    assert (format_meanwhile, store.database.stored_format()) == (1, FORMAT)
