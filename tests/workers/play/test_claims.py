"""GameClaims, against a real Redis."""

import pytest

from arena.core.model import ADMIN, AtUrl, TournamentOptions
from arena.core.settings import Settings
from arena.service import tournaments
from arena.service.context import Arena
from arena.store import keys
from tests.waiting import wait_until
from workers.play.claims import GameClaims
from workers.play.dispatch import choose
from workers.play.game import EndedGame, Lease


@pytest.fixture
def arena(redis_url):
    arena = Arena(Settings(redis_url=redis_url))
    for name in ("rocky", "bandit"):
        arena.store.bots.create(ADMIN, name, {"hosting": AtUrl("http://bot.invalid")}, None)
    tournaments.start(arena, ADMIN, TournamentOptions())
    return arena


def test_a_crash_during_a_backup_counts_once(arena):
    claims, redis = GameClaims(arena, Lease()), arena.store.database.redis
    [chosen] = claims.step([], room=1)
    redis.set(keys.HELD, "a backup")
    for ended in ([EndedGame(chosen, 1, 2, None, crashed=True)], [], []):
        assert claims.step(ended, room=1) == []
    redis.delete(keys.HELD)
    assert [again.id for again in claims.step([], room=1)] == [chosen.id]


def test_a_claim_whose_reply_was_lost_is_handed_back(arena):
    claims, queue = GameClaims(arena, Lease()), arena.store.queue
    [chosen] = claims.step([], room=1)
    heat, snapshot = arena.store.database.redis.zrange(keys.LEASES, 0, 0)[0].decode(), queue.read()
    assert queue.claim(heat, snapshot, choose(snapshot, 1, queue.unbegun, heat, 10), [])
    wait_until(lambda: claims.step([], room=0) == [] and queue.claimed_by(heat) == {chosen.id}, seconds=20)
