"""A bot that can't be reached is tried again, on its own time."""

import asyncio
import json
from dataclasses import replace

import pytest

from sdk.protocol.wire import Fault
from sdk.referee.check import check_bot, probe
from sdk.referee.game import MAX_OUTAGE_MS
from sdk.referee.player import Answer
from tests.sdk.referee.scripted import TERMS, Scripted, play


class Restarting:
    """A bot that is away during each `(from, until)` of `outages`, in milliseconds of its own time."""

    def __init__(self, *outages, is_final=False, reply_ms=1):
        self.outages, self.is_final, self.reply_ms = outages, is_final, reply_ms
        self.now_ms, self.bodies = 0, []

    async def call(self, request, limit_ms):
        self.bodies.append(request)
        if any(start <= self.now_ms < end for start, end in self.outages):
            answer = Answer(b"", 1, Fault.UNREACHABLE, "No connection.", self.is_final)
        elif self.reply_ms > limit_ms:
            answer = Answer(b"", limit_ms, Fault.TIMEOUT, "Late.")
        else:
            answer = Answer(
                json.dumps({"action": json.loads(request)["legal_actions"][0]}).encode(), self.reply_ms
            )
        self.now_ms += answer.ms
        return answer


FOR_EVER = (0, float("inf"))


@pytest.fixture
def play_with(monkeypatch):
    """Plays a bot in seat 0. The referee's pauses move the bot's time, and take no real time."""

    def play_with(bot, **setup):
        async def sleep(seconds):
            bot.now_ms += seconds * 1000

        monkeypatch.setattr(asyncio, "sleep", sleep)
        return play(bot, Scripted(), setup=replace(TERMS, **setup))

    return play_with


def test_a_restart_is_no_fault_and_comes_out_of_the_reserve(play_with):
    outcome = play_with(bot := Restarting((0, 4000)))
    assert outcome.faults == []
    assert 4000 <= outcome.moves[0].ms <= 4402
    _, second, *_ = map(json.loads, dict.fromkeys(bot.bodies))
    assert second["decision"]["number"] == 2
    assert second["decision"]["reserve_ms"] == 6000 - outcome.moves[0].ms


def test_a_dead_bot_forfeits_when_its_time_is_spent(play_with):
    outcome = play_with(bot := Restarting(FOR_EVER))
    assert [(move.fault, round(move.ms, -3)) for move in outcome.moves if move.fault] == [
        ("unreachable", ms) for ms in (6000, 1000, 1000)
    ]
    assert outcome.result.forfeits == (0,) and len(bot.bodies) < 35


def test_a_long_timeout_does_not_keep_a_dead_bot_playing(play_with):
    outcome = play_with(bot := Restarting(FOR_EVER), timeout_ms=30_000, reserve_ms=60_000)
    assert outcome.result.forfeits == (0,)
    assert bot.now_ms == pytest.approx(MAX_OUTAGE_MS, abs=10)


def test_each_outage_is_waited_for_afresh(play_with):
    bot = Restarting((0, MAX_OUTAGE_MS + 1), (19_000, 30_000), reply_ms=1000)
    assert len(play_with(bot, timeout_ms=30_000).faults) == 1
    assert bot.now_ms > 30_000


def test_a_bot_that_comes_back_too_late_to_answer_was_unreachable(play_with):
    first = play_with(Restarting((0, 5500), reply_ms=900)).moves[0]
    assert (first.fault, first.ms) == ("unreachable", 6000)


def test_a_final_failure_is_not_tried_again(play_with):
    outcome = play_with(bot := Restarting(FOR_EVER, is_final=True))
    assert (outcome.result.forfeits, len(bot.bodies)) == ((0,), 3)


@pytest.mark.parametrize("ask", [probe, lambda bot: check_bot(bot, 4)])
def test_a_check_fails_at_once(ask):
    asyncio.run(ask(bot := Restarting(FOR_EVER)))
    assert len(bot.bodies) == 1
