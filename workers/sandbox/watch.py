"""Watches a running sandbox: holds it to its limits, and pauses it while it has no work."""

import asyncio
import time
from collections.abc import Callable

from sdk.transports.process.child import ChildProcess
from workers.sandbox.bubblewrap import SandboxLimits
from workers.sandbox.process_tree import ProcessTree

LOOK_EVERY_S = 0.025

_LOOK_WHILE_PAUSED_S = 1.0
_IDLE_S = 0.01
_MOST_CPU_WHILE_PAUSED_S = 0.1


class SandboxWatch:
    """Looks at a bot's sandbox on a timer, since a look takes as long as a quick decision.

    When the timer finds the bot idle, it is paused until `start_work`.
    """

    def __init__(
        self, limits: SandboxLimits, child: Callable[[], ChildProcess | None], on_limit: Callable[[str], None]
    ) -> None:
        """`child` gives bubblewrap's process, which changes with a restart. `on_limit` must kill it."""
        self._limits, self._child, self._on_limit = limits, child, on_limit
        self._loop = asyncio.get_running_loop()
        self._timer: asyncio.TimerHandle | None = None
        self._tree: ProcessTree | None = None
        self._tree_pid: int | None = None
        self._is_working = self._is_paused = False
        self._stopped_at = self._cpu_when_paused_s = 0.0

    def start_work(self) -> None:
        self._is_working = True
        if self._is_paused or not self._timer:
            self._is_paused = False
            self._look_in(LOOK_EVERY_S)
            if tree := self._living_tree():
                tree.resume()

    def stop_work(self) -> None:
        self._is_working, self._stopped_at = False, time.monotonic()

    def check_limits(self) -> str:
        """Look at the sandbox now. If it has passed a limit, have it killed, and name the limit."""
        limit = tree.passed_limit() if (tree := self._living_tree()) else ""
        if limit:
            self._on_limit(limit)
        return limit

    def pause(self) -> None:
        tree = self._living_tree()
        if not tree and self._child():
            return  # Its sandbox is still being set up, so the next look pauses it.
        self._look_in(_LOOK_WHILE_PAUSED_S)
        if tree:  # First, or all that it computed until the signal would count as done while paused.
            tree.pause()
        if not self._is_paused:
            self._is_paused, self._cpu_when_paused_s = True, self._cpu_s()
        elif self._cpu_s() > self._cpu_when_paused_s + _MOST_CPU_WHILE_PAUSED_S:
            self._on_limit("the limit on computing between decisions, by waking itself while it was paused")

    def close(self) -> None:
        if self._timer:
            self._timer.cancel()

    def _cpu_s(self) -> float:
        if not (child := self._child()):
            return 0
        child.usage.look()
        return child.usage.cpu_s()

    def _living_tree(self) -> ProcessTree | None:
        pid = child.pid if (child := self._child()) else None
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
            self.check_limits()
        finally:
            if not self._is_working and time.monotonic() > self._stopped_at + _IDLE_S:
                self.pause()
