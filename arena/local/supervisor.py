"""Child processes that are restarted when they die, and never left behind."""

import json
import os
import signal
import subprocess
import time
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import psutil

from sdk.local import processes
from sdk.transports.process.family import kill_group

STOP_WITHIN_S = 9


class Stopped(Exception):
    """The operator asked for a stop."""


@dataclass
class ChildCommand:
    name: str
    command: list[str]
    environment: Mapping[str, str] = field(default_factory=dict)
    files: tuple[int, ...] = ()
    """File descriptors to hand down."""
    stop_order: int = 0
    """Those with a lower number are stopped first."""
    may_start: Callable[[], bool] = lambda: True


class _Session(subprocess.Popen[bytes]):
    """A child in a session of its own, so that Ctrl-C reaches us alone, and we can stop them in order."""

    def __init__(self, spec: ChildCommand) -> None:
        super().__init__(
            spec.command,
            env=os.environ | dict(spec.environment),
            stdin=subprocess.DEVNULL,
            pass_fds=spec.files,
            start_new_session=True,
            preexec_fn=processes.ask_for_sigterm_with_parent,
        )

    def terminate(self) -> None:
        super().terminate()
        self.send_signal(signal.SIGCONT)

    def kill(self) -> None:
        kill_group(self.pid)


class Supervisor:
    """Starts, restarts and stops children, and notes them in `folder` for `end_leftovers`.

    It handles signals, so use it from the main thread.
    """

    def __init__(self, folder: Path) -> None:
        self._record = folder / f"processes-{os.getpid()}.json"
        self._children: list[tuple[int, processes.KeptAlive[_Session]]] = []
        """Each with its `stop_order`."""
        self._is_stopping = False
        for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
            if signal.getsignal(number) != signal.SIG_IGN or number != signal.SIGHUP:  # nohup means it.
                signal.signal(number, self._ask_to_stop)

    def start(self, spec: ChildCommand) -> None:
        kept = processes.KeptAlive(spec.name, partial(_Session, spec), may_start=spec.may_start)
        self._children.append((spec.stop_order, kept))
        self.poll(0)

    def failures(self) -> dict[str, int]:
        """Return how often in a row each child has died soon after starting."""
        return {kept.name: kept.failures for _, kept in self._children}

    def poll(self, seconds: float) -> None:
        """Restart what has died, then wait. Raises Stopped once a signal has asked for that."""
        if self._is_stopping:
            raise Stopped
        for _, kept in self._children:
            before = kept.child
            if kept.keep() not in (None, before):
                self._note_children()
        time.sleep(seconds)

    def stop(self) -> None:
        for now in sorted({order for order, _ in self._children}):
            running = [kept.child for order, kept in self._children if kept.child and order == now]
            processes.stop(running, STOP_WITHIN_S)
            _wait_for_groups({child.pid for child in running})
        self._record.unlink(missing_ok=True)

    def _ask_to_stop(self, *_: object) -> None:
        self._is_stopping = True

    def _note_children(self) -> None:
        pids = [os.getpid(), *(kept.child.pid for _, kept in self._children if kept.child)]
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
                    kill_group(pid)  # No child loses data by this, not even Redis.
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
