"""A heat: the RQ job that plays games, hundreds at once, from every tournament, until none is left."""

import asyncio
import logging
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import uvloop

from arena.core.queue import Pick
from arena.store.database import TROUBLE
from arena.transports.connections import Switchboard
from workers.clerk import Clerk
from workers.game import Ended, Lease, play
from workers.shift import Shift, current_shift
from workers.throttle import Throttle

POLL_S = 0.1

log = logging.getLogger(__name__)


def run() -> None:
    shift = current_shift()
    shift.in_heat = True
    try:
        uvloop.run(play_heat(shift))
    except Exception:  # RQ would say so too, but its log is silenced.
        log.exception("Our own code failed in a heat, so its games will be played again.")
        raise
    finally:
        shift.in_heat, shift.lag_s = False, 0


async def play_heat(shift: Shift) -> None:
    async with Switchboard(shift.arena.settings.allowed_networks) as switchboard:
        await _Heat(shift, switchboard).run()


class _Heat:
    def __init__(self, shift: Shift, switchboard: Switchboard) -> None:
        self._shift = shift
        self._switchboard = switchboard
        self._lease = Lease()
        self._clerk = Clerk(shift.arena, self._lease)
        self._games: set[asyncio.Task[Ended]] = set()
        self._ended: list[Ended] = []
        self._a_game_ended = asyncio.Event()
        self._throttle = Throttle(shift.arena.settings.worker_games)

    async def run(self) -> None:
        # The clerk blocks on Redis, so it has a thread. There is one, so its steps keep their order.
        with ThreadPoolExecutor(1, "clerk") as office:
            loop = asyncio.get_running_loop()
            try:
                while not self._shift.stopping.is_set():
                    self._a_game_ended.clear()
                    ended, self._ended = self._ended, []
                    picks = await loop.run_in_executor(office, self._clerk.step, ended, self._room())
                    if picks is None:
                        break
                    for pick in picks:
                        self._begin(pick)
                    await self._pause(POLL_S if not picks else POLL_S / 10)
            finally:
                for game in self._games:
                    game.cancel()
                await asyncio.gather(*self._games, return_exceptions=True)
                with suppress(*TROUBLE):  # The lease then lapses, which comes to the same.
                    self._clerk.close(self._ended)

    def _room(self) -> int:
        self._shift.lag_s = self._switchboard.lag_s
        return self._throttle.room(len(self._games), self._shift.lag_s)

    def _begin(self, pick: Pick) -> None:
        game = asyncio.create_task(play(pick, self._switchboard, self._lease))
        self._games.add(game)
        game.add_done_callback(self._end)

    def _end(self, game: asyncio.Task[Ended]) -> None:
        self._games.remove(game)
        if game.cancelled():
            return
        ended = game.result()
        self._ended.append(ended)
        if ended.outcome:
            self._throttle.open()
            self._a_game_ended.set()
        elif not ended.crashed:
            self._throttle.cut(len(self._games))

    async def _pause(self, seconds: float) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self._a_game_ended.wait()
