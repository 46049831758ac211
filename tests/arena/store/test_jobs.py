"""When a job that a worker has taken counts as lost."""

from datetime import UTC, datetime, timedelta

import pytest
from rq import Queue
from rq.job import JobStatus
from rq.serializers import JSONSerializer

from arena.store import jobs
from arena.store.database import connect
from arena.store.jobs import REFITS, JobQueues
from tests.waiting import wait_until

HOUR = timedelta(hours=1)


@pytest.fixture
def redis(redis_url):
    return connect(redis_url)


@pytest.fixture
def job(redis):
    return JobQueues(redis).enqueue_refit(2)


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(jobs, "_LOST_AFTER_S", 0.02)


def pop(redis):
    Queue(REFITS, connection=redis, serializer=JSONSerializer).pop_job_id()


def start(redis, job, workers_time):
    pop(redis)
    job.set_status(JobStatus.STARTED)
    job.heartbeat(workers_time, 60)


def let_time_pass(redis):
    redis.set("timer", "", px=30)
    wait_until(lambda: not redis.exists("timer"), every=0.01)


def test_a_job_that_waited_long_is_not_lost_as_it_is_popped(redis, job):
    job.enqueued_at -= HOUR
    job.save()
    assert JobQueues(redis).status(job) == JobStatus.QUEUED
    pop(redis)
    assert JobQueues(redis).status(job) == JobStatus.QUEUED


def test_a_waiting_job_is_never_lost(redis, job, impatient):
    for _ in range(2):
        assert JobQueues(redis).status(job) == JobStatus.QUEUED
        let_time_pass(redis)


def test_a_job_goes_on_while_it_beats_though_its_workers_clock_is_behind(redis, job, impatient):
    start(redis, job, datetime.now(UTC) - HOUR)
    for beat in range(3):
        job.heartbeat(datetime.now(UTC) - HOUR + timedelta(seconds=beat), 60)
        assert JobQueues(redis).status(job) == JobStatus.STARTED
        let_time_pass(redis)


@pytest.mark.parametrize(
    "take",
    [lambda redis, _: pop(redis), lambda redis, job: start(redis, job, datetime.now(UTC) + HOUR)],
    ids=["popped", "started by a worker whose clock is ahead"],
)
def test_a_job_is_lost_once_its_worker_is_silent(redis, job, impatient, take):
    take(redis, job)
    assert JobQueues(redis).status(job) is not None
    let_time_pass(redis)
    assert JobQueues(redis).status(job) is None
    assert not redis.exists(job.key)
