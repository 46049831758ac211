"""The ladder, on a real arena. Its planner is tested apart."""

from tests.timings import shortened
from tests.waiting import wait_until


def ladder(stage, **query):
    return stage.admin.everything("/tournaments", ladder="true", **query)


def margins(stage):
    rows = stage.admin.everything("/leaderboard")
    return {row["bot"]: row["rating"] - row["rating_low"] for row in rows}


def is_quiet(stage):
    return not ladder(stage, status="running") and not ladder(stage, status="queued")


def test_new_bots_are_rated_within_their_budgets_and_those_that_opt_out_are_left(stage):
    bots = stage.bots(3)
    out = [*stage.bots(1, ladder=False), *stage.bots(1, entry="owner"), *stage.bots(1, min_timeout_ms=1001)]
    own = [tournament["id"] for tournament in stage.admin.everything("/tournaments")]
    stage.worker(ARENA_LADDER="1", ARENA_LADDER_GAMES="30")
    wait_until(lambda: sum(len(stage.crowd[bot].games) >= 29 for bot in bots) >= 2 and is_quiet(stage))
    wait_until(lambda: margins(stage).keys() == set(bots))
    assert max(len(stage.crowd[bot].games) for bot in bots) == 30
    assert [stage.crowd[bot].calls for bot in out] == [0, 0, 0]
    assert [tournament["id"] for tournament in stage.admin.everything("/tournaments")] == own


def test_a_sleeping_bot_is_checked_first_and_taken_back_when_it_wakes(stage):
    sleeper, other = stage.bots(2)
    stage.crowd[sleeper].is_dead = True
    stage.redis.client.delete("arena:seen")  # As if no bot had been heard from for a while.
    stage.worker(ARENA_LADDER="1", ARENA_LADDER_GAMES="4")
    wait_until(lambda: stage.admin.get(f"/bots/{sleeper}")["status"] == "down")
    assert stage.crowd.calls == 0
    stage.crowd[sleeper].is_dead = False
    wait_until(lambda: margins(stage).keys() == {sleeper, other})
    assert [row["forfeits"] for row in stage.admin.everything("/leaderboard")] == [0, 0]


def test_the_ladder_pauses_while_the_arena_is_frozen(stage):
    bots = stage.bots(2)
    stage.admin.post("/freeze")
    try:
        before = len(ladder(stage))
        stage.worker(ARENA_LADDER="1", ARENA_LADDER_GAMES="4")
        stage.admin.finish(stage.start(bots, rounds=3))
        assert len(ladder(stage)) == before
    finally:
        stage.admin.call("DELETE", "/freeze")
    wait_until(lambda: margins(stage).keys() == set(bots))


def test_slow_bots_do_not_fill_the_ladder(stage):
    for slow in stage.bots(8, max_games=1):
        stage.crowd[slow].delay_s = 0.9
    stage.patched_worker(shortened(OVERDUE_S=1, PLAN_EVERY_S=0.25), ARENA_LADDER="1")
    wait_until(lambda: len(ladder(stage, status="running") + ladder(stage, status="queued")) >= 20)
    quick = stage.bots(2, max_games=16)
    wait_until(lambda: margins(stage).keys() >= set(quick))


def test_the_ladder_grows_with_the_field_and_yields_to_a_person(stage):
    bots = stage.bots(60, delay_s=0.25)
    stage.patched_worker(shortened(PLAN_EVERY_S=0.25), ARENA_LADDER="1")
    wait_until(lambda: stage.metrics()["arena_games_playing"] >= 0.7 * 60 * 4 / 2)
    own = stage.start(bots[:2], rounds=1)
    for bot in bots:
        stage.crowd[bot].delay_s = 0
    stage.admin.finish(own)
    assert not is_quiet(stage)
