"""Ends a process together with all that it started, even if this process is killed first.

On Windows a job object does it. Elsewhere the family is a process group, and those that leave the group are
found by a variable in their environment. A small guard process waits to do the same if we can't.
"""

import os
import secrets
import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import psutil

from sdk.transports.process.launch import python_command

_GUARD = 'read -r _; exec "$@"'  # It costs no Python until our end of its input closes.
_GUARD_GRACE_S = 1
_MAX_SWEEPS = 10


class ProcessFamily:
    """A process and all that it starts.

    Start the process with `env`, in a session of its own (on Windows, suspended), and then `adopt` it.
    """

    def __init__(self, is_sandboxed: bool = False) -> None:
        self._is_sandboxed = is_sandboxed
        self._marker = f"PANDA_FAMILY_{secrets.token_hex(8).upper()}"
        self.env = {} if is_sandboxed else {self._marker: "1"}
        self._leader = 0
        self._descendants: list[psutil.Process] = []
        self._guard: subprocess.Popen[bytes] | None = None

    def adopt(self, pid: int) -> None:
        self._leader = pid
        if sys.platform == "win32":
            from sdk.transports.process.windows_job import WindowsJob

            self._job = WindowsJob(pid)
            psutil.Process(pid).resume()
        elif not self._is_sandboxed:
            self._start_guard()

    def adopt_our_children(self) -> None:
        """Make a family of whatever this process starts from now on. It ends when this process does."""
        if sys.platform == "win32":
            from sdk.transports.process.windows_job import WindowsJob

            self._job = WindowsJob(os.getpid())
        else:
            self._start_guard()
            os.environ.update(self.env)

    def note_descendants(self) -> None:
        """Remember who descends from the leader, which can't be seen once it has ended. It takes some ms."""
        if sys.platform != "win32" and not self._is_sandboxed and self._leader:
            with suppress(psutil.Error):
                self._descendants = psutil.Process(self._leader).children(recursive=True)

    def kill_group(self) -> None:
        """Kill the leader and those that stayed with it, at once."""
        if not self._leader:
            return
        if sys.platform == "win32":
            self._job.terminate()
        else:
            kill_group(self._leader)

    def end(self) -> None:
        """Kill whatever is left, for good. It takes some ms."""
        self.kill_group()
        leader, self._leader = self._leader, 0  # The number may be given to another process.
        if sys.platform == "win32" and leader:
            self._job.close()
        if self._guard:
            for process in self._descendants:
                with suppress(psutil.Error):
                    process.kill()
            _kill_marked(self._marker)
            with self._guard as guard:
                guard.kill()
            os.environ.pop(self._marker, None)

    def _start_guard(self) -> None:
        self._guard = subprocess.Popen(
            ["/bin/sh", "-c", _GUARD, "guard", *python_command(__name__), str(self._leader), self._marker],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )


@contextmanager
def ending_our_children() -> Iterator[None]:
    """End whatever this process starts inside `with`, for a bot that runs in this process."""
    family = ProcessFamily()
    family.adopt_our_children()
    try:
        yield
    finally:
        family.end()


def main() -> None:
    """The guard's work, once the family's owner has died. The leader gets a moment to end by itself."""
    leader, marker = int(sys.argv[1]), sys.argv[2]
    if leader:
        deadline = time.monotonic() + _GUARD_GRACE_S
        with suppress(psutil.Error):
            process = psutil.Process(leader)
            while time.monotonic() < deadline and process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.02)
        kill_group(leader)
    _kill_marked(marker)


def kill_group(leader: int) -> None:
    if sys.platform != "win32":
        with suppress(ProcessLookupError, PermissionError):  # macOS gives the second for a group of zombies.
            os.killpg(leader, signal.SIGKILL)


def _kill_marked(marker: str) -> None:
    """Kill each process that inherited the marker. One may start another meanwhile, so look again."""
    for _ in range(_MAX_SWEEPS):
        marked = [pid for pid in psutil.pids() if pid != os.getpid() and _has_marker(pid, marker)]
        if not marked:
            return
        for pid in marked:
            with suppress(psutil.Error):
                psutil.Process(pid).kill()


def _has_marker(pid: int, marker: str) -> bool:
    try:
        return marker in psutil.Process(pid).environ()
    except (psutil.Error, OSError):
        return False
