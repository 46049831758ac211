"""The `arena-worker` processes: their heartbeats, and the lock that chooses one to do the upkeep."""

import socket

from msgspec import Struct, json

from arena.store import keys
from arena.store.database import Database
from arena.store.jobs import JobQueues

HEARTBEAT_S = 5.0
UPKEEP_LOCK_S = 3.0


class Heartbeat(Struct):
    lag_s: float
    host: str = ""


class WorkerStore:
    """Tracks which workers are alive. RQ lists workers too, but keeps a lost one for over a minute."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self.jobs = JobQueues(database.redis)

    def beat(self, name: str, lag_s: float) -> None:
        self._database.run("heartbeat", name, HEARTBEAT_S, lag_s, socket.gethostname())

    def leave(self, name: str) -> None:
        """End the worker's heartbeat, and its hold on the upkeep's lock."""
        self._database.run("heartbeat", name, -1, 0, "")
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
