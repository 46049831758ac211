"""A real Redis for the tests."""

import shutil
import subprocess
import tempfile
from functools import cache

import pytest
import redis

from arena.local.redis_server import redis_server
from tests.waiting import wait_until

_server = cache(redis_server)


class RedisProcess:
    def __init__(self, *options):
        self.folder = tempfile.mkdtemp(prefix="redis-")  # Short, for the socket's sake.
        self.url = f"unix://{self.folder}/redis.sock"
        self.client = redis.Redis.from_url(self.url)
        self._options = options
        self.start()

    def start(self):
        where = ["--port", "0", "--unixsocket", f"{self.folder}/redis.sock", "--dir", self.folder]
        command = [_server(), *where, "--save", "", *self._options]
        self.process = subprocess.Popen(command, stdout=subprocess.DEVNULL, env={"LC_ALL": "C"})
        wait_until(self._answers, every=0.01)

    def kill(self):
        self.process.kill()
        self.process.wait()

    def close(self):
        self.kill()
        shutil.rmtree(self.folder)

    def _answers(self):
        try:
            return self.client.ping()
        except redis.ConnectionError:
            return False


@pytest.fixture(scope="session")
def shared_redis():
    server = RedisProcess()
    yield server
    server.close()


@pytest.fixture
def redis_url(shared_redis):
    """An empty Redis."""
    shared_redis.client.flushall()
    return shared_redis.url
