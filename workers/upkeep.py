"""What must go on while a heat holds the worker.

Every worker beats, sweeps and looks for work. The one that holds a short lock also probes bots, withdraws
them, refits the ratings, ends tournaments and runs the ladder. All of it is safe to do twice.
"""

import asyncio
import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from arena.dispatch import Board
from arena.service.calling import Switchboard
from arena.store.database import TROUBLE, explain
from engine.rules import TABLE_SIZES
from workers.absences import Absences
from workers.ladder import Ladder
from workers.shift import Shift

TICK_S = 0.1
BEAT_S = 1.0
REFIT_S = 2.0

log = logging.getLogger(__name__)


def keep_up(shift: Shift) -> None:
    async def run() -> None:
        async with Switchboard(shift.arena.settings.allowed_networks) as switchboard:
            await _Upkeep(shift, switchboard).run()

    asyncio.run(run())


class _Upkeep:
    def __init__(self, shift: Shift, switchboard: Switchboard) -> None:
        self._shift = shift
        self._store = shift.arena.store
        self._absences = Absences(shift.arena, switchboard)
        self._ladder = Ladder(shift.arena, self._absences)
        self._holds_lock = False
        self._beat_at = self._refit_at = 0.0
        self._trouble: str | None = None

    async def run(self) -> None:
        while not self._shift.stopping.is_set():
            with self._carrying_on():
                self._tick()
            await asyncio.sleep(TICK_S)
        with suppress(*TROUBLE):
            self._store.workers.leave(self._shift.name)

    def _tick(self) -> None:
        if time.monotonic() >= self._beat_at:
            self._beat()
        if self._holds_lock:
            board = self._store.board.read()
            self._end_tournaments(board)
            self._absences.attend(board)
            self._ladder.attend(board)
            if time.monotonic() >= self._refit_at:
                self._refit()

    def _beat(self) -> None:
        shift, store = self._shift, self._store
        store.workers.beat(shift.name, shift.lag_s)
        self._holds_lock = store.workers.hold_upkeep(shift.name)
        self._beat_at = time.monotonic() + BEAT_S
        if games := store.board.sweep():
            log.warning("A worker went silent, so its %d games will be played again.", games)
        if not shift.in_heat and any(entry.left for entry in store.board.read().entries):
            store.workers.call_heats(1)

    def _end_tournaments(self, board: Board) -> None:
        """The ratings come first, so that whoever sees a tournament end finds it on the leaderboard."""
        over = [entry.tournament for entry in board.entries if not entry.left and not entry.playing]
        for table_size in {tournament.options.table_size for tournament in over if not tournament.ladder}:
            self._store.ratings.refit(table_size)
        for tournament in over:
            self._store.tournaments.close(tournament.id)

    def _refit(self) -> None:
        started = time.thread_time()
        for table_size in TABLE_SIZES:
            self._store.ratings.refit(table_size)
        # With hundreds of bots a fit is slow, and it takes its time from this worker's games.
        self._refit_at = time.monotonic() + max(REFIT_S, 20 * (time.thread_time() - started))

    @contextmanager
    def _carrying_on(self) -> Iterator[None]:
        """Nothing may end the upkeep. Trouble that lasts is logged once."""
        try:
            yield
        except Exception as error:
            trouble = (
                explain(error) if isinstance(error, TROUBLE) else f"The upkeep failed: {type(error).__name__}"
            )
            if trouble != self._trouble:
                log.warning("%s", trouble, exc_info=not isinstance(error, TROUBLE))
            self._trouble = trouble
        else:
            self._trouble = None
