"""The workers: their heartbeats, the lock on the upkeep, and the RQ queue that feeds them."""

from msgspec import Struct, json
from rq import Queue
from rq.serializers import JSONSerializer

from arena.store import keys
from arena.store.database import Database

QUEUE = "heats"
HEARTBEAT_S = 5.0
UPKEEP_LOCK_S = 3.0


class Heartbeat(Struct):
    lag_s: float


class WorkerStore:
    """RQ keeps a list of workers too, but a killed one stays on it for minutes."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._queue = Queue(QUEUE, connection=database.redis, serializer=JSONSerializer)

    def beat(self, name: str, lag_s: float) -> None:
        self._database.run("heartbeat", name, HEARTBEAT_S, lag_s)

    def leave(self, name: str) -> None:
        self._database.run("heartbeat", name, -1, 0)
        self._database.run("lock", name, 1)

    def alive(self) -> list[Heartbeat]:
        return [json.decode(beat, type=Heartbeat) for beat in self._database.run("workers")]

    def hold_upkeep(self, name: str) -> bool:
        """Take the lock or keep it, unless another worker has it."""
        return bool(self._database.run("lock", name, int(UPKEEP_LOCK_S * 1000)))

    def pause_ladder(self, seconds: float) -> None:
        self._database.redis.set(keys.LADDER_PAUSED, 1, px=max(1, int(seconds * 1000)))

    def is_ladder_paused(self) -> bool:
        return bool(self._database.redis.exists(keys.LADDER_PAUSED))

    def call_heats(self, wanted: int) -> None:
        """See that so many heats are queued."""
        for _ in range(wanted - self._queue.count):
            self._queue.enqueue("workers.heat.run", job_timeout=-1, result_ttl=0, failure_ttl=3600)
