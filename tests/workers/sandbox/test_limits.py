"""The limits, and the time that a bot is charged. Each bot here takes only a bounded amount."""

import asyncio
from dataclasses import replace

import pytest

from sdk.authoring.loading import LoadError
from sdk.protocol.wire import Fault
from tests.workers.sandbox.inside import answers, first_request, returned, seen_inside, write_bot
from workers.sandbox.bot import playing
from workers.sandbox.bubblewrap import SandboxLimits

MEMORY, PROCESSES, SCRATCH = "memory limit of 80 MB", "limit of 8 processes", "limit of 32 MB of scratch"
HOLD = "[sys.executable, '-c', 'import time; held = b\"x\" * (30 << 20); time.sleep(20)']"
SPIN = """
def spin(seconds):
    end = time.process_time() + seconds
    while time.process_time() < end:
        pass
"""


@pytest.fixture
def small(sandbox):
    return replace(sandbox, limits=SandboxLimits(memory_mb=80, processes=8, scratch_mb=32))


@pytest.mark.parametrize(
    ("body", "limit"),
    [
        ("held = b'x' * (100 << 20)", MEMORY),
        (f"held = [subprocess.Popen({HOLD}) for _ in range(3)]", MEMORY),
        ("import mmap; held = mmap.mmap(-1, 100 << 20); held[::4096] = b'x' * 25600", MEMORY),
        ("Path('/dev/shm/file').write_bytes(b'x' * (30 << 20)); held = b'x' * (45 << 20)", MEMORY),
        ("held = [subprocess.Popen(['sleep', '20']) for _ in range(10)]", PROCESSES),
        ("import _thread; [_thread.start_new_thread(time.sleep, (20,)) for _ in range(10)]", PROCESSES),
        ("[Path(f'/tmp/{name}').write_bytes(bytes(1 << 20)) for name in range(40)]", SCRATCH),
        (
            "import tempfile\nwith tempfile.TemporaryFile() as file: file.writelines([bytes(1 << 20)] * 40)",
            SCRATCH,
        ),
    ],
    ids=["memory", "children", "shared", "files", "processes", "threads", "scratch", "deleted"],
)
def test_passing_a_limit_is_a_fault_that_names_it_and_shows_the_prints(small, tmp_path, body, limit):
    write_bot(tmp_path, f"print('about to')\n{body}\ntime.sleep(20)")
    (answer,) = answers(small, tmp_path)
    assert answer.fault is Fault.BAD_STATUS
    assert limit in answer.detail
    assert "about to" in answer.detail


def test_a_bot_that_passed_a_limit_starts_afresh(small, tmp_path):
    body = "if calls: held = b'x' * (100 << 20); time.sleep(20)\ncalls.append(1); return len(calls)"
    first, second, third = answers(small, write_bot(tmp_path, body, "calls = []"), times=3)
    assert MEMORY in second.detail
    assert returned(first) == returned(third) == 1


def test_output_is_limited_for_each_decision_and_only_its_end_is_kept(sandbox, tmp_path):
    body = "calls.append(1); print('x' * 700_000 * (1 + len(calls) // 3))"
    first, second, third = answers(sandbox, write_bot(tmp_path, body, "calls = []"), times=3)
    assert (first.fault, second.fault) == (None, None)
    assert "limit of 1 MB of output" in third.detail
    assert len(third.detail) < 2200


def test_a_crash_names_its_signal(sandbox, tmp_path):
    (answer,) = answers(sandbox, write_bot(tmp_path, "os.abort()"))
    assert "SIGABRT" in answer.detail


def test_memory_that_no_process_holds_cannot_be_had(sandbox, tmp_path):
    (answer,) = answers(sandbox, write_bot(tmp_path, "os.memfd_create('canary')"))
    assert "Function not implemented" in answer.detail


def test_multiprocessing_works(sandbox, tmp_path):
    body = "import multiprocessing\nwith multiprocessing.Pool(2) as pool: return pool.map(abs, [-1, -2])"
    assert seen_inside(sandbox, tmp_path, body) == [1, 2]


