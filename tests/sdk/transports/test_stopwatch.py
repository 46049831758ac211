"""What a process is charged: the rule on scripted looks, and then real processes in local play."""

import asyncio
import os
import random
import subprocess
import sys
from contextlib import contextmanager
from types import SimpleNamespace

import pytest

from sdk.local.entrants import parse_entrant
from sdk.local.runner import GameRunner
from sdk.transports.process.child import BotStreams
from sdk.transports.process.stopwatch import LOOK_EVERY_S, MOST_STRETCH, ChargingStopwatch
from sdk.transports.process.usage import IS_MEASURABLE, Look
from tests.workers.sandbox.inside import first_request, returned, write_bot

LOOK_MS = LOOK_EVERY_S * 1000


class ScriptedProcess:
    """Stands for the clock, the process and its usage at once."""

    def __init__(self):
        self.usage, self.wall_ms, self.cpu_ms, self.last = self, 0, 0, None

    def spend(self, wall=LOOK_MS, cpu=0, waited=0, is_ready=False, has_unread=False):
        self.wall_ms += wall
        self.cpu_ms += cpu
        self.last = SimpleNamespace(look=Look(waited / 1000, is_ready), has_unread=has_unread)

    def now(self):
        return self.wall_ms / 1000

    def cpu_s(self):
        return self.cpu_ms / 1000

    def look(self):
        return self.last.look

    def has_unread_output(self):
        return self.last.has_unread


def readings_ms(spans):
    """Read the stopwatch after each span. The last one ends the work."""

    async def read():
        process = ScriptedProcess()
        stopwatch = ChargingStopwatch(process, process)
        stopwatch.start()
        for number, span in enumerate(spans, 1):
            process.spend(**span)
            yield (stopwatch.stop() if number == len(spans) else stopwatch.elapsed_s()) * 1000

    async def collect():
        return [reading async for reading in read()]

    return asyncio.run(collect())


ASLEEP, WORKING = {}, {"cpu": 5, "is_ready": True}
CROWDED = {"cpu": 10, "waited": 30, "is_ready": True}


@pytest.mark.parametrize(
    ("spans", "charged_ms"),
    [
        pytest.param([ASLEEP] * 4, 20, id="sleep"),
        pytest.param([CROWDED] * 6, 60, id="eight threads on two cores"),
        pytest.param([CROWDED] * 2 + [ASLEEP] * 20, 120, id="their waits pay for no later sleep"),
        pytest.param([{"is_ready": True}] * 8 + [{"cpu": 5, "waited": 40}], 5, id="one long wait for a core"),
        pytest.param([{"cpu": 1, "has_unread": True}] * 6 + [{"wall": 0}], 6, id="a full pipe"),
        pytest.param([WORKING] * 8 + [{"wall": 60}], 40 + LOOK_MS, id="we read the reply late"),
        pytest.param([{"is_ready": True}] * 200, 1000 / MOST_STRETCH, id="never gets a core"),
        pytest.param([{"wall": 2, "cpu": 1}], 2, id="quick"),
        pytest.param([{"wall": 2, "cpu": 16}], 16, id="quick on many cores"),
    ],
)
def test_work_is_charged_its_cpu_time_and_its_sleep(spans, charged_ms):
    assert readings_ms(spans)[-1] == pytest.approx(charged_ms)


def test_the_charge_never_steps_back_and_is_never_less_than_the_cpu_time():
    chance = random.Random(1)
    for _ in range(200):
        spans = [
            {
                "wall": chance.uniform(0, 12),
                "cpu": chance.choice([0, chance.uniform(0, 20)]),
                "waited": chance.choice([0, chance.uniform(0, 80)]),
                "is_ready": chance.random() < 0.5,
            }
            for _ in range(chance.randint(1, 12))
        ]
        readings = readings_ms(spans)
        assert readings == sorted(readings)
        assert readings[-1] >= sum(span["cpu"] for span in spans) - 1e-6


@contextmanager
def crowded_core(processes=3):
    """Keep one core busy, and give a line of Python that moves a process there."""
    pin = f"import os; os.sched_setaffinity(0, [{min(os.sched_getaffinity(0))}])"
    code = f"{pin}; import time; print(flush=True)\nwhile time.process_time() < 20: pass"
    # The kernel may share a core among sessions first, so each gets its own, as a bot does.
    hogs = [
        subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE, start_new_session=True)
        for _ in range(processes)
    ]
    try:
        for hog in hogs:
            hog.stdout.readline()
        yield pin
    finally:
        for hog in hogs:
            hog.kill()
            hog.communicate()


SPIN = """
import hashlib
from concurrent.futures import ThreadPoolExecutor
POOL = ThreadPoolExecutor(8)
def spin(seconds):
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        hashlib.sha256(bytes(100_000))
"""


def local_answer(folder, body, limit_ms):
    write_bot(folder, body, SPIN)
    with GameRunner({"bot": parse_entrant(str(folder))}, BotStreams()) as runner:
        return runner.run(runner.run(runner.player(0, "seed", 0)).call(first_request(), limit_ms))


@pytest.mark.skipif(not IS_MEASURABLE, reason="This system doesn't tell how a process spends its time.")
@pytest.mark.process
class TestLocalPlay:
    def test_waiting_for_a_core_is_not_charged(self, tmp_path):
        waited_ms = "int(Path('/proc/thread-self/schedstat').read_text().split()[1]) / 1e6"
        with crowded_core() as pin:
            body = f"""
                {pin}
                before, started = {waited_ms}, time.process_time()
                while {waited_ms} < before + 200:
                    spin(0.001)
                return (time.process_time() - started) * 1000
            """
            answer = local_answer(tmp_path, body, 20_000)
        assert returned(answer) <= answer.ms < returned(answer) + 100

    def test_every_thread_is_charged(self, tmp_path):
        assert local_answer(tmp_path, "list(POOL.map(spin, [0.008] * 8))", 20_000).ms >= 64

    def test_threads_that_waited_for_each_other_pay_for_no_sleep(self, tmp_path):
        answer = local_answer(tmp_path, "list(POOL.map(spin, [0.004] * 8)); time.sleep(0.3)", 50)
        assert answer.fault == "timeout"

    def test_children_that_no_one_waits_for_are_charged(self, tmp_path):
        body = """
            import signal
            signal.signal(signal.SIGCHLD, signal.SIG_IGN)
            for _ in range(4):
                if not (child := os.fork()):
                    spin(0.1)
                    os._exit(0)
                while Path(f"/proc/{child}").exists():
                    time.sleep(0.005)
        """
        assert local_answer(tmp_path, body, 20_000).ms > 300
