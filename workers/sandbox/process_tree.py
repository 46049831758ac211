"""Measures, pauses and resumes all the processes of one running sandbox, from outside it."""

import os
import re
import signal
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, Self

from arena.core.upload_limits import MB
from workers.sandbox.bubblewrap import BOT_FOLDER, SCRATCH_FOLDER, SCRIPTS_FOLDER, SandboxLimits

_TICKS_PER_S = os.sysconf("SC_CLK_TCK")
_BYTES_PER_FILE = 1024  # What the kernel spends on even an empty file in a scratch folder.
_MEMORY_LINE = re.compile(rb"^(?:RssAnon|RssShmem|VmSwap|VmPTE):\s*(\d+)", re.MULTILINE)
_HAS_ENDED = (FileNotFoundError, ProcessLookupError, PermissionError)
# Places in /proc/PID/stat, counted from the field after the name.
_PARENT, _CPU_TIMES, _THREADS = 1, slice(11, 15), 17


class TreeUsage(NamedTuple):
    cpu_s: float = 0
    core_wait_s: float = 0
    """How long its threads have been ready to run, with no core free."""
    passed_limit: str = ""
    """A sentence that names the limit, if it is over one."""


class ProcessTree:
    """Reads the sandbox's own /proc, which lists its processes and no others."""

    def __init__(self, first_pid: int, limits: SandboxLimits) -> None:
        self._first_pid, self._limits = first_pid, limits
        self._root = f"/proc/{first_pid}/root"
        self._waits_ns: dict[str, int] = {}
        self._was_over_memory = False
        self.usage = TreeUsage()

    @classmethod
    def find(cls, bwrap_pid: int, limits: SandboxLimits) -> Self | None:
        """Give the tree under a bubblewrap, or None if it is still being set up or has ended."""
        pids = [int(name) for name in os.listdir("/proc") if name.isdigit()]  # noqa: PTH208
        for pid in sorted(pids, key=lambda pid: (pid <= bwrap_pid, pid)):  # Its child is most likely next.
            with suppress(*_HAS_ENDED):
                if int(_stat(f"/proc/{pid}")[_PARENT]) != bwrap_pid:
                    continue
                if not Path(f"/proc/{pid}/root{SCRIPTS_FOLDER}/enter.py").exists():
                    return None
                tree = cls(pid, limits)
                tree._offer_to_the_oom_killer()
                return tree
        return None

    def measure(self) -> TreeUsage:
        """Bring `usage` up to date. Once the tree has ended, it stays as it was."""
        with suppress(*_HAS_ENDED):
            self.usage = self._measure()
        return self.usage

    def pause(self) -> None:
        self._signal(signal.SIGSTOP)

    def resume(self) -> None:
        self._signal(signal.SIGCONT)

    def _measure(self) -> TreeUsage:
        ticks, threads, memories = 0, 0, [0]
        waits_ns: dict[str, int] = {}
        for process in self._processes():
            with suppress(*_HAS_ENDED):
                stat = _stat(process)
                ticks += sum(map(int, stat[_CPU_TIMES]))
                if process.endswith("/1"):  # bubblewrap's own, which only collects the times of orphans.
                    continue
                threads += int(stat[_THREADS])
                if threads > self._limits.processes:
                    break
                tasks = [f"{process}/task/{task}" for task in os.listdir(f"{process}/task")]  # noqa: PTH208
                memories.append(_memory_of(tasks))
                waits_ns |= _core_waits_of(tasks)
        waited_ns = sum(max(0, wait - self._waits_ns.get(task, 0)) for task, wait in waits_ns.items())
        self._waits_ns = waits_ns
        return TreeUsage(
            max(self.usage.cpu_s, ticks / _TICKS_PER_S),
            self.usage.core_wait_s + waited_ns / 1e9,
            self.usage.passed_limit or self._passed_limit(threads, memories),
        )

    def _passed_limit(self, threads: int, memories: list[int]) -> str:
        limits, scratch = self._limits, self._scratch_bytes()
        if threads > limits.processes:
            return f"the limit of {limits.processes} processes and threads"
        if scratch > limits.scratch_mb * MB:
            return f"the limit of {limits.scratch_mb} MB of scratch space"
        room = limits.memory_mb * MB - scratch
        # A process that is starting another shows its memory twice for a moment, so a sum must be seen twice.
        was_over, self._was_over_memory = self._was_over_memory, sum(memories) > room
        if max(memories) > room or (was_over and self._was_over_memory):
            return f"the memory limit of {limits.memory_mb} MB"
        return ""

    def _scratch_bytes(self) -> int:
        used = 0
        for folder in (SCRATCH_FOLDER, BOT_FOLDER):
            disk = os.statvfs(self._root + folder)
            if not disk.f_flag & os.ST_RDONLY:  # Only a build can write to the bot's folder.
                used += (disk.f_blocks - disk.f_bfree) * disk.f_frsize
                used += (disk.f_files - disk.f_ffree) * _BYTES_PER_FILE
        return used

    def _processes(self) -> list[str]:
        folder = f"{self._root}/proc"
        return [f"{folder}/{name}" for name in os.listdir(folder) if name.isdigit()]  # noqa: PTH208

    def _offer_to_the_oom_killer(self) -> None:
        """If the machine runs out of memory between two measures, a bot must die, and not the arena."""
        for name in os.listdir("/proc"):  # noqa: PTH208
            with suppress(OSError):
                if name.isdigit() and os.getpgid(int(name)) == self._first_pid:
                    Path(f"/proc/{name}/oom_score_adj").write_bytes(b"1000")

    def _signal(self, number: int) -> None:
        with suppress(*_HAS_ENDED):
            os.killpg(self._first_pid, number)


def _memory_of(tasks: list[str]) -> int:
    """Ask a process's threads in turn, since one that has ended shows no memory while the others go on."""
    for task in tasks:
        with suppress(*_HAS_ENDED):
            if kilobytes := _MEMORY_LINE.findall(_read(f"{task}/status")):
                return sum(map(int, kilobytes)) * 1024
    return 0


def _core_waits_of(tasks: list[str]) -> dict[str, int]:
    waits_ns = {}
    for task in tasks:
        with suppress(*_HAS_ENDED):
            waits_ns[task] = int(_read(f"{task}/schedstat").split()[1])
    return waits_ns


def _stat(process: str) -> list[bytes]:
    return _read(f"{process}/stat").rpartition(b")")[2].split()


def _read(path: str) -> bytes:
    """Read a small file of /proc, in a third of the time that `Path.read_bytes` takes."""
    file = os.open(path, os.O_RDONLY)
    try:
        if data := os.read(file, 8192):
            return data
        raise ProcessLookupError
    finally:
        os.close(file)
