"""Redis goes away, or fills up."""

from contextlib import contextmanager

import pytest

from tests.timings import SHORT_LEASES, shortened
from tests.waiting import wait_until
from workers.worker import STOP_WITHIN_S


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
def test_a_tournament_finishes_whole_though_redis_is_killed(system, until):
    worker = system.hasty_worker(**SHORT_LEASES) if until == "lease lapsed" else system.worker()
    user = system.admin.sign_up(system.name())
    bots = system.bots(4, owner=user)
    system.crowd.hold(bots[0])
    slow = system.start(system.bots(2, delay_s=0.4), rounds=1, rules={})
    id = system.start(bots, owner=user, rounds=1, seed=7, timeout_ms=30_000)
    system.wait_for_games(id, 2)
    system.redis.kill()
    system.crowd.let_go(bots[0])
    try:
        assert "Redis" in user.get(f"/tournaments/{id}", expect=503)["detail"]
        user.post("/tournaments", expect=503, bots=bots)
        assert user.http.get(f"{user.url}/readyz").status_code == 503
        assert user.http.get(f"{user.url}/healthz").status_code == 200
        worker.wait_for(until)
    finally:
        for member in system.crowd.members.values():
            member.delay_s = 0
        system.redis.start()
    assert [bot["name"] for bot in user.get("/me")["bots"]] == bots
    assert system.results(id) == system.results(system.start(bots, rounds=1, seed=7))
    assert not any(row["faults"] for row in system.results(slow)[0])
    assert "Traceback" not in worker.output


def test_a_worker_stops_in_time_though_redis_hangs(system):
    assert STOP_WITHIN_S < 10  # Then Docker kills it.
    patient = {"ARENA_REDIS_URL": f"{system.redis.url}?socket_timeout=120"}
    worker = system.patched_worker(shortened(STOP_WITHIN_S=1, **SHORT_LEASES), **patient)
    id = system.start(system.bots(2, max_games=1, delay_s=0.002), rounds=1000)
    system.wait_for_games(id, 1)
    system.redis.client.client_pause(120_000, all=False)
    worker.process.terminate()
    try:
        assert worker.process.wait(10) == 0
    finally:
        system.redis.client.client_unpause()
    system.worker()
    system.admin.post(f"/tournaments/{id}/cancel")
    system.admin.finish(id)


def test_a_full_redis_refuses_writes_clearly_and_whole(system):
    user = system.admin.sign_up(system.name())
    bots = system.bots(2, owner=user)
    before = stored(system.redis)
    with full(system.redis):
        for by in (user, system.admin):
            refusals = [
                by.post("/accounts", expect=503, name="late"),
                by.post("/bots", expect=503, name="late", url=system.crowd.url("late")),
                by.post(f"/bots/{bots[0]}/versions", expect=503),
                by.post("/tournaments", expect=503, bots=bots),
            ]
            assert all("is full" in refusal["detail"] for refusal in refusals)
        assert user.get(f"/bots/{bots[0]}")["version"] == 1
        user.get("/leaderboard")
    assert stored(system.redis) == before


def test_a_tournament_waits_while_redis_is_full(system):
    worker, bots = system.hasty_worker(**SHORT_LEASES), system.bots(4)
    system.crowd.hold(bots[0])
    id = system.start(bots, rounds=1, seed=7, timeout_ms=30_000)
    system.wait_for_games(id, 2)
    with full(system.redis):
        system.crowd.let_go(bots[0])
        worker.wait_for("is full")
        wait_until(lambda: not system.metrics()["arena_games_playing"])
        assert sum(row["games"] for row in system.admin.standings(id).values()) == 2 * len(system.games(id))
    assert system.results(id) == system.results(system.start(bots, rounds=1, seed=7))


def test_readiness_and_a_waiting_tournament_say_that_redis_is_full(system):
    def ready():
        return system.admin.http.get(f"{system.admin.url}/readyz")

    system.worker()
    id = system.start(system.bots(2, max_games=1), rounds=1000)
    system.wait_for_games(id, 1)
    assert ready().json() == {"status": "ok", "workers": 1}
    try:
        # The games themselves fill it, so it ends up only just full.
        system.redis.client.config_set(
            "maxmemory", int(system.metrics()["arena_redis_memory_bytes"]) + 20_000
        )
        wait_until(lambda: "is full" in "".join(system.admin.get(f"/tournaments/{id}")["waiting"]))
        wait_until(lambda: (reply := ready()).status_code == 503 and "is full" in reply.json()["detail"])
        assert system.metrics()["arena_redis_max_memory_bytes"] > 0
    finally:
        system.redis.client.config_set("maxmemory", 0)
    assert ready().status_code == 200
    system.wait_for_games(id, system.admin.played(id) + 1)
    system.admin.post(f"/tournaments/{id}/cancel")
    system.admin.finish(id)
