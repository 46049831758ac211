"""How both of `arena-worker`'s RQ workers are configured and kept running while Redis comes and goes."""

import logging
import math
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from redis.client import PubSub, PubSubWorkerThread
from redis.exceptions import NoPermissionError
from rq import Queue, SimpleWorker, worker_registration
from rq.exceptions import StopRequested
from rq.job import Job
from rq.serializers import JSONSerializer
from rq.worker import BaseWorker

from arena.store.database import RedisClient, connect, follow_clock
from arena.store.jobs import JOB_HEARTBEAT_S, JobQueues
from arena.store.redis_errors import NO_CHANNELS_MESSAGE, REDIS_ERRORS, explain

_WORKER_TTL_S = 16
"""RQ waits for a job for this less 15 s, and for Redis's reply 10 s more. So it gives up on a dropped
connection after 11 s, where its default takes 415 s."""
_MAINTENANCE_EVERY_S = 30
_RETRY_S = 0.5
_REPEAT_LOG_AFTER_S = 60

log = logging.getLogger(__name__)


class InProcessWorker(SimpleWorker):
    """Runs jobs without forking, but with the heartbeats that a forking worker sends.

    Without them, a long job would be taken for lost.
    """

    get_heartbeat_ttl = BaseWorker.get_heartbeat_ttl

    def execute_job(self, job: Job, queue: Queue) -> None:
        def send_heartbeats() -> None:
            for execution in list(self.executions.values()):
                self.maintain_heartbeats(job, execution)

        with repeating(send_heartbeats):
            super().execute_job(job, queue)


def run_rq_worker(
    worker_class: type[BaseWorker],
    queues: Sequence[str],
    name: str,
    redis_url: str,
    may_retry: Callable[[], bool] = lambda: True,
) -> None:
    """Run an RQ worker until it quits. If it quits because Redis is away or full, start another."""
    logging.getLogger("rq.worker").addFilter(_shorten_redis_errors)
    # RQ lengthens the timeouts of the client that it is given, and forks it, so it has one to itself.
    rq_redis, our_redis = connect(redis_url), connect(redis_url)
    rq_redis.pubsub = lambda: _CommandChannel(rq_redis.connection_pool)
    with suppress(StopRequested):  # RQ's signal handlers raise it, between two workers too.
        while may_retry():
            try:
                follow_clock(our_redis)
                JobQueues(our_redis).register()
                worker = worker_class(
                    queues,
                    name=name,
                    connection=rq_redis,
                    serializer=JSONSerializer,
                    worker_ttl=_WORKER_TTL_S,
                    job_monitoring_interval=JOB_HEARTBEAT_S,
                    maintenance_interval=_MAINTENANCE_EVERY_S,
                )
                _work(worker, our_redis)
            except (*REDIS_ERRORS, OSError):
                time.sleep(_RETRY_S)
            else:
                return


def unregister(queues: Sequence[str], name: str, redis_url: str) -> None:
    """Take a worker that could not do so itself off RQ's list."""
    with suppress(*REDIS_ERRORS):
        BaseWorker(queues, name=name, connection=connect(redis_url), prepare_for_work=False).register_death()


@contextmanager
def repeating(task: Callable[[], None]) -> Iterator[None]:
    """Run `task` in a thread, at the pace of RQ's heartbeats, until the block ends."""
    has_ended = threading.Event()

    def repeat() -> None:
        while not has_ended.wait(JOB_HEARTBEAT_S):
            with suppress(*REDIS_ERRORS, OSError):
                task()

    threading.Thread(target=repeat, name="rq heartbeat", daemon=True).start()
    try:
        yield
    finally:
        has_ended.set()


def _work(worker: BaseWorker, redis: RedisClient) -> None:
    worker.max_connection_wait_time = 1  # Or after an outage it would sleep on for up to a minute.
    worker.register_death()  # RQ refuses a name that a killed worker still holds.
    try:
        with repeating(lambda: _register_if_expired(worker, redis)), repeating(lambda: follow_clock(redis)):
            worker.work(logging_level="WARNING")
    finally:
        if worker.pubsub_thread:  # RQ leaves it running if Redis is away.
            worker.pubsub_thread.stop()


def _register_if_expired(worker: BaseWorker, redis: RedisClient) -> None:
    """Put a worker back on RQ's list after a long outage or pause. RQ itself registers it only at birth."""
    if worker.birth_date and not redis.hexists(worker.key, "birth"):
        with redis.pipeline() as pipe:
            pipe.hset(worker.key, mapping=worker.serialize() | {"state": worker.get_state()})
            pipe.expire(worker.key, _WORKER_TTL_S + 60)
            worker_registration.register(worker, pipe)
            pipe.execute()


class _CommandChannel(PubSub):
    """The subscription on which RQ hears its commands, with a listener that stops promptly.

    RQ has it wake once a minute, and redis-py waits for that when it is stopped.
    """

    def run_in_thread(self, *_: Any, **options: Any) -> PubSubWorkerThread:
        def on_error(error: Exception, *rest: object) -> None:
            if isinstance(error, REDIS_ERRORS):
                time.sleep(_RETRY_S)
            elif isinstance(error, NoPermissionError):
                log.warning(NO_CHANNELS_MESSAGE)
            else:
                options["exception_handler"](error, *rest)

        return super().run_in_thread(sleep_time=0.1, daemon=True, exception_handler=on_error)


class _RedisErrorFilter(logging.Filter):
    """Shortens RQ's reports of Redis's errors to a line a minute. It would log one at every retry."""

    _logged_at = -math.inf

    def filter(self, record: logging.LogRecord) -> bool:
        mentioned = [*(record.exc_info or ()), *(record.args or ())]
        error = next((each for each in mentioned if isinstance(each, REDIS_ERRORS)), None)
        if error is None:
            return True
        if time.monotonic() < self._logged_at + _REPEAT_LOG_AFTER_S:
            return False
        self._logged_at = time.monotonic()
        record.msg, record.args = "RQ will try again. %s (%s)", (explain(error), type(error).__name__)
        record.exc_info = None
        return True


_shorten_redis_errors = _RedisErrorFilter()
