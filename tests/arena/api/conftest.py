from contextlib import closing
from types import SimpleNamespace

import pytest

from tests.arena.api.client import open_arena, variables
from tests.arena_process import Commands
from tests.bad_bots import RawBot, answers
from tests.crowd import Crowd
from tests.redis_process import RedisProcess


@pytest.fixture
def bot():
    with RawBot(answers) as served:
        yield served


@pytest.fixture
def crowd():
    with Crowd() as served:
        yield served


@pytest.fixture
def settings():
    """A test chooses its own with `with_settings`."""
    return {}


@pytest.fixture
def visitor(redis_url, settings):
    return open_arena(redis_url, **settings)


@pytest.fixture
def worker(redis_url, settings, commands):
    return commands.run("arena-worker", **variables(redis_url, **settings))


@pytest.fixture
def admin(visitor):
    return visitor.admin()


@pytest.fixture
def ann(visitor):
    return visitor.sign_up("ann")


@pytest.fixture
def bob(visitor):
    return visitor.sign_up("bob")


@pytest.fixture
def pair(ann, bob, crowd):
    """Ann has the bot `rocky`, and Bob has `bandit`."""
    ann.register("rocky", crowd.url("rocky"))
    bob.register("bandit", crowd.url("bandit"))


def cheats_once_a_game(call):
    is_first = call.request["decision"]["number"] == 1
    call.reply(b'{"action": "cheat"}' if is_first else call.choice(b', "note": "Safety first."'))


@pytest.fixture(scope="module")
def played(tmp_path_factory):
    """An arena with two finished, rated tournaments: `pairs` at tables of two, and `trios` of three."""
    with (
        closing(RedisProcess()) as redis,
        Crowd() as crowd,
        RawBot(cheats_once_a_game) as cheat,
        Commands(tmp_path_factory.mktemp("results")) as commands,
    ):
        worker = commands.run("arena-worker", **variables(redis.url))
        visitor = open_arena(redis.url)
        ann = visitor.sign_up("ann")
        ann.register("rocky", crowd.url("rocky"))
        ann.register("Zoë", crowd.url("zoe"))
        ann.register("cheat", cheat.url)
        pairs, trios = (ann.play(table_size=size, rounds=3) for size in (2, 3))
        yield SimpleNamespace(visitor=visitor, ann=ann, worker=worker, pairs=pairs, trios=trios)
