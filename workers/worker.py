"""The RQ worker, with the upkeep in threads beside it."""

import os
import signal
import threading
import time

from rq import SimpleWorker
from rq.exceptions import StopRequested
from rq.job import Job
from rq.queue import Queue
from rq.serializers import JSONSerializer

from arena.cli.startup import wait_for_store
from arena.service.context import Arena
from arena.store.database import REDIS_ERRORS, connect
from arena.store.workers import QUEUE
from workers.state import WorkerState, create_state, current_state
from workers.upkeep import keep_score, keep_up

STOP_WITHIN_S = 8


class _HeatWorker(SimpleWorker):
    """It does not fork: a forked child would outlive a killed worker, and play on unwatched."""

    max_connection_wait_time = 1

    def _install_signal_handlers(self) -> None:
        """RQ's own would wait for the job, and need Redis."""

    def subscribe(self) -> None:
        """RQ's remote commands are meant for forked jobs."""

    def dequeue_job_and_maintain_ttl(
        self, timeout: int | None, max_idle_time: int | None = None
    ) -> tuple[Job, Queue] | None:
        """Wait a second at a time, to see a stop."""
        while not current_state().stopping.is_set():
            if found := super().dequeue_job_and_maintain_ttl(1, max_idle_time=1):
                return found
        raise StopRequested


def work(arena: Arena) -> None:
    """Play heats until SIGTERM or SIGINT, and then hand back the games in play."""
    assert arena.settings.redis_url
    wait_for_store(arena.store)
    state = create_state(arena)
    _stop_on_signals(state)
    upkeep = threading.Thread(target=keep_up, args=(state,), name="upkeep", daemon=True)
    scoring = threading.Thread(target=keep_score, args=(state,), name="scoring", daemon=True)
    upkeep.start()
    scoring.start()
    redis = connect(arena.settings.redis_url)  # RQ lengthens the timeouts of the client that it is given.
    while not state.stopping.is_set():
        try:
            _HeatWorker([QUEUE], connection=redis, serializer=JSONSerializer).work(logging_level="CRITICAL")
        except (*REDIS_ERRORS, OSError):
            time.sleep(0.5)  # RQ's worker quits on most trouble with Redis, which the upkeep reports.
    upkeep.join(timeout=2)
    scoring.join(timeout=0.2)
    if scoring.is_alive():
        os._exit(0)  # In the middle of a fit, numpy's BLAS can hang an ordinary exit for ever.


def _stop_on_signals(state: WorkerState) -> None:
    def give_up_in_time() -> None:
        state.stopping.wait()
        time.sleep(STOP_WITHIN_S)
        os._exit(0)  # Redis is away. The lease will lapse, and that hands the games back.

    threading.Thread(target=give_up_in_time, name="stop", daemon=True).start()
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: state.stopping.set())
