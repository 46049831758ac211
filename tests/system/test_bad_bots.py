"""A bot that misbehaves, dies or leaves costs only its own seat."""

import time
from contextlib import ExitStack

from tests.bad_bots import FAULTY, HARMLESS, RawBot, answers
from tests.waiting import wait_until

MB = 1024 * 1024
QUICK = {"timeout_ms": 500, "reserve_ms": 0}
"""A dead bot is tried again until this time is spent."""


def status(stage, bot):
    return stage.admin.get(f"/bots/{bot}")["status"]


def test_each_bad_bot_gets_its_own_fault_and_odd_ones_get_none(stage):
    worker, [good] = stage.worker(), stage.bots(1, max_games=256)
    memory = worker.process.memory_info().rss
    with ExitStack() as servers:
        names, ids = {}, {}
        for behaviour in (*FAULTY, *HARMLESS):
            names[behaviour] = stage.name()
            stage.admin.register(names[behaviour], servers.enter_context(RawBot(behaviour)).url)
            timeout_ms = {"timeout": 100, "unreachable": 1000}.get(FAULTY.get(behaviour), 20_000)
            limits = {"timeout_ms": timeout_ms, "reserve_ms": 0}
            ids[behaviour] = stage.start([good, names[behaviour]], rounds=1, seed=1, **limits)
        for id in ids.values():
            stage.admin.finish(id)
    for behaviour, name in names.items():
        faults = [fault["fault"] for fault in stage.admin.everything(f"/bots/{name}/faults")]
        assert faults == ([FAULTY[behaviour]] * 6 if behaviour in FAULTY else []), behaviour
        assert stage.admin.standings(ids[behaviour])[name]["forfeits"] == len(faults) // 3
    assert all(stage.admin.standings(ids[behaviour])[good]["wins"] == 2 for behaviour in FAULTY)
    assert worker.process.memory_info().rss < memory + 100 * MB
    assert "127.0.0.1" not in worker.output


def test_a_cold_start_of_four_seconds_is_no_fault(stage):
    def wakes_slowly(call):
        call.wait(4 if call.request["decision"]["number"] == 1 else 0)
        answers(call)

    stage.worker()
    with RawBot(wakes_slowly) as bot:
        name = stage.admin.register(stage.name(), bot.url)["name"]
        id = stage.start([name, *stage.bots(1)], rounds=1)
        stage.admin.finish(id)
    assert stage.admin.standings(id)[name]["faults"] == 0


def test_a_bot_that_restarts_within_its_reserve_has_no_fault(stage):
    stage.worker()
    restarting, _ = bots = stage.bots(2, delay_s=0.002)
    id = stage.start(bots, rules={}, rounds=6)
    stage.wait_for_games(id, 1)
    stage.crowd[restarting].is_dead = True
    time.sleep(1.5)  # The outage itself.
    stage.crowd[restarting].is_dead = False
    stage.admin.finish(id)
    assert stage.admin.standings(id)[restarting]["faults"] == 0
    replays = [stage.admin.get(f"/games/{game['id']}/replay") for game in stage.games(id)]
    assert max(move["ms"] for replay in replays for move in replay["actions"]) > 1000


def test_a_bot_that_is_away_for_longer_is_waited_for_and_loses_few_games(stage):
    stage.worker()
    restarting, *others = bots = stage.bots(4, delay_s=0.002)
    id = stage.start(bots, rules={}, rounds=6)
    stage.wait_for_games(id, 4)
    stage.crowd[restarting].is_dead, checks = True, stage.crowd[restarting].checks
    wait_until(lambda: status(stage, restarting) == "down")
    wait_until(lambda: all(stage.admin.standings(id)[other]["games"] >= 24 for other in others))
    assert f"{restarting} is down" in stage.admin.get(f"/tournaments/{id}")["waiting"][0]
    wait_until(lambda: stage.crowd[restarting].checks >= checks + 2)
    stage.crowd[restarting].is_dead = False
    stage.admin.finish(id)
    row = stage.admin.standings(id)[restarting]
    assert (row["games"], row["withdrawn"], status(stage, restarting)) == (36, False, "active")
    assert 3 <= row["forfeits"] <= 4 + 3
    assert all(game["rated"] for game in stage.games(id))


def test_a_bot_that_stays_down_is_withdrawn_and_the_rest_play_on(stage):
    stage.worker()
    dead, *others = bots = stage.bots(3, max_games=1)
    stage.crowd[dead].is_dead = True
    pairs, threes = (
        stage.start(bots, grace_s=1, rounds=3, seed=1, **QUICK),
        stage.start(bots, grace_s=1, table_size=3, rounds=3, seed=1, **QUICK),
    )
    for id in (pairs, threes):
        assert stage.admin.finish(id)["withdrawn"] == [dead]
        row = stage.admin.standings(id)[dead]
        assert (row["forfeits"], row["losses"], row["withdrawn"]) == (row["games"], row["games"], True)
    assert len(stage.crowd[dead].games) == 3
    called = stage.crowd[others[0]].games.keys() | stage.crowd[others[1]].games.keys()
    assert {game["id"] for game in stage.games(threes)} <= called
    walkovers = {game["id"] for game in stage.games(pairs) if game["result"]["forfeits"]}
    assert walkovers & called <= stage.crowd[dead].games.keys()

    stage.crowd[dead].is_dead = False
    assert stage.admin.post(f"/bots/{dead}/check")["ok"]
    assert status(stage, dead) == "active"


def test_a_rival_that_gives_a_bot_too_little_time_cannot_have_it_withdrawn_elsewhere(stage, monkeypatch):
    def thinks(call):
        call.wait(0.7)
        answers(call)

    monkeypatch.setattr("tests.bad_bots.answers", thinks)  # Over checks too.
    stage.worker()
    rival = stage.admin.sign_up(stage.name())
    with RawBot(thinks) as bot:
        name = stage.admin.register(stage.name(), bot.url, max_games=8)["name"]
        final = stage.start([name, *stage.bots(1)], grace_s=3)
        hurried = {"timeout_ms": 50, "reserve_ms": 0, "grace_s": 600, "rounds": 1000}
        stage.start([name, *stage.bots(1, owner=rival)], owner=rival, **hurried)
        wait_until(lambda: sum(call.request["game"]["id"] == "check" for call in list(bot.calls)) >= 9)
    assert stage.admin.get(f"/tournaments/{final}")["withdrawn"] == []


def test_a_retired_bot_is_withdrawn_and_its_forfeits_are_not_rated(stage):
    stage.worker()
    leaving, other = stage.bots(2, max_games=2)
    stage.crowd.hold(leaving)
    id = stage.start([leaving, other], rules={})
    wait_until(lambda: len(stage.crowd[leaving].held) == 2)
    stage.admin.call("DELETE", f"/bots/{leaving}")
    stage.crowd.let_go(leaving)
    assert stage.admin.finish(id)["withdrawn"] == [leaving]
    assert len(stage.crowd[leaving].games) == 2
    assert {game["id"] for game in stage.games(id) if game["rated"]} == stage.crowd[leaving].games.keys()
    assert stage.admin.standings(id)[leaving]["forfeits"] == 18
