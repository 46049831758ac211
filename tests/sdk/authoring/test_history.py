"""A Python bot has its seat's whole history, whichever process is asked."""

import asyncio
import json
import random
from dataclasses import replace
from itertools import count

import pytest

from arena.contest.core.similarity import NO_ANSWER
from arena.contest.core.stages import PlayLimits
from engine import Game, Rules
from sdk.authoring.responder import Responder
from sdk.protocol.wire import Fault
from sdk.referee.check import probe
from sdk.referee.player import Answer
from sdk.referee.replay import ReplayPlayer, make_replay
from sdk.referee.replay_requests import ask_again, ask_earlier, find_question
from tests.crowd import SHORT_GAMES
from tests.sdk.referee.scripted import TERMS, Scripted, play
from workers.jobs import similarity_job

ASKS = b'{"action":"send_history"}'
SHORT = replace(TERMS, rules=Rules.from_dict(SHORT_GAMES))


class Processes:
    """One bot in several processes. `choose` is given them, and picks the one for each call."""

    def __init__(self, choose, failing_calls=()):
        self.histories, self.requests = {}, []
        self._choose, self._failing_calls = choose, failing_calls
        self.processes = [self.new_process() for _ in range(3)]

    def new_process(self):
        return Responder(self._decide)

    def _decide(self, decision):
        self.histories[decision.number] = decision.history
        assert decision.history[0].type == "draw"
        return decision.legal_actions[decision.number % len(decision.legal_actions)]

    async def call(self, request, limit_ms):
        self.requests.append(json.loads(request))
        reply = self._choose(self).respond(request)
        return (
            Answer(b"", 1, Fault.BAD_STATUS)
            if len(self.requests) in self._failing_calls
            else Answer(reply, 1)
        )


def at_random(seed):
    chance = random.Random(seed)
    return lambda bot: chance.choice(bot.processes)


def restarting_at(call):
    return lambda bot: bot.processes[len(bot.requests) >= call]


def true_histories(outcome, players, setup=TERMS):
    game, numbers, histories = Game(players, setup.seed, setup.rules), count(1), {}
    for move in outcome.moves:
        if move.seat == 0:
            histories[next(numbers)] = game.view(0).events
        game.apply(move.action)
    return histories


@pytest.mark.parametrize("players", [2, 3, 4])
@pytest.mark.parametrize("choose", [at_random(1), restarting_at(2), restarting_at(9), Processes.new_process])
def test_every_decision_has_the_whole_history_for_one_more_call_in_the_game(choose, players):
    bot = Processes(choose)
    outcome = play(bot, *(Scripted() for _ in range(players - 1)))
    assert outcome.faults == []
    assert bot.histories == true_histories(outcome, players)
    assert len(bot.requests) == len(bot.histories) + 1


@pytest.mark.parametrize("seed", range(12))
def test_faults_among_several_processes_leave_no_history_partial(seed):
    bot = Processes(at_random(seed), random.Random(seed).sample(range(1, 6), 2))
    outcome = play(bot, Scripted(), setup=SHORT)
    assert len(outcome.faults) == 2
    assert bot.histories.items() <= true_histories(outcome, 2, SHORT).items()


def test_the_history_is_sent_only_to_a_seat_that_asks():
    steady, restarted, other = Processes(restarting_at(0)), Processes(restarting_at(5)), Scripted()
    play(steady, restarted, other)
    assert not any(
        "history" in request for request in steady.requests + other.requests + restarted.requests[:5]
    )
    asked, again, *later = restarted.requests[4:]
    assert again == asked | {"history": again["history"]}
    assert all("history" in request for request in later)


@pytest.mark.parametrize("stale_decisions", [5, 6])
def test_what_a_process_kept_of_another_game_with_the_same_id_is_not_used(stale_decisions):
    earlier, bot = Scripted(), Processes(restarting_at(6))
    play(earlier, Scripted(), setup=replace(TERMS, seed="another"))
    for body in earlier.bodies[:stale_decisions]:
        bot.processes[1].respond(body)
    outcome = play(bot, Scripted())
    assert bot.histories == true_histories(outcome, 2)


def test_asking_is_on_the_bots_clock():
    bot = Scripted({1: Answer(ASKS, 700), 2: {"ms": 400}})
    first = play(bot, Scripted(), setup=replace(TERMS, reserve_ms=0)).moves[0]
    assert bot.limits[:2] == [1000, 300]
    assert (first.ms, first.fault) == (1100, "timeout")


def test_asking_for_what_was_sent_is_a_fault():
    outcome = play(bot := Scripted(dict.fromkeys(range(1, 99), Answer(ASKS, 1))), Scripted())
    assert [report.fault for report in outcome.faults] == ["illegal_action"] * 3
    assert len(bot.requests) == 4


def test_a_check_sends_the_history_too():
    assert asyncio.run(probe(Scripted({1: Answer(ASKS, 1)}))).ok


def test_a_decision_of_a_replay_is_asked_again_with_its_history():
    outcome = play(Scripted({3: Answer(b"", 1, Fault.BAD_STATUS)}), Scripted())
    replay = make_replay(TERMS, [ReplayPlayer("bot")] * 2, outcome.moves, outcome.result)
    bot, question = Processes(Processes.new_process), find_question(replay, 7, seat=0)
    asyncio.run(ask_earlier(bot, question))
    assert asyncio.run(ask_again(bot, question))[1]
    assert bot.histories == dict(list(true_histories(outcome, 2).items())[:7])


def test_a_restart_does_not_change_a_bots_profile(monkeypatch):
    monkeypatch.setattr(similarity_job, "GAMES", 1)
    steady, restarted = (
        asyncio.run(similarity_job.choices_of(Processes(restarting_at(call)), PlayLimits()))
        for call in (0, 5)
    )
    assert restarted == steady and NO_ANSWER not in steady
