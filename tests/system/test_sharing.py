"""No tournament and no account can keep the arena from the others."""

import pytest

from tests.waiting import wait_until


@pytest.mark.parametrize(("big", "small"), [((2, 2084), (4, 5)), ((4, 69), (2, 10))])
def test_twenty_games_finish_beside_half_a_million(stage, big, small):
    """Time is counted in the big one's games here. The benchmarks have it in seconds."""
    stage.worker()
    bots = stage.bots(16, delay_s=0.002)
    long = stage.start(bots, table_size=big[0], rounds=big[1])
    assert stage.admin.get(f"/tournaments/{long}")["games_total"] >= 500_000
    stage.wait_for_games(long, 8)
    short = stage.start(bots[: small[0]], table_size=small[0], rounds=small[1])
    finished = stage.admin.finish(short)
    assert finished["games_played"] == 20

    stage.admin.post(f"/tournaments/{long}/cancel")
    played, cancelled = stage.admin.played(long), stage.admin.finish(long)
    begun = {game for bot in bots for game in stage.crowd[bot].games if game.startswith(long)}
    assert (cancelled["status"], cancelled["games_played"]) == ("cancelled", len(begun))
    at_once = 16 * 4 // big[0]
    assert len(begun) <= played + at_once

    first, last = finished["created_at"], finished["finished_at"]
    assert sum(first < game["started_at"] < last for game in stage.games(long)) < 20 * at_once


def test_one_accounts_slow_games_leave_a_seat_at_anothers_bot(stage):
    stage.worker()
    ann, bob = stage.admin.sign_up(stage.name()), stage.admin.sign_up(stage.name())
    anns, [stalling] = stage.bots(2, owner=ann), stage.bots(1, owner=bob, max_games=256)
    stage.crowd.hold(stalling)
    slow = [stage.start([stalling, anns[0]], owner=bob, timeout_ms=30_000) for _ in range(3)]
    wait_until(lambda: len(stage.crowd[stalling].held) == 3)
    stage.admin.finish(stage.start(anns, owner=ann, rounds=3))
    assert len(stage.crowd[stalling].held) == 3
    stage.crowd.let_go(stalling)
    for id in slow:
        stage.admin.finish(id)


def test_metrics_add_up_over_all_workers(stage):
    before = stage.metrics()
    bots = stage.bots(4, delay_s=0.006)
    id = stage.start(bots, rounds=2)
    assert stage.metrics()["arena_games_waiting"] == 24
    stage.worker(ARENA_WORKER_GAMES="2")
    stage.worker(ARENA_WORKER_GAMES="2")
    stage.admin.finish(id)
    calls, gained = stage.crowd.calls, {name: now - before[name] for name, now in stage.metrics().items()}
    assert (gained["arena_games_total"], gained["arena_workers"], gained["arena_games_waiting"]) == (24, 2, 0)
    assert gained["arena_decisions_total"] == gained["arena_bot_latency_seconds_count"] == calls
    assert gained["arena_bot_latency_seconds_sum"] > 0

    stage.crowd[bots[0]].is_dead = True
    stage.admin.finish(stage.start(bots[:2], rounds=1, reserve_ms=0))
    faults = {name: now - before[name] for name, now in stage.metrics().items() if "faults" in name}
    assert {name: count for name, count in faults.items() if count} == {"arena_faults_total:unreachable": 6}
