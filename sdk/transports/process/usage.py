"""Reads from Linux's /proc how a process and all its descendants spend their time."""

import os
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

IS_MEASURABLE = Path("/proc/thread-self/schedstat").exists() and Path("/proc/thread-self/children").exists()
"""Whether this system tells how long a thread has waited for a core, and what it has started."""

HAS_ENDED = (FileNotFoundError, ProcessLookupError, PermissionError)
"""What reading a process's files in /proc may raise once it has ended."""

# Places in /proc/PID/stat, counted from the field after the name.
_STATE, _CHILDREN_CPU_TIMES = 0, slice(13, 15)
_MOST_THREADS = 1024  # A look at a runaway family must still end soon.


class Look(NamedTuple):
    """What one look at the processes found."""

    core_wait_s: float
    """The waits for a core that have ended since the last look, added up over all threads."""
    is_ready: bool
    """Whether a thread has work to do, and so is running or is kept waiting by the machine."""


class ProcessUsage:
    """Follows one process and its descendants. `look` finds them, and `cpu_s` is quick."""

    def __init__(self) -> None:
        self._first_pids: list[int] = []
        self._cpu_of: dict[int, float] = {}
        self._waits_ns: dict[str, int] = {}
        self._seen_cpu_s = 0.0
        self._unseen_cpu_s = 0.0
        """What processes used after our last sight of them, which is known once their parent has waited."""

    def follow(self, pid: int) -> None:
        """Begin with this process. Where the system can't tell, nothing is ever found."""
        if IS_MEASURABLE:
            self._first_pids, self._cpu_of = [pid], {pid: 0.0}

    def cpu_s(self) -> float:
        """Give the CPU time used so far, with that of threads and processes that have ended."""
        for pid in self._cpu_of:
            self._read_cpu(pid)
        return self._seen_cpu_s + self._unseen_cpu_s

    def look(self) -> Look:
        known, waits_before_ns = set(self._cpu_of), self._waits_ns
        self._waits_ns = {}
        pids, counted_cpu_s, is_ready = list(self._first_pids), 0.0, False
        for pid in pids:  # It grows. Parents are read first, so that no child's time is counted twice.
            threads = _threads_of(pid)[: max(0, _MOST_THREADS - len(self._waits_ns))]
            with suppress(*HAS_ENDED):
                ticks = sum(map(int, stat_of(f"/proc/{pid}")[_CHILDREN_CPU_TIMES]))
                counted_cpu_s += ticks / os.sysconf("SC_CLK_TCK") + self._read_cpu(pid)
            for thread in threads:
                with suppress(*HAS_ENDED):
                    self._waits_ns[thread] = int(read_proc(f"{thread}/schedstat").split()[1])
                    children = _children_of(thread)
                    pids += children
                    # A new process doesn't count, or a chain of brief ones could compute unseen.
                    is_ready = is_ready or (pid in known and _is_ready(thread, children))
        for pid in known.difference(pids):
            if not Path(f"/proc/{pid}").exists():  # A list of children may lack one as another ends.
                del self._cpu_of[pid]
        self._unseen_cpu_s = max(self._unseen_cpu_s, counted_cpu_s - self._seen_cpu_s)
        waits_ns = (max(0, wait - waits_before_ns.get(thread, 0)) for thread, wait in self._waits_ns.items())
        return Look(sum(waits_ns) / 1e9, is_ready)

    def _read_cpu(self, pid: int) -> float:
        """Read a process's own CPU clock, which is exact where /proc counts hundredths of a second."""
        before_s = self._cpu_of.get(pid, 0.0)
        try:
            cpu_s = max(before_s, time.clock_gettime(~pid << 3 | 2))  # As clock_getcpuclockid() numbers it.
        except OSError:
            return 0
        self._cpu_of[pid] = cpu_s
        self._seen_cpu_s += cpu_s - before_s
        return cpu_s


def _threads_of(pid: int) -> list[str]:
    try:
        return [f"/proc/{pid}/task/{thread}" for thread in os.listdir(f"/proc/{pid}/task")]  # noqa: PTH208
    except HAS_ENDED:
        return []


def _children_of(thread: str) -> list[int]:
    try:
        return list(map(int, read_proc(f"{thread}/children").split()))
    except HAS_ENDED:
        return []


def _is_ready(thread: str, children: list[int]) -> bool:
    """R is running or waiting for a core. D is waiting for the disk, or for a child that `vfork` made."""
    state = stat_of(thread)[_STATE]
    return state == b"R" or (state == b"D" and not children)


def stat_of(process: str) -> list[bytes]:
    """Give the fields of the `stat` in a process's or a thread's folder, from the one after its name."""
    return read_proc(f"{process}/stat").rpartition(b")")[2].split()


def read_proc(path: str) -> bytes:
    """Read a small file of /proc, in a third of the time that `Path.read_bytes` takes.

    An empty one raises ProcessLookupError.
    """
    file = os.open(path, os.O_RDONLY)
    try:
        if data := os.read(file, 8192):
            return data
        raise ProcessLookupError
    finally:
        os.close(file)
