"""The clerk, against a real Redis."""

import pytest

from arena.core.model import ADMIN, Options
from arena.core.settings import Settings
from arena.service import tournaments
from arena.service.context import Arena
from arena.store import keys
from tests.waiting import wait_until
from workers.clerk import Clerk
from workers.dispatch import choose
from workers.game import Ended, Lease


@pytest.fixture
def arena(redis_url):
    arena = Arena(Settings(redis_url=redis_url))
    for name in ("rocky", "bandit"):
        arena.store.bots.create(ADMIN, name, {"url": "http://bot.invalid"}, None)
    tournaments.start(arena, ADMIN, Options())
    return arena


def test_a_crash_during_a_backup_counts_once(arena):
    clerk, redis = Clerk(arena, Lease()), arena.store.database.redis
    [pick] = clerk.step([], room=1)
    redis.set(keys.HELD, "a backup")
    for ended in ([Ended(pick, 1, 2, None, crashed=True)], [], []):
        assert clerk.step(ended, room=1) == []
    redis.delete(keys.HELD)
    assert [again.id for again in clerk.step([], room=1)] == [pick.id]


def test_a_claim_that_the_clerk_never_heard_of_is_handed_back(arena):
    clerk, boards = Clerk(arena, Lease()), arena.store.board
    [pick] = clerk.step([], room=1)
    heat, board = arena.store.database.redis.zrange(keys.LEASES, 0, 0)[0].decode(), boards.read()
    assert boards.claim(heat, board, choose(board, 1, boards.unbegun, heat, 10), [])
    wait_until(lambda: clerk.step([], room=0) == [] and boards.claimed_by(heat) == {pick.id}, seconds=20)
