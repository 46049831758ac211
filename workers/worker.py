"""The `arena-worker` process: an RQ worker for heats, the upkeep in a thread, and children for other jobs."""

import logging
import os
import signal
import threading
import time
from contextlib import suppress
from types import FrameType
from typing import Any

from rq.exceptions import StopRequested
from rq.worker import WorkerStatus

from arena.cli.startup import wait_for_store
from arena.core import clock
from arena.service.context import Arena
from arena.store.database import follow_clock
from arena.store.jobs import HEATS
from arena.store.redis_errors import REDIS_ERRORS
from workers.jobs.job_worker import JobWorkers
from workers.rq_setup import InProcessWorker, run_rq_worker
from workers.state import WorkerState, create_state, current_state
from workers.upkeep.loop import run_upkeep

STOP_WITHIN_S = 8

log = logging.getLogger(__name__)


def work(arena: Arena) -> None:
    """Play heats and run jobs until SIGTERM or SIGINT, and then hand back the games in play."""
    assert arena.settings.redis_url
    wait_for_store(arena.store)
    _check_clock(arena)
    state = create_state(arena)
    job_workers = JobWorkers(state.name, state.sandbox)
    _stop_on_signals(state)
    state.sandbox.start()
    upkeep = threading.Thread(target=run_upkeep, args=(state, job_workers), name="upkeep", daemon=True)
    upkeep.start()

    def may_go_on() -> bool:
        state.note_progress()  # Waiting for a full Redis is not being stuck.
        return not state.stopping.is_set()

    while may_go_on():
        run_rq_worker(_HeatWorker, [HEATS], f"{state.name}-heats", arena.settings.redis_url, may_go_on)
    upkeep.join(timeout=2)
    job_workers.stop()
    state.sandbox.files.close()


def _check_clock(arena: Arena) -> None:
    with suppress(*REDIS_ERRORS):
        follow_clock(arena.store.database.redis)
    if error_s := clock.machine_error_s():
        log.warning(
            "This machine's clock is %s s %s Redis's, which the worker goes by. Correct the wrong one.",
            f"{abs(error_s):,.0f}",
            "ahead of" if error_s > 0 else "behind",
        )


class _HeatWorker(InProcessWorker):
    """Runs heats in this process, where they share their state with the upkeep and end when it is killed."""

    def heartbeat(self, *arguments: Any, **options: Any) -> None:
        """Count each wait for a heat as progress. A running heat notes its own."""
        super().heartbeat(*arguments, **options)
        if self.get_state() == WorkerStatus.IDLE:
            current_state().note_progress()

    def request_stop(self, signum: int, frame: FrameType | None) -> None:
        """End the heat as well. RQ would wait for it, and it may last for hours."""
        current_state().stopping.set()
        with suppress(*REDIS_ERRORS):
            super().request_stop(signum, frame)  # type: ignore[no-untyped-call]

    def check_for_suspension(self, burst: bool) -> None:
        """Act on a signal that came before RQ had installed its handlers."""
        if current_state().stopping.is_set():
            raise StopRequested
        super().check_for_suspension(burst)


def _stop_on_signals(state: WorkerState) -> None:
    """Handle signals until RQ does, and exit STOP_WITHIN_S after one even if Redis hangs."""

    def exit_in_time() -> None:
        state.stopping.wait()
        time.sleep(STOP_WITHIN_S)
        os._exit(0)  # The lease will lapse, and that hands the games back.

    threading.Thread(target=exit_in_time, name="stop", daemon=True).start()
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: state.stopping.set())
