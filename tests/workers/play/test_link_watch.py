"""Which faults a worker takes for its own."""

import asyncio
import time
from types import SimpleNamespace

import pytest
import redis

from arena.core import clock
from sdk.protocol.wire import Fault
from sdk.referee.player import Answer, RefereeError
from workers.play import link_watch
from workers.play.game import RemotePlayer


def test_only_calls_that_overlap_a_slow_or_failed_ping_were_cut(monkeypatch):
    world = SimpleNamespace(now=0, ping_s=0.001, is_away=False)
    monkeypatch.setattr(link_watch, "time", SimpleNamespace(monotonic=lambda: world.now))

    def ping():
        world.now += world.ping_s
        if world.is_away:
            raise redis.ConnectionError

    def was_cut(span, at):
        world.now = at
        return watch.was_cut_during([span])

    watch = link_watch.LinkWatch(ping)
    assert not was_cut((1, 9), at=10)
    world.ping_s = 2
    assert was_cut((10.05, 10.06), at=10.1)
    world.ping_s = 0.001
    assert [was_cut(span, at=20) for span in [(1, 9), (9, 11), (12, 13), (13, 14)]] == [
        False,
        True,
        True,
        False,
    ]
    world.is_away = True
    with pytest.raises(redis.ConnectionError):
        was_cut((20.01, 20.02), at=20.1)
    world.is_away = False
    assert was_cut((20.01, 20.02), at=30)


def test_a_certificates_dates_are_the_bots_fault_only_by_a_right_clock(monkeypatch):
    async def call(*_):
        return Answer(b"", 1, Fault.UNREACHABLE, "The TLS certificate was refused: certificate has expired.")

    player = RemotePlayer(SimpleNamespace(call=call), 1000, [])
    assert asyncio.run(player.call(b"", 1000)).fault is Fault.UNREACHABLE
    monkeypatch.setattr(clock, "now", lambda: time.time() - 86400)
    with pytest.raises(RefereeError, match="clock is wrong"):
        asyncio.run(player.call(b"", 1000))
