"""The arena's RQ queues, and enqueueing jobs on them.

To add a kind of job, write its function in workers/jobs, put its queue in JOB_QUEUES, and give JobQueues
a method that enqueues it. Arguments and results are JSON. A job may run twice, so that must do no harm.
"""

import time
from contextlib import suppress
from typing import Any, Literal

from msgspec import convert
from rq import Queue, Retry
from rq.exceptions import DuplicateJobError, NoSuchJobError
from rq.job import Job, JobStatus
from rq.serializers import JSONSerializer

from arena.core.model import Uploaded
from arena.store import keys
from arena.store.database import RedisClient
from sdk.referee.check import Finding

HEATS = "heats"
REFITS = "refits"
RECOUNTS = "recounts"
UPLOADS = "uploads"
HAND_INS = "hand-ins"
RECHECKS = "rechecks"
SCORES = "scores"
SIMILARITY = "similarity"
ANALYSES = "analyses"
REVIEWS = "reviews"

JOB_QUEUES = (REFITS, RECOUNTS, SCORES, HAND_INS, UPLOADS, RECHECKS, SIMILARITY, ANALYSES, REVIEWS)
"""The queues of ordinary jobs, the most urgent first. Heats have a worker of their own."""

SANDBOX_QUEUES = (HAND_INS, UPLOADS, RECHECKS, SIMILARITY)
"""Those whose jobs run uploaded code, and so need a worker with a sandbox."""

JOB_HEARTBEAT_S = 2
"""How often an RQ worker notes that its job is still running."""

CHECK_JOB_S = 900
"""The longest that a build and a check may take."""

_LOST_AFTER_S = 3 * JOB_HEARTBEAT_S
_LAST_SEEN_KEPT_S = 3600
_FAILURES_KEPT_S = 3600
_ANALYSIS_JOB_S = 60
_REVIEW_JOB_S = 120
_LOOK_EVERY_S = 0.05
_UNDER_WAY = (JobStatus.QUEUED, JobStatus.STARTED)


