"""Enqueues the contest's jobs, which are in workers/jobs/contest.py. None is enqueued twice at once."""

from msgspec import to_builtins
from rq import Retry

from arena.contest.core.similarity import Subject
from arena.store.jobs import CHECK_JOB_S, HAND_INS, RECHECKS, SCORES, SIMILARITY, JobQueues

_JOBS = "workers.jobs.contest"
_PROFILE_JOB_S = 300
_SCORE_JOB_S = 600


class ContestJobs:
    def __init__(self, queues: JobQueues) -> None:
        self._queues = queues

    def ensure_check(self, team: int, hand_in: str) -> None:
        function = f"{_JOBS}.check_hand_in"
        self._queues.ensure(f"hand-in-{hand_in}", HAND_INS, function, team, hand_in, timeout_s=CHECK_JOB_S)

    def ensure_recheck(self, team: int) -> None:
        function = f"{_JOBS}.check_entry_again"
        self._queues.ensure(
            f"recheck-{team}", RECHECKS, function, team, timeout_s=CHECK_JOB_S, rests_after_failure=True
        )

    def ensure_scores(self, stage: str, result: str) -> None:
        function = f"{_JOBS}.score_stage"
        self._queues.ensure(
            f"scores-{result}", SCORES, function, stage, timeout_s=_SCORE_JOB_S, rests_after_failure=True
        )

    def ensure_profile(self, subject: Subject) -> None:
        id, function = _profile_job(subject), f"{_JOBS}.make_profile"
        self._queues.ensure(
            id, SIMILARITY, function, to_builtins(subject), timeout_s=_PROFILE_JOB_S, retry=Retry(max=2)
        )

    def is_profiling(self, subject: Subject) -> bool:
        return self._queues.is_under_way(_profile_job(subject))


def _profile_job(subject: Subject) -> str:
    return f"profile-{subject.digest[:32]}"
