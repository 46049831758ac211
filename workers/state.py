"""What a worker process shares among its threads and its jobs."""

import threading
import uuid
from dataclasses import dataclass, field

from arena.service.context import Arena


@dataclass
class WorkerState:
    arena: Arena
    name: str = field(default_factory=lambda: uuid.uuid4().hex[:12])
    stopping: threading.Event = field(default_factory=threading.Event)
    in_heat: bool = False
    holds_upkeep: bool = False
    lag_s: float = 0


_state: WorkerState | None = None


def create_state(arena: Arena) -> WorkerState:
    """RQ hands a job only JSON, so a job finds the shift through `current_shift`."""
    global _state
    _state = WorkerState(arena)
    return _state


def current_state() -> WorkerState:
    if _state is None:
        raise RuntimeError("Heats run only under `arena-worker`.")
    return _state
