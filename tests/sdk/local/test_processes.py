"""Restarting and stopping child processes."""

import signal
import subprocess
import sys
from types import SimpleNamespace
from unittest.mock import Mock

import pytest

from sdk.local import processes


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now=0, monotonic=lambda: clock.now)
    monkeypatch.setattr(processes, "time", clock)
    return clock


def ended_with(status):
    return lambda: Mock(poll=lambda: status)


def test_a_child_that_keeps_dying_is_started_ever_less_often_until_it_has_run_for_a_while(clock):
    kept, children, started_at = processes.KeptAlive("child", ended_with(1)), [], []
    for clock.now in range(20):
        if (child := kept.keep()) and child not in children:
            children.append(child)
            started_at.append(clock.now)
    assert started_at == [0, 1, 3, 6, 12, 18]
    assert all(child.kill.called for child in children)

    clock.now = 30
    steady = kept.keep()
    clock.now = 60
    assert kept.keep() not in (None, steady)
    assert kept.failures == 1


def test_a_child_with_the_final_status_is_started_again_only_after_a_stop():
    kept = processes.KeptAlive("child", ended_with(3), final_status=3)
    first = kept.keep()
    assert kept.keep() is first
    processes.stop_keeping([kept])
    assert kept.keep() not in (None, first)


@pytest.mark.skipif(sys.platform == "win32", reason="It has no signals.")
@pytest.mark.process
def test_a_child_that_will_not_stop_is_killed():
    code = "import signal; signal.signal(signal.SIGTERM, signal.SIG_IGN); print(flush=True); signal.pause()"
    with subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE) as child:
        child.stdout.readline()
        processes.stop([child], grace_s=0.05)
        assert child.returncode == -signal.SIGKILL
