"""The life of `arena up`: starting, restarting its parts, stopping, and starting again."""

import json
import shutil
import signal
import socket
import subprocess
import sys
from contextlib import suppress
from urllib.parse import urlsplit

import pytest
import requests
from click.testing import CliRunner

from arena.cli.commands import main
from arena.local.folder import DataFolder
from arena.local.supervisor import end_leftovers
from arena.store import Store, keys
from arena.store.database import FORMAT
from tests.arena_process import User, still_running
from tests.crowd import SHORT_GAMES, Crowd
from tests.timings import SHORT_HEARTBEATS, SHORT_LEASES
from tests.waiting import wait_until


def is_ready(url):
    with suppress(requests.ConnectionError):
        return User(url).http.get(f"{url}/readyz", timeout=60).ok


def ports_of(process):
    return {connection.laddr.port for connection in process.net_connections("tcp")}


def refusal(command):
    assert command.process.wait(60) == 1, command.output
    assert "Traceback" not in command.output
    return command.output


def test_each_part_is_restarted_when_it_dies_and_none_outlasts_a_stop(commands):
    arena = commands.up("--house-bots")
    admin = arena.admin()
    parts, family = arena.process.children(), set(arena.process.children(recursive=True))
    assert len(parts) == 4  # Redis, the API, the house bots and a worker.

    for part in parts:
        part.kill()
    wait_until(lambda: len(set(arena.process.children()) - family) == 4)
    wait_until(lambda: is_ready(admin.url))
    admin = User(admin.url, admin.key)
    wait_until(lambda: admin.post("/bots/random/check")["ok"])
    id = admin.start(bots=["random", "cautious"], rounds=1, rules=SHORT_GAMES)
    assert admin.finish(id)["games_played"] == 2
    assert [row["faults"] for row in admin.standings(id).values()] == [0, 0]

    family.update(arena.process.children(recursive=True))
    arena.process.terminate()
    assert arena.process.wait(60) == 0
    assert not still_running(family)
    assert "Traceback" not in arena.output


def test_an_arena_starts_again_with_its_data_after_kill_9_and_after_ctrl_c(commands):
    key_file = commands.folder / "data/admin.key"
    first = commands.up(constants=SHORT_LEASES | SHORT_HEARTBEATS, ARENA_ADMIN_KEY="")
    url = first.admin().url
    admin_key = key_file.read_text().strip()
    assert key_file.stat().st_mode & 0o777 == 0o600

    with Crowd() as crowd:
        owner = User(url).sign_up("owner")
        for name in ("rocky", "bandit"):
            owner.register(name, crowd.url(name))
        crowd.hold("rocky")
        id = owner.start(rounds=1, rules=SHORT_GAMES, timeout_ms=30_000)
        wait_until(lambda: crowd["rocky"].held)

        # A frozen part can't act on the signal that its parent's death sends it.
        family = first.process.children(recursive=True)
        [api] = [part for part in first.process.children() if urlsplit(url).port in ports_of(part)]
        api.suspend()
        first.process.kill()
        second = commands.up("--port", urlsplit(url).port, ARENA_ADMIN_KEY="")
        assert second.admin().url == url
        assert not still_running(family)

        crowd.let_go("rocky")
        assert User(url, owner.key).finish(id)["games_played"] == 2
    standings = User(url).standings(id)
    assert [row["faults"] for row in standings.values()] == [0, 0]

    family = second.process.children(recursive=True)
    second.process.send_signal(signal.SIGINT)
    assert second.process.wait(60) == 0
    assert not still_running(family)

    url = commands.up(workers=0, ARENA_ADMIN_KEY="").admin().url
    assert User(url).standings(id) == standings
    assert User(url, owner.key).get("/me")["name"] == "owner"
    assert User(url, admin_key).get("/me")["admin"]


@pytest.mark.process
def test_a_port_is_free_once_leftovers_are_ended_though_a_parts_child_outlived_it(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        address = listener.getsockname()
        command = [sys.executable, "-c", "import os, time; os.fork() or time.sleep(1)"]
        part = subprocess.Popen(command, pass_fds=[listener.fileno()], start_new_session=True)
    part.wait()
    (tmp_path / "processes-1.json").write_text(json.dumps([(part.pid, None)] * 2))

    end_leftovers(tmp_path)

    socket.create_server(address).close()
    assert not list(tmp_path.iterdir())


def test_an_old_store_is_migrated_at_start_once_the_old_workers_have_gone(commands, redis_url):
    store = Store(redis_url)
    store.database.redis.set(keys.FORMAT, 1)
    store.database.redis.hset(keys.WORKERS, "old", json.dumps({"ends": 1e10, "lag_s": 0}))
    arena = commands.up(workers=0, ARENA_REDIS_URL=redis_url)
    worker = commands.run("arena-worker", ARENA_REDIS_URL=redis_url)
    for command in (arena, worker):
        command.wait_for("Waiting for the older workers to stop")
    arena.process.send_signal(signal.SIGINT)
    assert arena.process.wait(60) == 0
    assert store.database.stored_format() == 1
    store.workers.leave("old")
    wait_until(store.workers.alive)
    assert store.database.stored_format() == FORMAT


def test_a_port_in_use_is_named(commands):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"Port {port} is in use" in refusal(commands.up("--port", port))


def test_an_arena_on_loopback_turns_away_a_proxy_and_a_second_arena_on_its_folder(commands):
    admin = commands.up(workers=0).admin()
    forwarded = admin.call("GET", "/bots", expect=403, headers={"X-Forwarded-For": "127.0.0.2"})
    assert "ARENA_PUBLIC_URL" in forwarded["detail"]
    assert f"The data folder {commands.folder / 'data'} is in use" in refusal(commands.up())
    assert admin.sign_up("still-here").get("/me")["name"] == "still-here"


def test_a_redis_that_cannot_read_its_data_is_reported_with_its_log(commands):
    folder = commands.folder / "data/redis"
    folder.mkdir(parents=True)
    (folder / "appendonly.aof").write_text("not what Redis writes\n")
    assert f"Redis keeps failing. See {folder / 'redis.log'}" in refusal(commands.up())


def test_a_redis_url_that_does_not_answer_is_named(commands):
    missing = commands.up(ARENA_REDIS_URL=f"unix://{commands.folder}/none")
    assert "The Redis at ARENA_REDIS_URL can't be used" in refusal(missing)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"ARENA_WORKER_GAMES": "many"}, "ARENA_WORKER_GAMES can't be used: it must be a whole number"),
        ({"ARENA_DATA": f"{__file__}/data"}, "can't be used: Not a directory. Choose one with --data."),
    ],
)
def test_a_bad_setting_is_told_in_a_line(settings, message):
    result = CliRunner().invoke(main, ["up", "--port", "0"], env=settings, catch_exceptions=False)
    assert result.exit_code == 1
    assert message in result.output


@pytest.mark.parametrize("name", ["deep/" * 30, "données 100%"])
def test_redis_has_a_private_socket_that_fits_whatever_the_folder_is_called(tmp_path, name):
    folder = DataFolder(tmp_path / name)
    path = folder.redis_socket()
    folder.unlock()
    with socket.socket(socket.AF_UNIX) as server:
        server.bind(str(path))
    mode = path.parent.stat().st_mode
    shutil.rmtree(path.parent)
    assert mode & 0o777 == 0o700