class JobQueues:
    def __init__(self, redis: RedisClient) -> None:
        self._redis = redis
        self._queues = {
            name: Queue(name, connection=redis, serializer=JSONSerializer) for name in (HEATS, *JOB_QUEUES)
        }

    def _enqueue(self, queue: str, function: str, *arguments: object, timeout_s: int, **options: Any) -> Job:
        """Enqueue a call. Its result is dropped, unless `options` give it a `result_ttl`."""
        options = {"job_timeout": timeout_s, "result_ttl": 0, "failure_ttl": _FAILURES_KEPT_S} | options
        return self._queues[queue].enqueue(function, *arguments, **options)

    def _enqueue_once(self, id: str, queue: str, function: str, *arguments: object, **options: Any) -> None:
        """Enqueue a call as the job with this id, unless another process just has."""
        with suppress(DuplicateJobError):
            self._enqueue(queue, function, *arguments, job_id=id, unique=True, **options)

    def _job(self, id: str) -> Job:
        return Job(id, connection=self._redis, serializer=JSONSerializer)

    def enqueue_heats(self, wanted: int) -> None:
        """Enqueue heats until `wanted` of them are waiting."""
        for _ in range(wanted - self._queues[HEATS].count):
            self._enqueue(HEATS, "workers.play.heat.run", timeout_s=-1)

    def enqueue_refit(self, table_size: int) -> Job:
        return self._enqueue(
            REFITS, "workers.jobs.refit", table_size, timeout_s=3600, retry=Retry(max=2), result_ttl=60
        )

    def ensure(
        self,
        id: str,
        queue: str,
        function: str,
        *arguments: object,
        timeout_s: int,
        rests_after_failure: bool = False,
        **options: Any,
    ) -> None:
        """Enqueue a call, unless the job with this id is waiting or running.

        With `rests_after_failure`, one that has failed is not enqueued again for an hour.
        """
        job = self._job(id)
        status = self.status(job)
        if status in _UNDER_WAY or (rests_after_failure and status == JobStatus.FAILED):
            return
        if status:
            job.delete()
        # Without a description RQ would log the arguments, which may be for staff only.
        self._enqueue_once(id, queue, function, *arguments, timeout_s=timeout_s, description=id, **options)

    def is_under_way(self, id: str) -> bool:
        return self.status(self._job(id)) in _UNDER_WAY

    def ensure_recount(self) -> None:
        """Enqueue a spell of recounting, unless one is waiting or running, or has lately failed."""
        if not self.status(self._job("recount")):
            self._enqueue_once("recount", RECOUNTS, "workers.jobs.recount", timeout_s=600, failure_ttl=30)

    def ensure_upload_check(self, upload: str) -> None:
        self.ensure(f"upload-{upload}", UPLOADS, "workers.jobs.check_upload", upload, timeout_s=CHECK_JOB_S)

    def check_version(self, files: Uploaded, within_s: int) -> list[Finding] | None:
        """Have an uploaded version checked, and wait. Returns None if that has not been done in time."""
        job = self._enqueue(
            UPLOADS,
            "workers.jobs.check_version",
            files.built_sha256,
            files.bot,
            timeout_s=CHECK_JOB_S,
            ttl=within_s,
            result_ttl=within_s,
        )
        deadline = time.monotonic() + within_s
        while self.status(job) in _UNDER_WAY and time.monotonic() < deadline:
            time.sleep(_LOOK_EVERY_S)
        findings = job.return_value()
        return None if findings is None else convert(findings, list[Finding])

    def enqueue_analysis(self, game: str) -> None:
        id, function = f"analysis-{game}", "workers.jobs.analyse_game"
        self._enqueue_once(id, ANALYSES, function, game, timeout_s=_ANALYSIS_JOB_S)

    def analysis_state(self, game: str) -> Literal["pending", "failed"] | None:
        return self._state(f"analysis-{game}")

    def count_waiting_analyses(self) -> int:
        return self._queues[ANALYSES].count

    def enqueue_review(self, bot: int, version: int) -> None:
        id, function = f"review-{bot}-{version}", "workers.jobs.review_version"
        self._enqueue_once(id, REVIEWS, function, bot, version, timeout_s=_REVIEW_JOB_S)

    def review_state(self, bot: int, version: int) -> Literal["pending", "failed"] | None:
        return self._state(f"review-{bot}-{version}")

    def count_waiting_reviews(self) -> int:
        return self._queues[REVIEWS].count

    def _state(self, id: str) -> Literal["pending", "failed"] | None:
        status = self.status(self._job(id))
        if status is None:
            return None
        return "failed" if status == JobStatus.FAILED else "pending"

    def status(self, job: Job) -> JobStatus | None:
        """Return the job's status now, or None if it has expired or is lost. A lost job is deleted.

        A job is lost when a worker has taken it and then gone silent. RQ would notice only after minutes.
        """
        try:
            job.refresh()
        except NoSuchJobError:
            return None
        status = job.get_status(refresh=False)
        is_taken = status == JobStatus.STARTED or (status == JobStatus.QUEUED and job.get_position() is None)
        if is_taken and self._silence_s(job) > _LOST_AFTER_S:
            job.delete()
            return None
        return status

    def _silence_s(self, job: Job) -> float:
        """Return how long a job that a worker has taken has been seen with no new heartbeat.

        RQ's own times come from several machines' clocks, and a job that has just been popped has none of
        its worker's yet. So they are only compared for a change, and Redis's clock does the timing.
        """
        key = keys.job_last_seen(job.id)
        sign_of_life = f"{job.enqueued_at} {job.last_heartbeat}".encode()
        seen, left_ms = self._redis.pipeline().get(key).pttl(key).execute()
        if seen == sign_of_life:
            return float(_LAST_SEEN_KEPT_S - left_ms / 1000)
        self._redis.set(key, sign_of_life, ex=_LAST_SEEN_KEPT_S)
        return 0

    def register(self) -> None:
        """List every queue for `rq info`, which otherwise shows only those that have had a job."""
        self._redis.sadd(Queue.redis_queues_keys, *(queue.key for queue in self._queues.values()))
