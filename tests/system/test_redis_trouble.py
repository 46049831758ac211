"""Redis goes away, or fills up."""

from contextlib import contextmanager

import pytest

from tests.timings import SHORT_LEASES
from tests.waiting import wait_until


@contextmanager
def full(redis):
    redis.client.config_set("maxmemory", 1)
    try:
        yield
    finally:
        redis.client.config_set("maxmemory", 0)


def stored(redis):
    """A dump of a hash or a set won't do: reading one may change the order of its members."""
    client = redis.client
    readers = {b"hash": client.hgetall, b"set": client.smembers}
    keys = [key for key in client.keys("arena:*") if not key.startswith(b"arena:live:")]
    return {key: readers.get(client.type(key), client.dump)(key) for key in keys}


@pytest.mark.parametrize("until", ["is away", "lease lapsed"])
def test_a_tournament_finishes_whole_though_redis_is_killed(stage, until):
    worker = stage.hasty_worker(**SHORT_LEASES) if until == "lease lapsed" else stage.worker()
    user = stage.admin.sign_up(stage.name())
    bots = stage.bots(4, owner=user, delay_s=0.002)
    slow = stage.start(stage.bots(2, delay_s=0.4), rounds=1, rules={})
    id = stage.start(bots, owner=user, rounds=4, seed=7)
    stage.wait_for_games(id, 4)
    stage.redis.kill()
    try:
        assert "Redis" in user.get(f"/tournaments/{id}", expect=503)["detail"]
        user.post("/tournaments", expect=503, bots=bots)
        assert user.http.get(f"{user.url}/readyz").status_code == 503
        assert user.http.get(f"{user.url}/healthz").status_code == 200
        worker.wait_for(until)
    finally:
        for member in stage.crowd.members.values():
            member.delay_s = 0
        stage.redis.start()
    assert [bot["name"] for bot in user.get("/me")["bots"]] == bots
    assert stage.results(id) == stage.results(stage.start(bots, rounds=4, seed=7))
    assert not any(row["faults"] for row in stage.results(slow)[0])
    assert "Traceback" not in worker.output


def test_a_worker_stops_in_time_though_redis_hangs(stage):
    worker = stage.hasty_worker(**SHORT_LEASES)
    id = stage.start(stage.bots(2, delay_s=0.002), rounds=1000)
    stage.wait_for_games(id, 1)
    stage.redis.client.client_pause(11_000, all=False)
    worker.process.terminate()
    try:
        assert worker.process.wait(10) == 0
    finally:
        stage.redis.client.client_unpause()
    stage.worker()
    stage.admin.post(f"/tournaments/{id}/cancel")
    stage.admin.finish(id)


def test_a_full_redis_refuses_writes_clearly_and_whole(stage):
    user = stage.admin.sign_up(stage.name())
    bots = stage.bots(2, owner=user)
    before = stored(stage.redis)
    with full(stage.redis):
        for by in (user, stage.admin):
            refusals = [
                by.post("/accounts", expect=503, name="late"),
                by.post("/bots", expect=503, name="late", url=stage.crowd.url("late")),
                by.post(f"/bots/{bots[0]}/versions", expect=503),
                by.post("/tournaments", expect=503, bots=bots),
            ]
            assert all("is full" in refusal["detail"] for refusal in refusals)
        assert user.get(f"/bots/{bots[0]}")["version"] == 1
        user.get("/leaderboard")
    assert stored(stage.redis) == before


def test_a_tournament_waits_while_redis_is_full(stage):
    worker, bots = stage.hasty_worker(**SHORT_LEASES), stage.bots(4)
    stage.crowd.hold(bots[0])
    id = stage.start(bots, rounds=2, seed=7, timeout_ms=30_000)
    stage.wait_for_games(id, 2)
    with full(stage.redis):
        stage.crowd.let_go(bots[0])
        worker.wait_for("is full")
        wait_until(lambda: not stage.metrics()["arena_games_playing"])
        assert sum(row["games"] for row in stage.admin.standings(id).values()) == 2 * len(stage.games(id))
    assert stage.results(id) == stage.results(stage.start(bots, rounds=2, seed=7))


def test_readiness_and_a_waiting_tournament_say_that_redis_is_full(stage):
    def ready():
        return stage.admin.http.get(f"{stage.admin.url}/readyz")

    stage.worker()
    id = stage.start(stage.bots(4), rounds=1000)
    stage.wait_for_games(id, 4)
    assert ready().json() == {"status": "ok", "workers": 1}
    try:
        # The games themselves fill it, so it ends up only just full.
        stage.redis.client.config_set("maxmemory", int(stage.metrics()["arena_redis_memory_bytes"]) + 20_000)
        wait_until(lambda: "is full" in "".join(stage.admin.get(f"/tournaments/{id}")["waiting"]))
        wait_until(lambda: (reply := ready()).status_code == 503 and "is full" in reply.json()["detail"])
        assert stage.metrics()["arena_redis_max_memory_bytes"] > 0
    finally:
        stage.redis.client.config_set("maxmemory", 0)
    assert ready().status_code == 200
    stage.wait_for_games(id, stage.admin.played(id) + 1)
    stage.admin.post(f"/tournaments/{id}/cancel")
    stage.admin.finish(id)
