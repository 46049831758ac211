"""What must go on while a heat holds the worker.

Every worker beats, sweeps and looks for work. The one that holds a short lock also probes bots, withdraws
them, runs the ladder and keeps the score. All of it is safe to do twice.
"""

import asyncio
import logging
import time
from collections.abc import Callable
from contextlib import suppress

from arena.store.database import REDIS_ERRORS, explain
from arena.transports.connections import BotConnections
from workers.bot_monitor import BotMonitor
from workers.ladder.runner import Ladder
from workers.scorer import Scorer
from workers.state import WorkerState

TICK_S = 0.1
BEAT_S = 1.0

log = logging.getLogger(__name__)


def keep_up(state: WorkerState) -> None:
    async def run() -> None:
        async with BotConnections(state.arena.settings.allowed_networks) as connections:
            await _Upkeep(state, connections).run()

    asyncio.run(run())


def keep_score(state: WorkerState) -> None:
    """It needs a thread of its own: a fit of thousands of versions outlasts the heartbeat and the lock."""
    tick = _RepeatedTask("scoring", Scorer(state.arena.store).update)
    while not state.stopping.wait(TICK_S):
        if state.holds_upkeep:
            tick()


class _Upkeep:
    def __init__(self, state: WorkerState, connections: BotConnections) -> None:
        self._state = state
        self._store = state.arena.store
        self._monitor = BotMonitor(state.arena, connections)
        self._ladder = Ladder(state.arena, self._monitor)
        self._beat_at = 0.0

    async def run(self) -> None:
        tick = _RepeatedTask("upkeep", self._tick)
        while not self._state.stopping.is_set():
            tick()
            await asyncio.sleep(TICK_S)
        with suppress(*REDIS_ERRORS):
            self._store.workers.leave(self._state.name)

    def _tick(self) -> None:
        if time.monotonic() >= self._beat_at:
            self._beat()
        if self._state.holds_upkeep:
            snapshot = self._store.queue.read()
            self._monitor.update(snapshot)
            self._ladder.update(snapshot)

    def _beat(self) -> None:
        state, store = self._state, self._store
        store.workers.beat(state.name, state.lag_s)
        state.holds_upkeep = store.workers.hold_upkeep(state.name)
        self._beat_at = time.monotonic() + BEAT_S
        if games := store.queue.sweep():
            log.warning("A worker went silent, so its %d games will be played again.", games)
        if not state.in_heat and any(active.left for active in store.queue.read().tournaments):
            store.workers.call_heats(1)


class _RepeatedTask:
    """Work that is done again and again. Nothing may end it, and trouble that lasts is logged once."""

    def __init__(self, name: str, work: Callable[[], None]) -> None:
        self._name, self._work = name, work
        self._trouble: str | None = None

    def __call__(self) -> None:
        try:
            self._work()
        except Exception as error:
            is_ours = not isinstance(error, REDIS_ERRORS)
            trouble = f"The {self._name} failed: {type(error).__name__}" if is_ours else explain(error)
            if trouble != self._trouble:
                log.warning("%s", trouble, exc_info=is_ours)
            self._trouble = trouble
        else:
            self._trouble = None
