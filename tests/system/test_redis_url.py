"""A mistake in ARENA_REDIS_URL stops each command with its cause, and never shows the password."""

from contextlib import closing

import pytest

from tests.redis_process import RedisProcess
from tests.system.manual import free_port


@pytest.fixture(scope="module")
def address():
    """Of a Redis whose users have the password hunter2."""
    port = free_port()
    user = ["--user", "arena", "on", ">hunter2", "~*", "&*", "+@all"]
    user += ["--user", "keys-only", "on", ">hunter2", "~*", "resetchannels", "+@all"]
    with closing(RedisProcess("--bind", "127.0.0.1", "--port", str(port), *user)):
        yield f"127.0.0.1:{port}"


@pytest.mark.parametrize(
    ("command", "url", "cause"),
    [
        ("arena-worker", "redis://arena:hunter2x@{}", "password"),
        ("arena up --port 0", "redis://arena:hunter2x@{}", "password"),
        ("arena up --port 0", "redis://keys-only:hunter2@{}", "channels"),
        ("arena api --port 0", "redis://arena:hunter2@{}/99", "database"),
        ("arena backup file", "redis://arena:hunter2@{}/99", "database"),
        ("arena house-bots --port 0", "rediss://arena:hunter2@{}", "TLS"),
        ("arena-worker", "redis://arena:hunter2/x@{}", "%2F"),
    ],
)
def test_a_command_stops_and_names_the_mistake(commands, address, command, url, cause):
    started = commands.run(*command.split(), ARENA_REDIS_URL=url.format(address))
    assert started.process.wait(30) == 1
    assert cause in started.output
    assert "hunter2" not in started.output
    assert "Traceback" not in started.output
