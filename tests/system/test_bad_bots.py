"""A bot that misbehaves, dies or leaves costs only its own seat."""

import time
from collections import defaultdict
from contextlib import ExitStack

import pytest

from tests.bad_bots import FAULTY, HARMLESS, RawBot, answers
from tests.waiting import wait_until

MB = 1024 * 1024
QUICK = {"timeout_ms": 500, "reserve_ms": 0}
"""A dead bot is tried again until this time is spent."""


@pytest.fixture
def system(shared_system):
    return shared_system


def status(system, bot):
    return system.admin.get(f"/bots/{bot}")["status"]


def die_in_play(crowd, bot):
    """Have a bot that is held give its answers, and return once a later call has found it dead."""
    wait_until(lambda: crowd[bot].held)
    crowd[bot].is_dead, calls = True, crowd[bot].calls
    crowd.let_go(bot)
    wait_until(lambda: crowd[bot].calls > calls)


def test_each_bad_bot_gets_its_own_fault_and_odd_ones_get_none(system):
    worker, [good] = system.its_worker, system.bots(1, max_games=256)
    memory = worker.process.memory_info().rss
    with ExitStack() as servers:
        names, by_timeout_ms, rows = {}, defaultdict(list), {}
        for behaviour in (*FAULTY, *HARMLESS):
            names[behaviour] = system.name()
            system.admin.register(names[behaviour], servers.enter_context(RawBot(behaviour)).url)
            timeout_ms = {"timeout": 100, "unreachable": 500}.get(FAULTY.get(behaviour), 20_000)
            by_timeout_ms[timeout_ms].append(names[behaviour])
        for timeout_ms, bots in by_timeout_ms.items():
            limits = {"timeout_ms": timeout_ms, "reserve_ms": 0}
            id = system.start([good, *bots], format="gauntlet", rounds=1, seed=1, **limits)
            system.admin.finish(id)
            rows |= system.admin.standings(id)
    for behaviour, name in names.items():
        faults = [fault["fault"] for fault in system.admin.everything(f"/bots/{name}/faults")]
        assert faults == ([FAULTY[behaviour]] * 6 if behaviour in FAULTY else []), behaviour
        assert rows[name]["forfeits"] == len(faults) // 3
    assert all(rows[names[behaviour]]["losses"] == 2 for behaviour in FAULTY)
    assert worker.process.memory_info().rss < memory + 100 * MB
    assert "127.0.0.1" not in worker.output


def test_a_cold_start_of_four_seconds_is_no_fault(system):
    def wakes_slowly(call):
        call.wait(4 if call.request["decision"]["number"] == 1 else 0)
        answers(call)

    with RawBot(wakes_slowly) as bot:
        name = system.admin.register(system.name(), bot.url)["name"]
        id = system.start([name, *system.bots(1)], rounds=1)
        system.admin.finish(id)
    assert system.admin.standings(id)[name]["faults"] == 0


def test_a_bot_that_restarts_within_its_reserve_has_no_fault(system):
    restarting, _ = bots = system.bots(2)
    system.crowd.hold(restarting)
    id = system.start(bots, rounds=1)
    die_in_play(system.crowd, restarting)
    time.sleep(1.5)  # The outage itself.
    system.crowd[restarting].is_dead = False
    system.admin.finish(id)
    assert system.admin.standings(id)[restarting]["faults"] == 0
    replays = [system.admin.get(f"/games/{game['id']}/replay") for game in system.games(id)]
    assert max(move["ms"] for replay in replays for move in replay["actions"]) > 1000


def test_a_bot_that_is_away_for_longer_is_waited_for_and_loses_few_games(system):
    restarting, *others = bots = system.bots(3)
    system.crowd.hold(restarting)
    id, checks = system.start(bots, rules={}, rounds=3), system.crowd[restarting].checks
    die_in_play(system.crowd, restarting)
    wait_until(lambda: status(system, restarting) == "down")
    wait_until(lambda: all(system.admin.standings(id)[other]["games"] >= 6 for other in others))
    assert f"{restarting} is down" in system.admin.get(f"/tournaments/{id}")["waiting"][0]
    wait_until(lambda: system.crowd[restarting].checks >= checks + 2)
    system.crowd[restarting].is_dead = False
    system.admin.finish(id)
    row = system.admin.standings(id)[restarting]
    assert (row["games"], row["withdrawn"], status(system, restarting)) == (12, False, "active")
    assert 3 <= row["forfeits"] <= 4 + 3
    assert all(game["rated"] for game in system.games(id))


def test_a_bot_that_stays_down_is_withdrawn_and_the_rest_play_on(system):
    dead, *others = bots = system.bots(3, max_games=1)
    system.crowd[dead].is_dead = True
    pairs, threes = (
        system.start(bots, grace_s=1, rounds=2, seed=1, **QUICK),
        system.start(bots, grace_s=1, table_size=3, rounds=2, seed=1, **QUICK),
    )
    for id in (pairs, threes):
        assert system.admin.finish(id)["withdrawn"] == [dead]
        row = system.admin.standings(id)[dead]
        assert (row["forfeits"], row["losses"], row["withdrawn"]) == (row["games"], row["games"], True)
    assert len(system.crowd[dead].games) == 3
    called = system.crowd[others[0]].games.keys() | system.crowd[others[1]].games.keys()
    assert {game["id"] for game in system.games(threes)} <= called
    walkovers = {game["id"] for game in system.games(pairs) if game["result"]["forfeits"]}
    assert walkovers & called <= system.crowd[dead].games.keys()

    system.crowd[dead].is_dead = False
    assert system.admin.post(f"/bots/{dead}/check")["ok"]
    assert status(system, dead) == "active"


def test_a_retired_bot_is_withdrawn_and_its_forfeits_are_not_rated(system):
    leaving, other = system.bots(2, max_games=2)
    system.crowd.hold(leaving)
    id = system.start([leaving, other], rules={})
    wait_until(lambda: len(system.crowd[leaving].held) == 2)
    system.admin.call("DELETE", f"/bots/{leaving}")
    system.crowd.let_go(leaving)
    assert system.admin.finish(id)["withdrawn"] == [leaving]
    assert len(system.crowd[leaving].games) == 2
    assert {game["id"] for game in system.games(id) if game["rated"]} == system.crowd[leaving].games.keys()
    assert system.admin.standings(id)[leaving]["forfeits"] == 18


def test_a_rival_that_gives_a_bot_too_little_time_cannot_have_it_withdrawn_elsewhere(system, monkeypatch):
    def thinks(call):
        call.wait(0.7)
        answers(call)

    monkeypatch.setattr("tests.bad_bots.answers", thinks)  # Over checks too.
    rival = system.admin.sign_up(system.name())
    with RawBot(thinks) as bot:
        name = system.admin.register(system.name(), bot.url, max_games=8)["name"]
        final = system.start([name, *system.bots(1)], grace_s=3)
        hurried = {"timeout_ms": 50, "reserve_ms": 0, "grace_s": 600, "rounds": 1000}
        system.start([name, *system.bots(1, owner=rival)], owner=rival, **hurried)
        wait_until(lambda: sum(call.request["game"]["id"] == "check" for call in list(bot.calls)) >= 9)
    assert system.admin.get(f"/tournaments/{final}")["withdrawn"] == []
