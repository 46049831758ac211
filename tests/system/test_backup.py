"""`arena backup` and `arena restore`."""

import gzip
import io
import json
import os
import subprocess
from contextlib import closing
from copy import deepcopy
from pathlib import Path

import pytest

from arena.core.errors import CannotStart, Unavailable
from arena.core.settings import Settings
from arena.service import accounts
from arena.service.context import Arena
from arena.service.house import register_house_bots
from arena.store import keys
from arena.store.backup import back_up, restore
from arena.store.database import FORMAT, Database
from tests.arena_process import SCRIPTS, User
from tests.crowd import SHORT_GAMES, Crowd
from tests.redis_contents import contents
from tests.redis_process import RedisProcess
from tests.waiting import wait_until

FORMAT_1 = Path(__file__).with_name("format-1.backup")
"""Every release must open this. It is never made again: a new format gets a file of its own."""

FORMAT_1_REPLIES = Path(__file__).with_name("format-1.json.gz")
"""What the API said of that arena as it was backed up, and its accounts' keys."""


def read_whole(admin):
    """All that the API has to tell, by path."""
    replies = {}

    def get(path):
        replies[path] = admin.get(path)
        assert not replies[path].get("next")
        return replies[path].get("items")

    for path in ("/accounts", "/freeze", *(f"/leaderboard?table_size={size}" for size in (2, 3, 4))):
        get(path)
    for bot in get("/bots") + get("/bots?status=retired"):
        for part in ("versions", "faults", "games?result=win", "games?result=fault"):
            get(f"/bots/{bot['name']}/{part}")
    for tournament in get("/tournaments") + get("/tournaments?ladder=true"):
        tournament.pop("waiting")  # That is about the processes, not the data.
        get(f"/tournaments/{tournament['id']}/standings")
        for game in get(f"/tournaments/{tournament['id']}/games"):
            get(f"/games/{game['id']}/replay")
    return replies


def cut_to(known, reply):
    """The reply without the fields that have been added since `known` was written."""
    if isinstance(known, dict) and isinstance(reply, dict):
        return {name: cut_to(known[name], reply[name]) for name in known if name in reply}
    if isinstance(known, list) and isinstance(reply, list) and len(known) == len(reply):
        return list(map(cut_to, known, reply))
    return reply


def with_moved_ratings(known, replies):
    """`known`, with its standings' ratings as they are now. Format 1 measured them from another mean, which
    moves all of a tournament's ratings alike and changes their intervals."""
    known = deepcopy(known)
    for path in (path for path in known if path.endswith("/standings")):
        rows = list(zip(known[path]["items"], replies[path]["items"], strict=True))
        shifts = [new["rating"] - old["rating"] for old, new in rows if new["games"]] or [0]
        if max(shifts) - min(shifts) < 0.21:  # Each rating is rounded to 0.1.
            for old, new in rows:
                old |= {name: new[name] for name in ("rating", "rating_low", "rating_high")}
    return known


def run(commands, *arguments, status=0, **settings):
    command = commands.run("arena", *arguments, **settings)
    assert command.process.wait(120) == status, command.output
    assert "Traceback" not in command.output
    return command.output


def backup_of(database):
    back_up(database, file := io.BytesIO())
    return file


def edited(change):
    lines = gzip.decompress(FORMAT_1.read_bytes()).splitlines(keepends=True)
    return gzip.compress(b"".join(change(lines)))


def first_line(**fields):
    return lambda lines: [json.dumps(json.loads(lines[0]) | fields).encode() + b"\n", *lines[1:]]


def second_line(line):
    return lambda lines: [lines[0], line + b"\n", *lines[2:]]


@pytest.fixture
def arena(redis_url):
    """It has one account."""
    arena = Arena(Settings(redis_url=redis_url))
    arena.store.database.check()
    accounts.sign_up(arena, "resident", None, None)
    return arena


@pytest.fixture
def database(arena):
    return arena.store.database


