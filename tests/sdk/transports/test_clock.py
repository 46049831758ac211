import asyncio
import math
from types import SimpleNamespace

import pytest

from sdk.transports import clock as clock_module
from sdk.transports.clock import PAUSE_S, TICK_S, BotClock, Deadline


class Loop:
    """An event loop and its time, moved by the test."""

    def __init__(self):
        self.time = 100.0
        self.tick = None
        self.timer_step = None

    def call_later(self, delay, tick):
        self.due, self.tick = self.time + delay, tick
        if self.timer_step:
            self.due = math.ceil(self.due / self.timer_step) * self.timer_step
        return SimpleNamespace(cancel=lambda: setattr(self, "tick", None))

    def block(self, seconds):
        self.time += seconds

    def idle(self, seconds):
        end = self.time + seconds
        while self.tick and self.due <= end:
            self.time = max(self.time, self.due)
            self.tick()
        self.time = end


@pytest.fixture
def loop():
    return Loop()


@pytest.fixture
def clock(loop, monkeypatch):
    monkeypatch.setattr(clock_module, "time", SimpleNamespace(perf_counter=lambda: loop.time))
    monkeypatch.setattr(clock_module, "asyncio", SimpleNamespace(get_running_loop=lambda: loop))
    return BotClock()


def test_it_keeps_time_while_the_loop_keeps_up(loop, clock):
    started = clock.now()
    loop.idle(3)
    assert clock.now() - started == pytest.approx(3)
    assert (clock.lag, clock.pauses) == (0, 0)


@pytest.mark.parametrize(("platform", "rate"), [("win32", 1), ("linux", 0.77)])
def test_it_allows_for_the_coarse_timers_of_windows_only_there(loop, clock, monkeypatch, platform, rate):
    monkeypatch.setattr(clock_module, "sys", SimpleNamespace(platform=platform))
    loop.timer_step = 0.015625
    coarse = BotClock()
    started = coarse.now()
    loop.idle(10)
    assert (coarse.now() - started) / 10 == pytest.approx(rate, abs=0.005)


def test_it_stands_still_while_the_loop_is_blocked_and_never_catches_up(loop, clock):
    started = clock.now()
    loop.block(0.5)
    before_the_tick = clock.now()
    assert before_the_tick - started < 2 * TICK_S
    loop.idle(0)
    assert clock.now() == pytest.approx(before_the_tick)
    loop.idle(1)
    assert clock.now() == pytest.approx(before_the_tick + 1)


def test_an_alarm_rings_once_within_a_tick_of_its_time(loop, clock):
    rung, when = [], clock.now() + 0.105
    clock.set_alarm(when, lambda: rung.append(clock.now()))
    loop.idle(1)
    [rang] = rung
    assert when < rang <= when + TICK_S


def test_a_blocked_loop_puts_an_alarm_off(loop, clock):
    rung = []
    clock.set_alarm(clock.now() + 0.1, lambda: rung.append(True))
    loop.block(30)
    loop.idle(0.05)
    assert not rung
    loop.idle(0.06)
    assert rung


def test_a_cleared_alarm_does_not_ring(loop, clock):
    clock.set_alarm(clock.now(), pytest.fail)
    clock.clear_alarm(pytest.fail)
    clock.clear_alarm(pytest.fail)
    loop.idle(1)


def test_a_closed_clock_leaves_no_timer(loop, clock):
    loop.idle(1)
    clock.close()
    assert loop.tick is None


def test_a_pause_counts_once_whether_or_not_a_tick_has_seen_it(loop, clock):
    before = clock.pauses
    loop.block(PAUSE_S + 0.1)
    during = clock.pauses
    assert clock.paused_since(before)
    loop.idle(1)
    assert clock.paused_since(before) and not clock.paused_since(during)


def test_a_short_block_is_lag_and_no_pause(loop, clock):
    loop.block(PAUSE_S / 2)
    loop.idle(0)
    assert clock.lag > 0.05 and not clock.paused_since(0)
    loop.idle(1)
    assert clock.lag < 0.001


@pytest.mark.parametrize(
    ("rings", "is_cancelled", "raised"),
    [
        (True, False, TimeoutError),
        (False, True, asyncio.CancelledError),
        (True, True, asyncio.CancelledError),
    ],
)
def test_a_deadline_is_a_timeout_unless_the_task_was_also_cancelled(rings, is_cancelled, raised):
    async def wait():
        deadline, task = Deadline(BotClock(), float("inf")), asyncio.current_task()
        with pytest.raises(raised), deadline:
            if rings:
                deadline()
            if is_cancelled:
                task.cancel()
            await asyncio.Future()
        assert task.cancelling() == is_cancelled

    asyncio.run(wait())
