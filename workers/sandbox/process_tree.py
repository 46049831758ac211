"""Checks the limits of all the processes of one running sandbox, and pauses them, from outside it."""

import os
import re
import signal
from contextlib import suppress
from pathlib import Path
from typing import Self

from arena.core.upload_limits import MB
from sdk.transports.process.usage import HAS_ENDED, read_proc, stat_of
from workers.sandbox.bubblewrap import BOT_FOLDER, SCRATCH_FOLDER, SCRIPTS_FOLDER, SandboxLimits

_BYTES_PER_FILE = 1024  # What the kernel spends on even an empty file in a scratch folder.
_MEMORY_LINE = re.compile(rb"^(?:RssAnon|RssShmem|VmSwap|VmPTE):\s*(\d+)", re.MULTILINE)
# Places in /proc/PID/stat, counted from the field after the name.
_PARENT, _THREADS = 1, 17


class ProcessTree:
    """Reads the sandbox's own /proc, which lists its processes and no others."""

    def __init__(self, first_pid: int, limits: SandboxLimits) -> None:
        self._first_pid, self._limits = first_pid, limits
        self._root = f"/proc/{first_pid}/root"
        self._was_over_memory = False
        self._passed = ""

    @classmethod
    def find(cls, bwrap_pid: int, limits: SandboxLimits) -> Self | None:
        """Give the tree under a bubblewrap, or None if it is still being set up or has ended."""
        pids = [int(name) for name in os.listdir("/proc") if name.isdigit()]  # noqa: PTH208
        for pid in sorted(pids, key=lambda pid: (pid <= bwrap_pid, pid)):  # Its child is most likely next.
            with suppress(*HAS_ENDED):
                if int(stat_of(f"/proc/{pid}")[_PARENT]) != bwrap_pid:
                    continue
                # bubblewrap makes the process group after the mounts. Until then no signal would pause it.
                if os.getpgid(pid) != pid or not Path(f"/proc/{pid}/root{SCRIPTS_FOLDER}/enter.py").exists():
                    return None
                tree = cls(pid, limits)
                tree._offer_to_the_oom_killer()
                return tree
        return None

    def passed_limit(self) -> str:
        """Name the first limit that the sandbox was seen to pass, if it has passed one."""
        with suppress(*HAS_ENDED):
            self._passed = self._passed or self._limit_passed_by(*self._threads_and_memories())
        return self._passed

    def pause(self) -> None:
        self._signal(signal.SIGSTOP)

    def resume(self) -> None:
        self._signal(signal.SIGCONT)

    def _threads_and_memories(self) -> tuple[int, list[int]]:
        threads, memories = 0, [0]
        for process in self._processes():
            if process.endswith("/1"):  # bubblewrap's own.
                continue
            with suppress(*HAS_ENDED):
                threads += int(stat_of(process)[_THREADS])
                if threads > self._limits.processes:
                    break
                tasks = [f"{process}/task/{task}" for task in os.listdir(f"{process}/task")]  # noqa: PTH208
                memories.append(_memory_of(tasks))
        return threads, memories

    def _limit_passed_by(self, threads: int, memories: list[int]) -> str:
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
        _raise_oom_score(self._first_pid)  # A child that starts after the list below is read inherits this.
        for name in os.listdir("/proc"):  # noqa: PTH208
            with suppress(OSError):
                if name.isdigit() and os.getpgid(int(name)) == self._first_pid:
                    _raise_oom_score(int(name))

    def _signal(self, number: int) -> None:
        with suppress(*HAS_ENDED):
            os.killpg(self._first_pid, number)


def _raise_oom_score(pid: int) -> None:
    with suppress(OSError):
        Path(f"/proc/{pid}/oom_score_adj").write_bytes(b"1000")


def _memory_of(tasks: list[str]) -> int:
    """Ask a process's threads in turn, since one that has ended shows no memory while the others go on."""
    for task in tasks:
        with suppress(*HAS_ENDED):
            if kilobytes := _MEMORY_LINE.findall(read_proc(f"{task}/status")):
                return sum(map(int, kilobytes)) * 1024
    return 0