def test_loading_has_limits_too(small, tmp_path):
    hasty = replace(small, limits=replace(small.limits, load_s=0.3))
    with pytest.raises(LoadError, match=r"still loading after 0\.3 s"):
        answers(hasty, write_bot(tmp_path, top="time.sleep(20)"))
    with pytest.raises(LoadError, match=MEMORY):
        answers(small, write_bot(tmp_path, top="held = b'x' * (100 << 20); time.sleep(20)"))


def test_a_bot_that_sleeps_is_late_and_keeps_its_state(sandbox, tmp_path):
    write_bot(
        tmp_path, "calls.append(1); time.sleep(20 * (len(calls) == 1)); return len(calls)", "calls = []"
    )
    late, next_one = answers(sandbox, tmp_path, times=2, limit_ms=200)
    assert late.fault is Fault.TIMEOUT
    assert returned(next_one) == 2


def test_every_thread_is_charged(sandbox, tmp_path):
    top = """
        import hashlib
        from concurrent.futures import ThreadPoolExecutor
        def spin(seconds):
            end = time.thread_time() + seconds
            while time.thread_time() < end:
                hashlib.sha256(bytes(100_000))
    """
    write_bot(tmp_path, "list(ThreadPoolExecutor(8).map(spin, [0.008] * 8))", top)
    assert all(answer.ms >= 64 for answer in answers(sandbox, tmp_path, times=5))


def test_waiting_for_us_to_read_its_prints_is_not_charged(sandbox, tmp_path, monkeypatch):
    monkeypatch.setattr("sdk.transports.process.pipes._FLOOD_PAUSE_S", 0.03)
    body = "started = time.monotonic(); print('x' * 900_000); return (time.monotonic() - started) * 1000"
    (answer,) = answers(sandbox, write_bot(tmp_path, body))
    assert answer.ms < returned(answer) / 2


def test_the_time_of_all_its_processes_is_charged(sandbox, tmp_path):
    body = """
        for _ in range(4):
            if not os.fork():
                spin(0.1)
                os._exit(0)
        for _ in range(4):
            os.wait()
    """
    (answer,) = answers(sandbox, write_bot(tmp_path, body, SPIN))
    assert answer.ms > 320


def test_a_program_that_loads_while_it_waits_for_its_turn_has_no_fault(sandbox, tmp_path, monkeypatch):
    """Its sandbox is not there yet when the watch first tries to pause it."""
    monkeypatch.setattr("workers.sandbox.watch._IDLE_S", 0)
    monkeypatch.setattr("workers.sandbox.watch.LOOK_EVERY_S", 0.001)
    reply = '{"action": "stop", "memory": [7]}'
    (tmp_path / "main.py").write_text(
        f"import time\n{SPIN}\nspin(0.3); input(); print({reply!r}, flush=True); input()"
    )
    (tmp_path / "bot.toml").write_text("run = 'python main.py'")

    async def after_the_second_look():
        async with playing(sandbox, tmp_path) as player:
            await asyncio.sleep(1.1)
            return await player.call(first_request(), 20_000)

    assert returned(asyncio.run(after_the_second_look())) == 7


def test_a_bot_is_paused_between_its_decisions(sandbox, tmp_path):
    top = f"""{SPIN}
if not (child := os.fork()):
    os.setsid()
    spin(20)
    os._exit(0)
"""
    body = "return int(Path(f'/proc/{child}/schedstat').read_text().split()[0]) / 1e9"

    async def cpu_in_a_second_of_waiting():
        async with playing(sandbox, write_bot(tmp_path, body, top)) as player:
            before = returned(await player.call(first_request(), 20_000))
            await asyncio.sleep(1)
            return returned(await player.call(first_request(), 20_000)) - before

    assert asyncio.run(cpu_in_a_second_of_waiting()) < 0.15
