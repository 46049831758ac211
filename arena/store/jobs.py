"""The arena's RQ queues, and enqueueing jobs on them.

To add a kind of job, write its function in workers/jobs, put its queue in JOB_QUEUES, and give JobQueues
a method that enqueues it. Arguments and results are JSON. A job may run twice, so that must do no harm.
"""

import time
from contextlib import suppress
from typing import Any, Literal

from msgspec import convert, to_builtins
from rq import Queue, Retry
from rq.exceptions import DuplicateJobError, NoSuchJobError
from rq.job import Job, JobStatus
from rq.serializers import JSONSerializer

from arena.contest.core.similarity import Subject
from arena.core.model import Uploaded
from arena.store import keys
from arena.store.database import RedisClient
from sdk.referee.check import Finding

HEATS = "heats"
REFITS = "refits"
UPLOADS = "uploads"
URGENT_UPLOADS = "uploads-urgent"
SIMILARITY = "similarity"
ANALYSES = "analyses"
REVIEWS = "reviews"

JOB_QUEUES = (REFITS, URGENT_UPLOADS, UPLOADS, SIMILARITY, ANALYSES, REVIEWS)
"""The queues of ordinary jobs, the most urgent first. Heats have a worker of their own."""

SANDBOX_QUEUES = (URGENT_UPLOADS, UPLOADS, SIMILARITY)
"""Those whose jobs run uploaded code, and so need a worker with a sandbox."""

JOB_HEARTBEAT_S = 2
"""How often an RQ worker notes that its job is still running."""

_LOST_AFTER_S = 3 * JOB_HEARTBEAT_S
_LAST_SEEN_KEPT_S = 3600
_FAILURES_KEPT_S = 3600
_UPLOAD_JOB_S = 900
_PROFILE_JOB_S = 300
_ANALYSIS_JOB_S = 60
_REVIEW_JOB_S = 120
_LOOK_EVERY_S = 0.05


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

    def ensure_upload_check(self, upload: str, is_urgent: bool) -> None:
        """Enqueue the check of an upload, unless its job is waiting or running."""
        queue, job = URGENT_UPLOADS if is_urgent else UPLOADS, self._job(f"upload-{upload}")
        status = self.status(job)
        if status == JobStatus.STARTED or (status == JobStatus.QUEUED and job.origin == queue):
            return
        if status:
            job.delete()
        self._enqueue(queue, "workers.jobs.check_upload", upload, timeout_s=_UPLOAD_JOB_S, job_id=job.id)

    def check_version(self, files: Uploaded, within_s: int) -> list[Finding] | None:
        """Have an uploaded version checked, and wait. Returns None if that has not been done in time."""
        job = self._enqueue(
            UPLOADS,
            "workers.jobs.check_version",
            files.built_sha256,
            files.bot,
            timeout_s=_UPLOAD_JOB_S,
            ttl=within_s,
            result_ttl=within_s,
        )
        deadline = time.monotonic() + within_s
        while self.status(job) in (JobStatus.QUEUED, JobStatus.STARTED) and time.monotonic() < deadline:
            time.sleep(_LOOK_EVERY_S)
        findings = job.return_value()
        return None if findings is None else convert(findings, list[Finding])

    def ensure_profile(self, subject: Subject) -> None:
        """Enqueue the making of a bot's profile, unless its job is waiting or running."""
        job = self._profile_job(subject)
        status = self.status(job)
        if status in (JobStatus.QUEUED, JobStatus.STARTED):
            return
        if status:
            job.delete()
        self._enqueue(
            SIMILARITY,
            "workers.jobs.make_profile",
            to_builtins(subject),
            job_id=job.id,
            description=job.id,  # RQ would log the arguments, and an entry's file names are for staff only.
            timeout_s=_PROFILE_JOB_S,
            retry=Retry(max=2),
        )

    def is_profiling(self, subject: Subject) -> bool:
        return self.status(self._profile_job(subject)) in (JobStatus.QUEUED, JobStatus.STARTED)

    def _profile_job(self, subject: Subject) -> Job:
        return self._job(f"profile-{subject.digest[:32]}")

    def enqueue_analysis(self, game: str) -> None:
        """Enqueue the analysis of a game, unless someone else just has."""
        id = f"analysis-{game}"
        with suppress(DuplicateJobError):
            self._enqueue(
                ANALYSES, "workers.jobs.analyse_game", game, timeout_s=_ANALYSIS_JOB_S, job_id=id, unique=True
            )

    def analysis_state(self, game: str) -> Literal["pending", "failed"] | None:
        return self._state(f"analysis-{game}")

    def enqueue_review(self, bot: int, version: int) -> None:
        """Enqueue the review of a version, unless someone else just has."""
        id, function = f"review-{bot}-{version}", "workers.jobs.review_version"
        with suppress(DuplicateJobError):
            self._enqueue(REVIEWS, function, bot, version, timeout_s=_REVIEW_JOB_S, job_id=id, unique=True)

    def review_state(self, bot: int, version: int) -> Literal["pending", "failed"] | None:
        return self._state(f"review-{bot}-{version}")

    def count_waiting_reviews(self) -> int:
        return self._queues[REVIEWS].count

    def _state(self, id: str) -> Literal["pending", "failed"] | None:
        status = self.status(self._job(id))
        if status is None:
            return None
        return "failed" if status == JobStatus.FAILED else "pending"

    def count_waiting_analyses(self) -> int:
        return self._queues[ANALYSES].count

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
