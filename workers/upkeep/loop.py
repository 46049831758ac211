"""The upkeep: the small, repeated tasks that go on in a thread while a heat occupies the worker.

Every worker sends heartbeats, puts back the games of lapsed leases, looks for games to play, and keeps its
job workers running. The one that holds a short lock also probes and withdraws bots, runs the ladder, asks for
refits and lost checks of uploads, ends tournaments, and keeps the contest going. All of it is safe to do
twice.
"""

import asyncio
import logging
import time
from collections.abc import Callable
from contextlib import suppress

from arena.service import uploads
from arena.store.redis_errors import REDIS_ERRORS, explain
from workers.jobs import contest
from workers.jobs.job_worker import JobWorkers
from workers.state import WorkerState
from workers.upkeep.bot_monitor import BotMonitor
from workers.upkeep.ladder.runner import Ladder
from workers.upkeep.results import ResultPublisher

TICK_S = 0.1
BEAT_S = 1.0

log = logging.getLogger(__name__)


def run_upkeep(state: WorkerState, job_workers: JobWorkers) -> None:
    """Do the upkeep until the worker stops."""

    async def run() -> None:
        tasks = [
            _RepeatedTask("job worker's restart", job_workers.keep_running),
            _RepeatedTask("upkeep", _Upkeep(state).tick),
        ]
        while not state.stopping.is_set():
            for task in tasks:
                task()
            await asyncio.sleep(TICK_S)
        with suppress(*REDIS_ERRORS):
            state.arena.store.workers.leave(state.name)

    asyncio.run(run())


class _Upkeep:
    def __init__(self, state: WorkerState) -> None:
        self._state = state
        self._store = state.arena.store
        self._results = ResultPublisher(self._store)
        self._monitor = BotMonitor(state.arena)
        self._ladder = Ladder(state.arena, self._monitor)
        self._beat_at = 0.0
        self._holds_lock = False
        self._announced = state.sandbox.report

    def tick(self) -> None:
        if time.monotonic() >= self._beat_at:
            self._beat()
        elif self._announced is not self._state.sandbox.report:
            self._announce_sandbox()
        if self._holds_lock:
            snapshot = self._store.queue.read()
            try:
                self._results.update(snapshot)
            finally:  # A failure in one must not stop the others.
                self._monitor.update(snapshot)
                self._ladder.update(snapshot)

    def _beat(self) -> None:
        state, store = self._state, self._store
        if not state.is_stuck:  # Health checks go by the heartbeat, so it must mean that games can be played.
            store.workers.beat(state.name, state.lag_s)
        self._holds_lock = store.workers.hold_upkeep(state.name)
        self._beat_at = time.monotonic() + BEAT_S
        if games := store.queue.sweep():
            log.warning("A worker went silent, so its %d games will be played again.", games)
        self._announce_sandbox()
        if not state.in_heat and any(active.left for active in store.queue.read().tournaments):
            store.workers.jobs.enqueue_heats(1)
        state.sandbox.files.drop_deleted()
        if self._holds_lock:
            store.recount.compact_if_due()
            uploads.enqueue_due(state.arena)
            contest.keep_up(state.arena)

    def _announce_sandbox(self) -> None:
        self._announced = self._state.sandbox.report
        self._store.sandboxes.announce(self._state.name, self._announced)


class _RepeatedTask:
    """Runs a task again and again. An error never ends it, and one that repeats is logged once."""

    def __init__(self, name: str, work: Callable[[], None]) -> None:
        self._name, self._work = name, work
        self._last_failure: str | None = None

    def __call__(self) -> None:
        try:
            self._work()
        except Exception as error:
            is_ours = not isinstance(error, REDIS_ERRORS)
            failure = f"The {self._name} failed: {type(error).__name__}" if is_ours else explain(error)
            if failure != self._last_failure:
                log.warning("%s", failure, exc_info=is_ours)
            self._last_failure = failure
        else:
            self._last_failure = None