def test_a_backup_of_format_1_opens_reads_whole_and_plays_on(commands):
    known = json.loads(gzip.decompress(FORMAT_1_REPLIES.read_bytes()))
    run(commands, "restore", FORMAT_1)
    admin = commands.run("arena", "api", "--port", 0, ARENA_ALLOWED_NETWORKS="127.0.0.1").admin()

    # Format 1 counted a withdrawn bot's unplayed game in its opponent's mean score: 26 points in 4 games.
    winner, withdrawn = known["replies"]["/tournaments/ctg5unm6t9/standings"]["items"]
    winner["mean_score"] = round(26 / 3, 2)
    # It rated that game too. These are the ratings of three wins to none, and not four.
    winner["rating"], withdrawn["rating"] = 1839.5, 1160.5
    replies = read_whole(admin)
    assert cut_to(known["replies"], replies) == with_moved_ratings(known["replies"], replies)
    for name, key in known["keys"].items():
        assert User(admin.url, key).get("/me")["name"] == name

    [unfinished] = admin.get("/tournaments", status="running")["items"]
    with Crowd() as crowd:
        for bot in admin.everything("/bots"):
            admin.call("PATCH", f"/bots/{bot['name']}", {"url": crowd.url("moved"), "keep_version": True})
        commands.run("arena-worker", ARENA_ALLOWED_NETWORKS="127.0.0.1")
        assert admin.finish(unfinished["id"])["status"] == "finished"
    games = admin.everything(f"/tournaments/{unfinished['id']}/games")
    assert len({game["id"] for game in games}) == len(games) == unfinished["games_total"]


def test_a_running_arena_goes_back_to_its_backup_and_plays_the_same_games_again(commands):
    arena, file = commands.up(), commands.folder / "arena.backup"
    admin = arena.admin()
    with Crowd() as crowd:
        for name in ("rocky", "bandit", "sleepy"):
            admin.register(name, crowd.url(name))
        admin.finish(admin.start(bots=["rocky", "bandit"], rounds=1))
        crowd.hold("sleepy")
        id = admin.start(rounds=1, rules=SHORT_GAMES, seed=1, timeout_ms=30_000, reserve_ms=60_000)
        wait_until(lambda: admin.played(id) == 2 and crowd["sleepy"].held)
        before = read_whole(admin)
        file.touch(mode=0o644)
        run(commands, "backup", file)
        assert file.stat().st_mode & 0o777 == 0o600

        crowd.let_go("sleepy")
        admin.finish(id)
        points = {bot: row["points"] for bot, row in admin.standings(id).items()}
        latecomer = admin.sign_up("latecomer")
        latecomer.register("late", crowd.url("late"))
        later = latecomer.start(bots=["late", "rocky"], rounds=1)
        admin.finish(later)
        crowd.hold("sleepy")

        assert "Pass --replace" in run(commands, "restore", file, status=1)
        run(commands, "restore", file, "--replace")
        assert read_whole(admin) == before
        latecomer.get("/me", expect=401)
        admin.get(f"/tournaments/{later}", expect=404)

        crowd.let_go("sleepy")
        assert admin.finish(id)["games_played"] == 6
    assert {bot: row["points"] for bot, row in admin.standings(id).items()} == points
    assert "Traceback" not in arena.output


def test_a_backup_goes_through_a_pipe_to_a_stopped_arena_and_back(commands, database):
    def piped(action, input=b""):
        command = [SCRIPTS / "arena", action, "-", "--data", commands.folder / "data"]
        return subprocess.check_output(command, input=input, env=os.environ | {"ARENA_REDIS_URL": ""})

    before = contents(database.redis)
    piped("restore", input=backup_of(database).getvalue())
    database.redis.flushall()
    restore(database, io.BytesIO(piped("backup")), may_replace=False)
    assert contents(database.redis) == before


def test_a_backup_that_fails_leaves_the_earlier_file_alone(commands):
    file = commands.folder / "backups/arena.backup"
    file.parent.mkdir()
    file.write_text("earlier")
    assert "There is no arena's data in" in run(commands, "backup", file, status=1)
    assert {path: path.read_text() for path in file.parent.iterdir()} == {file: "earlier"}


def test_keys_of_every_type_and_length_come_back_byte_for_byte(database):
    redis, values = database.redis, [b"\xff\x00", "žluťoučký\n".encode(), b"", *range(1000)]
    redis.rpush("arena:list", *values, *values)
    redis.rpush("arena:list-of-whole-pages", *range(512))
    redis.sadd("arena:set", *values)
    redis.hset("arena:hash", mapping={value: value for value in values})
    redis.zadd("arena:zset", {value: place / 3 for place, value in enumerate(values)} | {"last": "inf"})
    redis.setbit("arena:bitmap", 1_000_000, 1)
    redis.set("arena:expiring", 1, ex=1000)
    redis.mset({f"arena:many:{number}": number for number in range(300)})
    before, file = contents(redis), backup_of(database)

    redis.flushall()
    restore(database, file, may_replace=False)

    assert contents(redis) == before
    assert 0 < redis.ttl("arena:expiring") <= 1000


