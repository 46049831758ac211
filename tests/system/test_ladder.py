"""The ladder, on a real arena. Its planner is tested apart."""

from tests.crowd import SHORT_GAMES
from tests.timings import QUICK_LADDER, shortened
from tests.waiting import wait_until


def start_ladder(system, games):
    system.patched_worker(shortened(**QUICK_LADDER), ARENA_LADDER="1", ARENA_LADDER_GAMES=str(games))


def ladder(system, **query):
    return system.admin.everything("/tournaments", ladder="true", **query)


def margins(system):
    rows = system.admin.everything("/leaderboard")
    return {row["bot"]: row["rating"] - row["rating_low"] for row in rows}


def is_quiet(system):
    return not ladder(system, status="running") and not ladder(system, status="queued")


def test_new_bots_are_rated_within_their_budgets_and_those_that_opt_out_are_left(system):
    bots = system.bots(3)
    out = [
        *system.bots(1, ladder=False),
        *system.bots(1, entry="owner"),
        *system.bots(1, min_timeout_ms=1001),
    ]
    own = [tournament["id"] for tournament in system.admin.everything("/tournaments")]
    start_ladder(system, games=10)
    wait_until(lambda: sum(len(system.crowd[bot].games) >= 9 for bot in bots) >= 2 and is_quiet(system))
    wait_until(lambda: margins(system).keys() == set(bots))
    assert max(len(system.crowd[bot].games) for bot in bots) == 10
    assert [system.crowd[bot].calls for bot in out] == [0, 0, 0]
    assert [tournament["id"] for tournament in system.admin.everything("/tournaments")] == own


def test_a_sleeping_bot_is_checked_first_and_taken_back_when_it_wakes(system):
    sleeper, other = system.bots(2)
    system.crowd[sleeper].is_dead = True
    system.redis.client.delete("arena:seen")  # As if no bot had been heard from for a while.
    start_ladder(system, games=2)
    wait_until(lambda: system.admin.get(f"/bots/{sleeper}")["status"] == "down")
    assert system.crowd.calls == 0
    system.crowd[sleeper].is_dead = False
    wait_until(lambda: margins(system).keys() == {sleeper, other})
    assert [row["forfeits"] for row in system.admin.everything("/leaderboard")] == [0, 0]


def test_the_ladder_pauses_while_the_arena_is_frozen(system):
    bots = system.bots(2)
    system.admin.post("/freeze")
    try:
        before = len(ladder(system))
        start_ladder(system, games=2)
        system.admin.finish(system.start(bots, rounds=3))
        assert len(ladder(system)) == before
    finally:
        system.admin.call("DELETE", "/freeze")
    wait_until(lambda: margins(system).keys() == set(bots))


def test_slow_bots_do_not_fill_the_ladder(system):
    for slow in system.bots(8, max_games=1):
        system.crowd[slow].delay_s = 0.9
    system.patched_worker(shortened(OVERDUE_S=1, MOST_LAG_S=10, **QUICK_LADDER), ARENA_LADDER="1")
    wait_until(lambda: len(ladder(system, status="running") + ladder(system, status="queued")) >= 20)
    quick = system.bots(2, max_games=16, delay_s=0.005)
    wait_until(lambda: margins(system).keys() >= set(quick))


WITH_SHORT_GAMES = f"""
import functools, workers.upkeep.ladder.runner as runner

runner.TournamentOptions = functools.partial(runner.TournamentOptions, rules={SHORT_GAMES})
"""


def test_the_ladder_grows_with_the_field_and_yields_to_a_person(system):
    # With fewer, the tournaments that it begins with would fill enough seats.
    bots = system.bots(60, delay_s=0.8)
    # On a busy machine the worker's loop lags, and it would take no more games.
    system.patched_worker(WITH_SHORT_GAMES + shortened(PLAN_EVERY_S=0.25, MOST_LAG_S=10), ARENA_LADDER="1")
    wait_until(lambda: system.metrics()["arena_games_playing"] >= 0.7 * 60 * 4 / 2)
    own = system.start(bots[:2], rounds=1)
    for bot in bots:
        system.crowd[bot].delay_s = 0
    system.admin.finish(own)
    assert not is_quiet(system)
