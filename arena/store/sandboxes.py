"""What each living worker says of its sandbox: what runs in it, or why it has none."""

import time

from msgspec import Struct, json

from arena.store import keys
from arena.store.database import Database
from sdk.api_replies.uploads import Runtimes

_LOOK_EVERY_S = 0.1


class SandboxReport(Struct, frozen=True):
    runtimes: Runtimes | None = None
    """None if there is no sandbox."""
    problem: str = ""
    """Why there is none, and the cure."""
    is_starting: bool = False
    """The worker is still fetching or proving it."""

    @property
    def may_come(self) -> bool:
        """Whether a sandbox may be there soon: workers are starting, or are about to learn of uploads."""
        return self.is_starting or self in (NO_WORKER, TURNED_OFF)


STARTING = SandboxReport(problem="The sandbox is still being set up. Try again soon.", is_starting=True)
TURNED_OFF = SandboxReport(problem="The workers run no uploaded code. Start one with ARENA_UPLOADS=1.")
NO_WORKER = SandboxReport(problem="No worker is running. The operator must start one, with `arena-worker`.")


class SandboxStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    def announce(self, worker: str, report: SandboxReport) -> None:
        """Call it after each heartbeat. It writes only what has changed, and drops dead workers' reports."""
        redis, document = self._database.redis, json.encode(report)
        if redis.hget(keys.SANDBOXES, worker) != document:
            gone = set(redis.hkeys(keys.SANDBOXES)) - set(redis.hkeys(keys.WORKERS))
            redis.hdel(keys.SANDBOXES, worker, *gone)  # Even a full Redis allows this, and forgets the old.
            redis.hset(keys.SANDBOXES, worker, document)

    def reports(self) -> list[SandboxReport]:
        """One for each living worker."""
        self._database.run("workers")  # It drops the heartbeats that have run out.
        workers = self._database.redis.hkeys(keys.WORKERS)
        documents = self._database.redis.hmget(keys.SANDBOXES, workers) if workers else []
        return [json.decode(each, type=SandboxReport) if each else STARTING for each in documents]

    def count_working(self) -> int:
        return sum(bool(report.runtimes) for report in self.reports())

    def best(self, wait_s: float = 0) -> SandboxReport:
        """Give a working sandbox's report, or else why there is none. Wait so long for one that starts."""
        deadline = time.monotonic() + wait_s
        while True:
            best = max(self.reports(), key=lambda it: (bool(it.runtimes), it.is_starting), default=NO_WORKER)
            if not best.is_starting or time.monotonic() >= deadline:
                return best
            time.sleep(_LOOK_EVERY_S)
