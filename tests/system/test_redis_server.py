"""Choosing a Redis server that can read the data folder."""

import os

import pytest

from arena.core.errors import CannotStart
from arena.local import redis_server as finder
from arena.local.redis_server import redis_server
from tests.arena_process import User

SERVERS = ["Redis 5.0", "Redis 6.2", "Redis 7.0", "Valkey 9.1", "Redis 8.8"]

# How real servers begin their snapshots.
REDIS_7_0 = b"REDIS0010\xfa\tredis-ver\x067.0.15"
REDIS_7_2 = b"REDIS0011\xfa\tredis-ver\x057.2.5"
REDIS_8_8 = b"REDIS0014\xfa\tredis-ver\x058.8.0"
VALKEY_9_1 = b"VALKEY080\xfa\nvalkey-ver\x059.1.0"


def stand_in(folder, release, name="redis-server"):
    """A program that gives its version as that server does."""
    kind, version = release.split()
    server = folder / release / name
    server.parent.mkdir()
    server.write_text(f"#!/bin/sh\necho '{kind} server v={version}.0 sha=00000000:0'\n")
    server.chmod(0o755)
    return server


def written(folder, snapshot):
    (folder / "appendonlydir").mkdir()
    (folder / "appendonlydir/appendonly.aof.manifest").touch()
    (folder / "appendonlydir/appendonly.aof.1.base.rdb").write_bytes(snapshot)
    return folder


@pytest.mark.process
@pytest.mark.parametrize(
    ("snapshot", "chosen"),
    [
        (None, "Redis 6.2"),
        (REDIS_7_0, "Redis 7.0"),
        (REDIS_7_2, "Valkey 9.1"),
        (VALKEY_9_1, "Valkey 9.1"),
        (REDIS_8_8, "Redis 8.8"),
    ],
)
def test_the_first_server_on_path_that_can_read_the_folder_is_used(tmp_path, monkeypatch, snapshot, chosen):
    monkeypatch.setenv("PATH", os.pathsep.join(str(stand_in(tmp_path, each).parent) for each in SERVERS))
    assert redis_server(written(tmp_path, snapshot) if snapshot else tmp_path).parent.name == chosen


@pytest.mark.process
def test_valkey_is_found_by_its_own_name(tmp_path, monkeypatch):
    server = stand_in(tmp_path, "Valkey 9.1", "valkey-server")
    monkeypatch.setenv("PATH", str(server.parent))
    assert redis_server() == server


@pytest.mark.process
@pytest.mark.parametrize(("snapshot", "needed"), [(VALKEY_9_1, "Valkey 9.1"), (REDIS_8_8, "Redis 8.8")])
def test_a_folder_that_no_server_here_can_read_says_which_can(tmp_path, monkeypatch, snapshot, needed):
    server = stand_in(tmp_path, "Redis 8.0")
    monkeypatch.setenv("PATH", str(server.parent))
    monkeypatch.setattr(finder, "_fetched", lambda _: server)
    with pytest.raises(CannotStart, match=f"needs {needed} or later"):
        redis_server(written(tmp_path, snapshot))


def test_a_folder_in_which_redis_6_2_has_begun_a_second_arena_is_refused(tmp_path):
    (written(tmp_path, REDIS_8_8) / "appendonly.aof").write_bytes(b"*1\r\n$4\r\nPING\r\n")
    with pytest.raises(CannotStart, match="two arenas' data"):
        redis_server(tmp_path)


def test_an_arena_keeps_its_data_when_another_server_comes_first_on_path(commands):
    first = commands.up(workers=0)
    key = first.admin().sign_up("early").key
    first.stop()
    if not (commands.folder / "data/redis/appendonlydir").exists():
        pytest.skip("This machine's own server is Redis 6.2.")
    path = f"{stand_in(commands.folder, 'Redis 6.2').parent}{os.pathsep}{os.environ['PATH']}"
    assert User(commands.up(workers=0, PATH=path).admin().url, key).get("/me")["name"] == "early"
