"""What must go on while a heat holds the worker.

Every worker beats, sweeps and looks for work. The one that holds a short lock also probes bots, withdraws
them, runs the ladder and keeps the score. All of it is safe to do twice.
"""

import asyncio
import logging
import time
from collections.abc import Callable
from contextlib import suppress

from arena.store.database import TROUBLE, explain
from arena.transports.connections import Switchboard
from workers.absences import Absences
from workers.ladder.runner import Ladder
from workers.scorer import Scorer
from workers.shift import Shift

TICK_S = 0.1
BEAT_S = 1.0

log = logging.getLogger(__name__)


def keep_up(shift: Shift) -> None:
    async def run() -> None:
        async with Switchboard(shift.arena.settings.allowed_networks) as switchboard:
            await _Upkeep(shift, switchboard).run()

    asyncio.run(run())


def keep_score(shift: Shift) -> None:
    """It needs a thread of its own: a fit of thousands of versions outlasts the heartbeat and the lock."""
    tick = _Chore("scoring", Scorer(shift.arena.store).attend)
    while not shift.stopping.wait(TICK_S):
        if shift.holds_upkeep:
            tick()


class _Upkeep:
    def __init__(self, shift: Shift, switchboard: Switchboard) -> None:
        self._shift = shift
        self._store = shift.arena.store
        self._absences = Absences(shift.arena, switchboard)
        self._ladder = Ladder(shift.arena, self._absences)
        self._beat_at = 0.0

    async def run(self) -> None:
        tick = _Chore("upkeep", self._tick)
        while not self._shift.stopping.is_set():
            tick()
            await asyncio.sleep(TICK_S)
        with suppress(*TROUBLE):
            self._store.workers.leave(self._shift.name)

    def _tick(self) -> None:
        if time.monotonic() >= self._beat_at:
            self._beat()
        if self._shift.holds_upkeep:
            board = self._store.board.read()
            self._absences.attend(board)
            self._ladder.attend(board)

    def _beat(self) -> None:
        shift, store = self._shift, self._store
        store.workers.beat(shift.name, shift.lag_s)
        shift.holds_upkeep = store.workers.hold_upkeep(shift.name)
        self._beat_at = time.monotonic() + BEAT_S
        if games := store.board.sweep():
            log.warning("A worker went silent, so its %d games will be played again.", games)
        if not shift.in_heat and any(entry.left for entry in store.board.read().entries):
            store.workers.call_heats(1)


class _Chore:
    """Work that is done again and again. Nothing may end it, and trouble that lasts is logged once."""

    def __init__(self, name: str, work: Callable[[], None]) -> None:
        self._name, self._work = name, work
        self._trouble: str | None = None

    def __call__(self) -> None:
        try:
            self._work()
        except Exception as error:
            is_ours = not isinstance(error, TROUBLE)
            trouble = f"The {self._name} failed: {type(error).__name__}" if is_ours else explain(error)
            if trouble != self._trouble:
                log.warning("%s", trouble, exc_info=is_ours)
            self._trouble = trouble
        else:
            self._trouble = None
