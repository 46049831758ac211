"""No tournament and no account can keep the arena from the others."""

from tests.waiting import wait_until


def test_twenty_games_finish_beside_half_a_million(system):
    """Time is counted in the big one's games here. The benchmarks have it in seconds."""
    system.worker()
    bots = system.bots(16, delay_s=0.002)
    long = system.start(bots, rounds=2084)
    assert system.admin.get(f"/tournaments/{long}")["games_total"] >= 500_000
    system.wait_for_games(long, 1)
    short = system.start(bots[:4], table_size=4, rounds=5)
    finished = system.admin.finish(short)
    assert finished["games_played"] == 20

    system.admin.post(f"/tournaments/{long}/cancel")
    played, cancelled = system.admin.played(long), system.admin.finish(long)
    begun = {game for bot in bots for game in system.crowd[bot].games if game.startswith(long)}
    assert (cancelled["status"], cancelled["games_played"]) == ("cancelled", len(begun))
    at_once = 16 * 4 // 2
    assert len(begun) <= played + at_once

    first, last = finished["created_at"], finished["finished_at"]
    assert sum(first < game["started_at"] < last for game in system.games(long)) < 20 * at_once


def test_one_accounts_slow_games_leave_a_seat_at_anothers_bot(system):
    system.worker()
    ann, bob = system.admin.sign_up(system.name()), system.admin.sign_up(system.name())
    anns, [stalling] = system.bots(2, owner=ann), system.bots(1, owner=bob, max_games=256)
    system.crowd.hold(stalling)
    slow = [system.start([stalling, anns[0]], owner=bob, rounds=1, timeout_ms=30_000) for _ in range(3)]
    wait_until(lambda: len(system.crowd[stalling].held) == 3)
    system.admin.finish(system.start(anns, owner=ann, rounds=1))
    assert len(system.crowd[stalling].held) == 3
    system.crowd.let_go(stalling)
    for id in slow:
        system.admin.finish(id)


def test_metrics_add_up_over_all_workers(system):
    before = system.metrics()
    bots = system.bots(4, delay_s=0.006)
    id = system.start(bots, rounds=1)
    assert system.metrics()["arena_games_waiting"] == 12
    system.worker(ARENA_WORKER_GAMES="2")
    system.worker(ARENA_WORKER_GAMES="2")
    system.admin.finish(id)
    calls, gained = system.crowd.calls, {name: now - before[name] for name, now in system.metrics().items()}
    assert (gained["arena_games_total"], gained["arena_workers"], gained["arena_games_waiting"]) == (12, 2, 0)
    assert gained["arena_decisions_total"] == gained["arena_bot_latency_seconds_count"] == calls
    assert gained["arena_bot_latency_seconds_sum"] > 0

    system.crowd[bots[0]].is_dead = True
    system.admin.finish(system.start(bots[:2], rounds=1, reserve_ms=0))
    faults = {name: now - before[name] for name, now in system.metrics().items() if "faults" in name}
    assert {name: count for name, count in faults.items() if count} == {"arena_faults_total:unreachable": 6}
