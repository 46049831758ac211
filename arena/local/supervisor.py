"""Child processes that are restarted when they die, and never left behind."""

import ctypes
import json
import logging
import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import psutil

STOP_WITHIN_S = 9

_RESTART_AFTER_S = (0, 1, 2, 5)
_STEADY_S = 10
_PR_SET_PDEATHSIG = 1

log = logging.getLogger(__name__)


class Stopped(Exception):
    """The operator asked for a stop."""


@dataclass
class ChildCommand:
    name: str
    command: list[str]
    environment: Mapping[str, str] = field(default_factory=dict)
    files: tuple[int, ...] = ()
    """File descriptors to hand down."""
    stage: int = 0
    """Lower stages are stopped first."""
    may_start: Callable[[], bool] = lambda: True


@dataclass
class _Child:
    spec: ChildCommand
    process: subprocess.Popen[bytes] | None = None
    started_at: float = 0
    due_at: float = 0
    failures: int = 0


class Supervisor:
    """Starts, restarts and stops children, and notes them in `folder` for `end_leftovers`.

    It handles signals, so use it from the main thread.
    """

    def __init__(self, folder: Path) -> None:
        self._record = folder / f"processes-{os.getpid()}.json"
        self._children: list[_Child] = []
        self._is_stopping = False
        for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
            if signal.getsignal(number) != signal.SIG_IGN or number != signal.SIGHUP:  # nohup means it.
                signal.signal(number, self._ask_to_stop)

    def start(self, spec: ChildCommand) -> None:
        self._children.append(_Child(spec))
        self.poll(0)

    def failures(self) -> dict[str, int]:
        """Return how often in a row each child has died soon after starting."""
        return {child.spec.name: child.failures for child in self._children}

    def poll(self, seconds: float) -> None:
        """Restart what has died, then wait. Raises Stopped once a signal has asked for that."""
        if self._is_stopping:
            raise Stopped
        for child in self._children:
            if child.process and child.process.poll() is not None:
                self._schedule_restart(child, child.process)
            if child.process is None and time.monotonic() >= child.due_at and child.spec.may_start():
                self._spawn(child)
        time.sleep(seconds)

    def stop(self) -> None:
        for stage in sorted({child.spec.stage for child in self._children}):
            running = [
                child.process for child in self._children if child.process and child.spec.stage == stage
            ]
            for process in running:
                process.terminate()
                process.send_signal(signal.SIGCONT)
            deadline = time.monotonic() + STOP_WITHIN_S
            for process in running:
                with suppress(subprocess.TimeoutExpired):
                    process.wait(max(0, deadline - time.monotonic()))
                _kill_group(process.pid)
                process.wait()
            _wait_for_groups({process.pid for process in running})
        self._record.unlink(missing_ok=True)

    def _ask_to_stop(self, *_: object) -> None:
        self._is_stopping = True

    def _schedule_restart(self, child: _Child, process: subprocess.Popen[bytes]) -> None:
        _kill_group(process.pid)
        child.failures = 1 if time.monotonic() > child.started_at + _STEADY_S else child.failures + 1
        child.due_at = time.monotonic() + _RESTART_AFTER_S[min(child.failures, len(_RESTART_AFTER_S)) - 1]
        child.process = None
        log.warning("The %s ended with status %d. Starting it again.", child.spec.name, process.returncode)

    def _spawn(self, child: _Child) -> None:
        spec = child.spec
        # In a session of its own, so that Ctrl-C reaches us alone, and we can stop the children in order.
        child.process = subprocess.Popen(
            spec.command,
            env=os.environ | dict(spec.environment),
            stdin=subprocess.DEVNULL,
            pass_fds=spec.files,
            start_new_session=True,
            preexec_fn=_end_with_parent,
        )
        child.started_at = time.monotonic()
        pids = [os.getpid(), *(child.process.pid for child in self._children if child.process)]
        with suppress(OSError):  # A full disk must not end the arena.
            self._record.write_text(json.dumps([(pid, _born_at(pid)) for pid in pids]), encoding="utf-8")


def end_leftovers(folder: Path) -> None:
    """End the children of any supervisor of this folder that was killed outright."""
    for record in folder.glob("processes-*.json"):
        with suppress(ValueError, FileNotFoundError):
            supervisor, *children = json.loads(record.read_text(encoding="utf-8"))
            if _is_running(*supervisor):
                continue
            for pid, born_at in children:
                if _is_running(pid, born_at):
                    _kill_group(pid)  # No child loses data by this, not even Redis.
            _wait_for_groups({pid for pid, _ in children})
            record.unlink()


def _born_at(pid: int) -> float | None:
    """Return when the process started, which tells it from a later one with the same id."""
    with suppress(psutil.Error):
        process = psutil.Process(pid)
        if process.status() != psutil.STATUS_ZOMBIE:
            return process.create_time()
    return None


def _is_running(pid: int, born_at: float | None) -> bool:
    return born_at is not None and _born_at(pid) == born_at


def _kill_group(leader: int) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(leader, signal.SIGKILL)


def _wait_for_groups(leaders: Collection[int]) -> None:
    """Wait until these process groups are empty. A child's own children hold its port too."""

    def is_left(pid: int) -> bool:
        with suppress(OSError, psutil.Error):
            if os.getpgid(pid) in leaders:
                process = psutil.Process(pid)
                # It shows as a zombie once its first thread has ended, but has its files until the last has.
                return process.status() != psutil.STATUS_ZOMBIE or process.num_threads() > 1
        return False

    deadline = time.monotonic() + STOP_WITHIN_S
    while any(map(is_left, psutil.pids())) and time.monotonic() < deadline:
        time.sleep(0.02)


def _end_with_parent() -> None:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGTERM)
