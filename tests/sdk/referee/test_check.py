import asyncio

import pytest

from engine import Kind
from sdk.protocol.wire import Fault
from sdk.referee import check
from sdk.referee.check import check_bot, probe
from sdk.referee.player import Answer
from tests.sdk.referee.scripted import Scripted

KINDS = [kind.value for kind in Kind]


def findings_of(bot, max_games=4):
    return {finding.name: finding for finding in asyncio.run(check_bot(bot, max_games))}


def taking(*times):
    return Scripted({number: {"ms": ms} for number, ms in enumerate(times, start=1)})


def test_a_probe_is_one_real_request_with_ten_seconds_to_wake_up():
    bot = taking(9000)
    finding = asyncio.run(probe(bot))
    assert (finding.ok, finding.latency_ms) == (True, 9000)
    assert [(request["type"], request["game"]["id"]) for request in bot.requests] == [("decide", "check")]
    assert bot.limits == [10_000]


def test_every_kind_and_table_size_is_sent_and_then_max_games_games():
    bot = Scripted()
    findings = findings_of(bot, max_games=5)
    assert list(findings) == [*KINDS, "latency", "max_games"]
    assert all(finding.ok for finding in findings.values())
    assert [request["decision"]["kind"] for request in bot.requests[:6]] == KINDS
    assert {request["game"]["players"] for request in bot.requests} == {2, 3, 4}
    assert len({request["game"]["id"] for request in bot.requests[6:]}) == 5


def test_a_wrong_answer_fails_its_own_kind_and_says_what_was_legal():
    findings = findings_of(Scripted({5: {"action": "roll"}}))
    assert [name for name, finding in findings.items() if not finding.ok] == ["block"]
    assert "pass, play:" in findings["block"].detail


@pytest.mark.parametrize("fault", [Fault.UNREACHABLE, Fault.TIMEOUT])
def test_a_silent_bot_is_asked_only_once(fault):
    bot = Scripted({1: Answer(b"", 1, fault, "Nothing.")})
    assert [finding.ok for finding in findings_of(bot).values()] == [False]
    assert len(bot.requests) == 1


@pytest.mark.parametrize(
    ("times", "is_stall"),
    [
        ([2, 42, 44, 41, 43, 42], True),
        ([90, 131, 130, 132, 131, 130], True),
        ([2] * 6, False),
        ([99] * 6, False),
    ],
)
def test_a_delayed_ack_is_pointed_out(times, is_stall):
    assert ("TCP_NODELAY" in findings_of(taking(*times))["latency"].detail) == is_stall


def test_a_slow_bot_passes_with_advice():
    findings = findings_of(taking(*[3000] * 10))
    assert all(finding.ok for finding in findings.values())
    assert "min_timeout_ms" in findings["latency"].detail


def test_a_bot_that_queues_its_requests_is_told_to_lower_max_games():
    finding = findings_of(taking(*[400] * 7, 800, 1200, 1600))["max_games"]
    assert not finding.ok
    assert "Lower max_games" in finding.detail


def test_a_fault_under_load_fails_the_check():
    finding = findings_of(Scripted({9: Answer(b"", 1, Fault.BAD_STATUS, "503.")}))["max_games"]
    assert not finding.ok
    assert finding.detail.startswith("1 of 4")


def test_no_call_may_run_past_the_budget(monkeypatch):
    monkeypatch.setattr(check, "BUDGET_S", 2)
    bot = taking(2500)
    (finding,) = findings_of(bot).values()
    assert bot.limits[0] <= 2000
    assert not finding.ok
    assert "left of the check's 2 s" in finding.detail
