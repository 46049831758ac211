"""Publishing results: asking for the ratings to be refitted, and ending tournaments."""

import time

from rq.job import Job, JobStatus

from arena.core.queue import QueueSnapshot
from arena.store import Store
from arena.store.ratings import FitProgress
from engine.rules import TABLE_SIZES

REFIT_EVERY_S = 2.0
AFTER_A_FAILURE_S = 30.0

_REST_PER_CPU_SECOND = 20
"""With hundreds of bots a fit is slow, so routine refits are spaced to use a twentieth of one core."""


class ResultPublisher:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._refits = {table_size: _RefitScheduler(store, table_size) for table_size in TABLE_SIZES}
        self._needed: dict[str, int] = {}
        """For each tournament that waits for a fit, the serial of rated games that the fit must reach."""

    def update(self, snapshot: QueueSnapshot) -> None:
        """End the tournaments that have no game left, and enqueue the refits and recounts that are due.

        A rated tournament first waits for a fit that has all its games, so that whoever sees it end finds it
        on the leaderboard. Unrated ones and the ladder's never wait.
        """
        if self._store.recount.is_due():
            self._store.workers.jobs.ensure_recount()
        progress = self._store.ratings.progress()
        over = [active.tournament for active in snapshot.tournaments if not (active.left or active.playing)]
        needed: dict[str, int] = {}
        awaited: set[int] = set()
        for tournament in over:
            table_size = tournament.options.table_size
            rated, fitted = progress[table_size]
            serial = min(rated, self._needed.get(tournament.id, rated))  # A restore may lower the serials.
            if tournament.rated and not tournament.ladder and fitted < serial:
                needed[tournament.id] = serial
                awaited.add(table_size)
            else:
                self._store.tournaments.close(tournament.id)
        self._needed = needed
        for table_size, refits in self._refits.items():
            refits.update(progress[table_size], is_awaited=table_size in awaited)


class _RefitScheduler:
    """Enqueues the refits of one table size, one at a time."""

    def __init__(self, store: Store, table_size: int) -> None:
        self._jobs = store.workers.jobs
        self._table_size = table_size
        self._job: Job | None = None
        self._routine_at = self._retry_at = 0.0

    def update(self, progress: FitProgress, is_awaited: bool) -> None:
        if self._job:
            self._follow(self._job)
        elif progress.is_stale and time.monotonic() >= (self._retry_at if is_awaited else self._routine_at):
            self._job = self._jobs.enqueue_refit(self._table_size)

    def _follow(self, job: Job) -> None:
        """Once the job has ended or is lost, decide when the next may start."""
        status, now = self._jobs.status(job), time.monotonic()
        if status in (JobStatus.QUEUED, JobStatus.STARTED):
            return
        cpu_s = job.return_value() if status == JobStatus.FINISHED else None
        if cpu_s is None:
            wait_s = AFTER_A_FAILURE_S if status == JobStatus.FAILED else REFIT_EVERY_S
            self._routine_at = self._retry_at = now + wait_s
        else:
            self._routine_at = now + max(REFIT_EVERY_S, _REST_PER_CPU_SECOND * cpu_s)
        self._job = None
