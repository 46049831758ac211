"""An arena whose parts a test can start and break one by one, with bots that it controls."""

from contextlib import closing, contextmanager
from itertools import count

import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.arena_process import WITH_ONE_PROCESS, Commands, patched_worker
from tests.connected_crowd import ConnectedCrowd
from tests.crowd import SHORT_GAMES, Crowd
from tests.redis_process import RedisProcess
from tests.timings import shortened
from tests.waiting import wait_until

_serials = count(1)


class System:
    def __init__(self, redis, api, commands, crowd, settings=None):
        self.redis, self.api, self.crowd = redis, api, crowd
        self.admin = api.admin()
        self._commands, self._settings = commands, settings or _settings(redis)

    def worker(self, *command, **settings):
        """Starts one, and waits until it is there."""
        there = self.metrics()["arena_workers"]
        worker = self.start_worker(*command, **settings)
        wait_until(lambda: self.metrics()["arena_workers"] > there or worker.process.poll() is not None)
        assert worker.process.poll() is None, worker.output
        return worker

    def start_worker(self, *command, **settings):
        return self._commands.run(*command or ["arena-worker"], **self._settings | settings)

    def patched_worker(self, patch, **settings):
        """One that runs this Python first."""
        return self.worker(*patched_worker(patch), **settings)

    def hasty_worker(self, **constants):
        """One with these waits shortened, as tests/timings.py describes."""
        return self.patched_worker(shortened(**constants))

    def name(self):
        return f"n{next(_serials)}"

    def bots(self, how_many, owner=None, delay_s=0, **fields):
        """The names of new bots of the crowd."""
        names = [self.name() for _ in range(how_many)]
        for name in names:
            self.crowd[name].delay_s = delay_s
            (owner or self.admin).register(name, self.crowd.url(name), **fields)
        return names

    def start(self, bots, owner=None, **settings):
        """A tournament of short games."""
        return (owner or self.admin).start(bots=bots, **{"rules": SHORT_GAMES} | settings)

    def wait_for_games(self, id, games, seconds=60):
        wait_until(lambda: self.admin.played(id) >= games, seconds)

    def games(self, id):
        return self.admin.everything(f"/tournaments/{id}/games")

    def results(self, id):
        """All of a finished tournament that does not depend on time."""
        tournament = self.admin.finish(id)
        games = self.games(id)
        assert len(games) == tournament["games_played"] == tournament["games_total"]
        rows = [row | {"latency_ms": None} for row in self.admin.standings(id).values()]
        return rows, {game["id"].removeprefix(id): (game["players"], game["result"]) for game in games}

    def metrics(self):
        text = self.admin.http.get(f"{self.admin.url}/metrics", timeout=60).text
        return {
            ":".join([sample.name, *sample.labels.values()]): sample.value
            for family in text_string_to_metric_families(text)
            for sample in family.samples
        }


def _settings(redis):
    return {"ARENA_REDIS_URL": redis.url, "ARENA_ALLOWED_NETWORKS": "127.0.0.1/32"}


@contextmanager
def start_redis_and_api(folder, command=("arena",)):
    """Redis is as durable as `arena up` makes it."""
    redis = RedisProcess("--appendonly", "yes", "--appendfsync", "always")
    with closing(redis), Commands(folder) as commands:
        yield redis, commands.run(*command, "api", "--port", 0, **_settings(redis))


@pytest.fixture
def laptops():
    with ConnectedCrowd() as crowd:
        yield crowd


@contextmanager
def _new_system(folder, tmp_path_factory):
    with (
        start_redis_and_api(tmp_path_factory.mktemp("api"), WITH_ONE_PROCESS) as (redis, api),
        Crowd() as crowd,
        Commands(folder) as commands,
    ):
        yield System(redis, api, commands, crowd)


@pytest.fixture
def system(tmp_path, tmp_path_factory):
    """A new Redis and API are up, so no test meets another's leases or games. There is no worker or bot."""
    with _new_system(tmp_path, tmp_path_factory) as system:
        yield system


@pytest.fixture(scope="module")
def shared_system(tmp_path_factory):
    """One for all of a file's tests, if they break no part of it. It has a worker: `its_worker`."""
    with _new_system(tmp_path_factory.mktemp("worker"), tmp_path_factory) as system:
        system.its_worker = system.worker()
        yield system
