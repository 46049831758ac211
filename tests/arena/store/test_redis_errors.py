"""Trouble with Redis, a wrong URL and a bug of ours are each told as what they are."""

import logging
import socket
from contextlib import closing

import pytest
import redis

from arena.core.errors import CannotStart
from arena.store import keys
from arena.store.database import Database
from arena.store.redis_errors import REDIS_ERRORS, explain
from tests.arena.api.client import open_arena
from tests.redis_process import RedisProcess
from tests.system.manual import free_port


@pytest.fixture(scope="module")
def guarded_port():
    """A Redis whose password is `right`."""
    port = free_port()
    with closing(RedisProcess("--port", str(port), "--bind", "127.0.0.1")) as server:
        server.client.config_set("requirepass", "right")
        yield port


@pytest.mark.process
@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("redis://:wrong@127.0.0.1:{}", "refuses the password"),
        ("redis://127.0.0.1:{}", "needs a password"),
        ("redis://:right@127.0.0.1:{}/99", "no database 99"),
        ("rediss://:right@127.0.0.1:{}", "doesn't speak TLS"),
    ],
)
def test_a_url_that_does_not_fit_the_server_is_refused_with_the_cause(guarded_port, url, cause):
    with pytest.raises(CannotStart, match=cause) as refusal:
        Database(url.format(guarded_port), timeout_s=1).check()
    assert "wrong" not in str(refusal.value)


@pytest.mark.parametrize("scheme", ["redis", "rediss"])
def test_a_redis_that_is_not_there_yet_is_only_away(scheme):
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        with pytest.raises(REDIS_ERRORS) as trouble:
            Database(f"{scheme}://127.0.0.1:{reserved.getsockname()[1]}").check()
    assert "is away" in explain(trouble.value)


def test_an_error_in_a_script_or_a_command_is_not_taken_for_trouble(redis_url):
    database = Database(redis_url)
    database.redis.set(keys.QUEUE, "not a hash")
    for call in (lambda: database.run("snapshot"), lambda: database.numbers(keys.QUEUE)):
        with pytest.raises(redis.ResponseError, match="WRONGTYPE") as bug:
            call()
        assert not isinstance(bug.value, REDIS_ERRORS)


def test_the_api_logs_an_error_in_a_script_as_our_bug(redis_url, caplog):
    visitor = open_arena(redis_url)
    visitor.arena.store.database.redis.set(keys.QUEUE, "not a hash")
    response = visitor.http.get("/metrics")
    assert (response.status_code, "own code failed" in response.json["detail"]) == (500, True)
    assert [record.levelno for record in caplog.records] == [logging.ERROR]
    assert "lua/snapshot.lua" in caplog.text


@pytest.mark.process
def test_a_full_redis_is_told_as_full_from_a_script_too():
    with closing(RedisProcess()) as server:
        server.client.config_set("maxmemory", 1)
        with pytest.raises(REDIS_ERRORS) as trouble:
            Database(server.url).run("health", 1, 1, 0)
    assert "is full" in explain(trouble.value)
