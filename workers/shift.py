"""What a worker process shares among its threads and its jobs."""

import threading
import uuid
from dataclasses import dataclass, field

from arena.service.context import Arena


@dataclass
class Shift:
    arena: Arena
    name: str = field(default_factory=lambda: uuid.uuid4().hex[:12])
    stopping: threading.Event = field(default_factory=threading.Event)
    in_heat: bool = False
    holds_upkeep: bool = False
    lag_s: float = 0


_shift: Shift | None = None


def begin_shift(arena: Arena) -> Shift:
    """RQ hands a job only JSON, so a job finds the shift through `current_shift`."""
    global _shift
    _shift = Shift(arena)
    return _shift


def current_shift() -> Shift:
    if _shift is None:
        raise RuntimeError("Heats run only under `arena-worker`.")
    return _shift