def test_only_the_arenas_own_keys_are_copied_or_replaced(database):
    database.redis.set("another-app", "its secret")
    file = backup_of(database)
    restore(database, file, may_replace=True)
    assert b"its secret" not in gzip.decompress(file.getvalue())
    assert database.redis.get("another-app") == b"its secret"


def test_house_bots_stay_where_they_are_served_now(arena, database):
    register_house_bots(arena, "http://then.invalid")
    file = backup_of(database)
    register_house_bots(arena, "http://now.invalid")
    restore(database, file, may_replace=True)
    assert arena.store.bots.directory().named("random").hosting.url == "http://now.invalid/random"


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: FORMAT_1.read_bytes()[:-4], "damaged: it is cut short"),
        (lambda: FORMAT_1.read_bytes()[:5000], "damaged: it is cut short"),
        (lambda: FORMAT_1.read_bytes()[:-8] + bytes(8), "damaged: its bytes have been changed"),
        (lambda: edited(lambda lines: lines[:-1]), "damaged: it is cut short"),
        (lambda: edited(lambda lines: lines[:3] + lines[4:]), "lines have been added or taken out"),
        (lambda: edited(lambda lines: lines + lines), "lines have been added or taken out"),
        (lambda: edited(second_line(b"[" * 10_000)), "line 2 can't be read"),
        (lambda: edited(second_line(b'{"type":"string","key":"other","value":""}')), "the key 'other'"),
        (lambda: edited(first_line(format=FORMAT + 1)), f"of format {FORMAT + 1}.*Upgrade"),
        (lambda: edited(first_line(backup="something else")), "not a file that `arena backup` wrote"),
        (lambda: gzip.decompress(FORMAT_1.read_bytes()), "still gzipped"),
        (lambda: b"", "not a file that `arena backup` wrote"),
    ],
)
def test_a_file_that_is_not_a_whole_backup_is_refused_and_changes_nothing(database, make, message):
    before = contents(database.redis)
    with pytest.raises(CannotStart, match=message):
        restore(database, io.BytesIO(make()), may_replace=True)
    assert contents(database.redis) == before


class Watched(io.BytesIO):
    """A file that calls `meanwhile` at each read or write while the arena is held."""

    def __init__(self, database, meanwhile, content=b""):
        super().__init__(content)
        self._redis, self._meanwhile = database.redis, meanwhile

    def read(self, size=-1):
        self._look()
        return super().read(min(size, 512))

    def write(self, data):
        self._look()
        return super().write(data)

    def _look(self):
        if self._redis.exists(keys.HELD):
            self._meanwhile()


def test_changes_and_other_backups_are_refused_during_a_backup_and_not_after(arena, database):
    refusals = []

    def meanwhile():
        with pytest.raises(CannotStart, match="Another backup or restore is running"):
            backup_of(database)
        with pytest.raises(Unavailable, match="being backed up") as refusal:
            accounts.sign_up(arena, "eager", None, None)
        refusals.append(refusal)

    back_up(database, Watched(database, meanwhile))
    assert refusals
    accounts.sign_up(arena, "eager", None, None)


def test_a_backup_that_lost_its_hold_fails(database):
    with pytest.raises(CannotStart, match="stalled"):
        back_up(database, Watched(database, lambda: database.redis.delete(keys.HELD)))


def test_a_restore_that_is_interrupted_halfway_changes_nothing(database):
    def interrupt():
        if database.redis.keys(f"{keys.DRAFTS}*"):
            raise KeyboardInterrupt

    before = contents(database.redis)
    with pytest.raises(KeyboardInterrupt):
        restore(database, Watched(database, interrupt, FORMAT_1.read_bytes()), may_replace=True)
    assert contents(database.redis) == before


def test_what_a_killed_restore_had_loaded_is_cleared_by_the_next_backup(database):
    before = contents(database.redis)
    database.redis.set(f"{keys.DRAFTS}killed:{keys.FREEZE}", "{}")
    backup_of(database)
    assert contents(database.redis) == before


@pytest.mark.process
def test_a_full_redis_can_be_backed_up_and_keeps_its_data_when_a_backup_does_not_fit():
    with closing(RedisProcess()) as server:
        database = Database(server.url)
        database.check()
        server.client.mset({f"arena:large:{number}": bytes(10_000) for number in range(300)})
        before, used = contents(server.client), server.client.info("memory")["used_memory"]
        server.client.config_set("maxmemory", 1)
        file = backup_of(database)

        server.client.config_set("maxmemory", used + 1_500_000)
        with pytest.raises(CannotStart, match=r"too little memory.*Nothing was changed"):
            restore(database, file, may_replace=True)
        assert contents(server.client) == before
