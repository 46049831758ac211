"""Keeps child processes alive, stops them, and has them end with their parent.

`panda`, `arena up` and `arena-worker` all do so through this module. A child ends with its parent by watching
a pipe from it or, under `arena up`, by a signal from Linux. Three kinds of process have other ways:

- A bot on this machine may be any program, and may be stuck. It is restarted on its own clock, and a guard
  process kills it with all that it started (sdk/transports/process/family.py).
- An uploaded bot has bubblewrap's `--die-with-parent`, which ends all that is in the sandbox.
- The API's processes look at their parent's id, since gunicorn starts and replaces them that way.
"""

import ctypes
import logging
import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from multiprocessing.connection import wait
from multiprocessing.context import SpawnProcess
from typing import Any, Generic, Protocol, TypeVar

MAX_PROCESSES = 60  # Windows can wait for few more at once.

_STEADY_S = 10
_PR_SET_PDEATHSIG = 1

log = logging.getLogger(__name__)


class Child(Protocol):
    """A process, with these methods as `subprocess.Popen` has them. Each is harmless once it has ended."""

    def poll(self) -> int | None: ...
    def terminate(self) -> None: ...
    def kill(self) -> None: ...


C = TypeVar("C", bound=Child)


@dataclass
class KeptAlive(Generic[C]):
    """A child that is started again when it dies. Call `keep` every moment."""

    name: str
    start: Callable[[], C]
    child: C | None = None
    may_start: Callable[[], bool] = lambda: True
    waits_s: Sequence[float] = (0, 1, 2, 5)
    """How long to wait after the first failure, the second, and so on."""
    final_status: int | None = None
    """The exit status after which another start would be of no use."""
    failures: int = 0
    """How often in a row it has died soon after starting."""
    _started_at: float = field(default_factory=time.monotonic)
    _due_at: float = 0

    def keep(self) -> C | None:
        """Start the child if that is due, and return it, if there is one."""
        now = time.monotonic()
        if self.child and (status := self.child.poll()) not in (None, self.final_status):
            log.warning("The %s ended with status %d. Starting it again.", self.name, status)
            self.child.kill()  # This frees what it has left behind.
            self.child = None
            self.failures = 1 if now > self._started_at + _STEADY_S else self.failures + 1
            self._due_at = now + self.waits_s[min(self.failures, len(self.waits_s)) - 1]
        if not self.child and now >= self._due_at and self.may_start():
            self.child, self._started_at = self.start(), now
        return self.child


def stop(children: Collection[Child], grace_s: float = 3) -> None:
    """Ask the children to end, and kill those that haven't after `grace_s`."""
    for child in children:
        child.terminate()
    wait_for(children, grace_s)
    for child in children:
        child.kill()
    wait_for(children, float("inf"))


def stop_keeping(kept: Collection[KeptAlive[C]], grace_s: float = 3) -> None:
    """Stop the children, until `keep` is called again."""
    stop([each.child for each in kept if each.child], grace_s)
    for each in kept:
        each.child = None


def wait_for(children: Collection[Child], within_s: float) -> None:
    deadline = time.monotonic() + within_s
    while any(child.poll() is None for child in children) and time.monotonic() < deadline:
        time.sleep(0.005)


def end_with_parent(lifeline: int, last_act: Callable[[], None] = lambda: None) -> None:
    """Exit as soon as the parent's end of the pipe `lifeline` closes, as it does when the parent dies."""

    def watch() -> None:
        wait([lifeline])
        try:
            last_act()
        finally:
            os._exit(1)

    threading.Thread(target=watch, name="lifeline", daemon=True).start()


def ask_for_sigterm_with_parent() -> None:
    """Have Linux end a program that watches no lifeline, such as Redis. This is for `preexec_fn`."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGTERM)


class PythonChild(SpawnProcess):
    """Spawning is the one way that every platform has, and the only safe one once a bot has threads."""

    def poll(self) -> int | None:
        return self.exitcode


def start(target: Callable[..., object], *args: Any) -> PythonChild:
    """Call a function in a new interpreter, which ends with this one."""
    child = PythonChild(target=_run, args=(target, args))
    child.start()
    return child


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _run(target: Callable[..., object], args: tuple[Any, ...]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle.
    if parent := multiprocessing.parent_process():
        end_with_parent(parent.sentinel)
    target(*args)
