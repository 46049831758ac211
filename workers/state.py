"""The state that an `arena-worker` process shares between its heats and its upkeep."""

import threading
import time
import uuid
from dataclasses import dataclass, field

from arena.service.context import Arena
from workers.sandbox.keeper import SandboxKeeper

STUCK_AFTER_S = 10.0


@dataclass
class WorkerState:
    arena: Arena
    sandbox: SandboxKeeper
    name: str = field(default_factory=lambda: uuid.uuid4().hex[:12])
    stopping: threading.Event = field(default_factory=threading.Event)
    in_heat: bool = False
    lag_s: float = 0
    _progress_at: float = field(default_factory=time.monotonic)

    def note_progress(self) -> None:
        self._progress_at = time.monotonic()

    @property
    def is_stuck(self) -> bool:
        """Whether it has lately neither run a heat's loop nor asked RQ for a heat."""
        return time.monotonic() > self._progress_at + STUCK_AFTER_S


_state: WorkerState | None = None


def create_state(arena: Arena) -> WorkerState:
    """Create this process's state. RQ hands a job only JSON, so a heat finds it with `current_state`."""
    global _state
    _state = WorkerState(arena, SandboxKeeper(arena))
    return _state


def current_state() -> WorkerState:
    if _state is None:
        raise RuntimeError("Heats run only under `arena-worker`.")
    return _state
