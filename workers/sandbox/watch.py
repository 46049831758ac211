"""Watches a running sandbox: keeps the time that it is charged, its limits, and its pauses."""

import asyncio
from collections.abc import Callable

from sdk.transports.clock import BotClock
from workers.sandbox.bubblewrap import SandboxLimits
from workers.sandbox.process_tree import ProcessTree, TreeUsage

LOOK_EVERY_S = 0.025
MOST_STRETCH = 10
"""However busy the machine is, a bot holds the worker for at most so many times what it is charged."""

_LOOK_WHILE_PAUSED_S = 1.0
_FRESH_S = 0.005
_IDLE_S = 0.01
_CPU_ERROR_S = 0.02  # The kernel gives two counts for a process, each in whole hundredths of a second.
_MOST_CPU_WHILE_PAUSED_S = 0.1
_UNCHARGED_SHARE, _UNCHARGED_S = 0.2, 0.1


class SandboxWatch:
    """The clock of one bot's process, which runs only between `start_work` and `stop_work`.

    Work is charged its wall time less the wait for a core, and never less than its CPU time. So a busy
    machine costs a bot nothing, and more cores gain it nothing. Measuring takes as long as a quick decision,
    so it is done on a timer. When the timer finds the bot idle, it is paused until it has work. One that has
    been seen to compute between its decisions is paused as soon as it has answered.
    """

    def __init__(
        self,
        clock: BotClock,
        limits: SandboxLimits,
        pid: Callable[[], int | None],
        on_limit: Callable[[str], None],
    ) -> None:
        """`pid` gives bubblewrap's, which changes with a restart. `on_limit` must kill it."""
        self._clock, self._limits, self._pid, self._on_limit = clock, limits, pid, on_limit
        self._loop = asyncio.get_running_loop()
        self._alarms: dict[Callable[[], object], float] = {}
        self._timer: asyncio.TimerHandle | None = None
        self._tree: ProcessTree | None = None
        self._tree_pid: int | None = None
        self._cpu_s = self._core_wait_s = 0.0
        """Totals over all of the bot's restarts."""
        self._measured_at = self._stopped_at = 0.0
        self._is_working = self._is_paused = False
        self._charged_s = self._charged_before_s = 0.0
        self._started_at = self._free_cpu_s = self._wait_before_s = self._cpu_when_paused_s = 0.0

    @property
    def used_s(self) -> float:
        """All that the bot has cost so far, with what it computed between its decisions."""
        return max(self._charged_s, self._cpu_s)

    def start_work(self) -> None:
        self._is_working, self._started_at = True, self._clock.now()
        if self._is_paused or not self._timer:
            self._is_paused, self._measured_at = False, self._started_at
            self._look_in(LOOK_EVERY_S)
            if tree := self._living_tree():
                tree.resume()
        # What it computed since the last measure belongs to earlier work.
        self._free_cpu_s = self._cpu_s + self._started_at - self._measured_at + _CPU_ERROR_S
        self._wait_before_s, self._charged_before_s = self._core_wait_s, self._charged_s

    def stop_work(self) -> None:
        self.now()
        self._is_working, self._stopped_at = False, self._clock.now()
        if self._cpu_s > self._charged_s * (1 + _UNCHARGED_SHARE) + _UNCHARGED_S:
            self.measure()
            self._pause()

    def now(self) -> float:
        """Give the time charged so far."""
        if self._is_working:
            now = self._clock.now()
            work_s = now - self._started_at
            if work_s > _FRESH_S:
                if now - self._measured_at > _FRESH_S:
                    self.measure()
                unhindered_s = work_s - (self._core_wait_s - self._wait_before_s)
                work_s = max(unhindered_s, self._cpu_s - self._free_cpu_s, work_s / MOST_STRETCH)
            self._charged_s = self._charged_before_s + work_s
        return self._charged_s

    def set_alarm(self, when: float, callback: Callable[[], object]) -> None:
        self._alarms[callback] = when

    def clear_alarm(self, callback: Callable[[], object]) -> None:
        self._alarms.pop(callback, None)

    def measure(self) -> str:
        """Look at the sandbox now. If it has passed a limit, have it killed, and name the limit."""
        self._measured_at = self._clock.now()
        if not (tree := self._living_tree()):
            return ""
        before: TreeUsage = tree.usage
        usage = tree.measure()
        self._cpu_s += usage.cpu_s - before.cpu_s
        self._core_wait_s += usage.core_wait_s - before.core_wait_s
        if usage.passed_limit:
            self._on_limit(usage.passed_limit)
        return usage.passed_limit

    def close(self) -> None:
        if self._timer:
            self._timer.cancel()

    def _living_tree(self) -> ProcessTree | None:
        pid = self._pid()
        if pid != self._tree_pid or not self._tree:
            self._tree = ProcessTree.find(pid, self._limits) if pid else None
            self._tree_pid = pid
        return self._tree

    def _look_in(self, seconds: float) -> None:
        self.close()
        self._timer = self._loop.call_later(seconds, self._look)

    def _look(self) -> None:
        self._look_in(LOOK_EVERY_S)
        try:
            self.measure()
        finally:
            if self._is_working:
                self._ring_alarms()
            elif self._clock.now() > self._stopped_at + _IDLE_S:
                self._pause()

    def _ring_alarms(self) -> None:
        now = self.now()
        for callback in [callback for callback, when in self._alarms.items() if when <= now]:
            del self._alarms[callback]
            callback()

    def _pause(self) -> None:
        self._look_in(_LOOK_WHILE_PAUSED_S)
        if not self._is_paused:
            self._is_paused, self._cpu_when_paused_s = True, self._cpu_s
        elif self._cpu_s > self._cpu_when_paused_s + _MOST_CPU_WHILE_PAUSED_S:
            self._on_limit("the limit on computing between decisions, by waking itself while it was paused")
        if tree := self._living_tree():
            tree.pause()
