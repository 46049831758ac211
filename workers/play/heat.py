"""A heat: the RQ job that plays games, hundreds at once, from every tournament, until none is left."""

import asyncio
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import uvloop

from arena.core.queue import ChosenGame, ProcessKey
from arena.store.redis_errors import REDIS_ERRORS
from arena.transports.connections import BotConnections
from workers.play.claims import GameClaims
from workers.play.game import EndedGame, Lease, play
from workers.sandbox.pool import SandboxPool
from workers.state import WorkerState, current_state

POLL_S = 0.1

_BUSY_GAMES = 16
_PLAY_PER_STEP = 20
"""A heat with more than _BUSY_GAMES plays for this many times as long as a step took, before the next."""


def run() -> None:
    state = current_state()
    state.in_heat = True
    try:
        uvloop.run(play_heat(state))
    finally:
        state.in_heat, state.lag_s = False, 0


async def play_heat(state: WorkerState) -> None:
    settings = state.arena.settings
    async with (
        BotConnections(settings.allowed_networks, settings.redis_url) as connections,
        SandboxPool(state.sandbox, settings.worker_processes) as pool,
    ):
        await _Heat(state, connections, pool).run()


class _Heat:
    def __init__(self, state: WorkerState, connections: BotConnections, pool: SandboxPool) -> None:
        self._state = state
        self._connections = connections
        self._pool = pool
        self._lease = Lease()
        self._claims = GameClaims(state.arena, self._lease)
        self._games: set[asyncio.Task[EndedGame]] = set()
        self._ended: list[EndedGame] = []
        self._a_game_ended = asyncio.Event()
        self._throttle = Throttle(state.arena.settings.worker_games)

    async def run(self) -> None:
        # GameClaims blocks on Redis, so it runs in a thread. With only one, its steps keep their order.
        with ThreadPoolExecutor(1, "claims") as thread, self._claims.link.watching():
            loop = asyncio.get_running_loop()
            try:
                while not self._state.stopping.is_set():
                    self._state.note_progress()
                    self._a_game_ended.clear()
                    ended, self._ended = self._ended, []
                    room, loaded = self._room(), self._pool.loaded()
                    chosen_games, cpu_s = await loop.run_in_executor(thread, self._step, ended, room, loaded)
                    if chosen_games is None:
                        break
                    for chosen in chosen_games:
                        self._begin(chosen)
                    if len(self._games) > _BUSY_GAMES and len(chosen_games) < room:
                        # A step looks at every tournament, so with hundreds, let ended games gather.
                        await asyncio.sleep(min(POLL_S, _PLAY_PER_STEP * cpu_s))
                    await self._pause(POLL_S if not chosen_games else POLL_S / 10)
                    await self._pool.end_idle()
            finally:
                for game in self._games:
                    game.cancel()
                await asyncio.gather(*self._games, return_exceptions=True)
                with suppress(*REDIS_ERRORS):  # The lease then lapses, which comes to the same.
                    self._claims.close(self._ended)

    def _step(
        self, ended: list[EndedGame], room: int, loaded: frozenset[ProcessKey] | None
    ) -> tuple[list[ChosenGame] | None, float]:
        """Record and claim games, and give also the CPU seconds that it took."""
        started = time.thread_time()
        return self._claims.step(ended, room, loaded), time.thread_time() - started

    def _room(self) -> int:
        self._state.lag_s = self._connections.lag_s
        return self._throttle.room(len(self._games), self._state.lag_s)

    def _begin(self, chosen: ChosenGame) -> None:
        game = asyncio.create_task(play(chosen, self._connections, self._pool, self._lease))
        self._games.add(game)
        game.add_done_callback(self._end)

    def _end(self, game: asyncio.Task[EndedGame]) -> None:
        self._games.remove(game)
        if game.cancelled():
            return
        ended = game.result()
        self._ended.append(ended)
        if ended.outcome:
            self._throttle.raise_ceiling()
            self._a_game_ended.set()
        elif not ended.crashed:
            self._throttle.lower_ceiling(len(self._games))

    async def _pause(self, seconds: float) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self._a_game_ended.wait()


MOST_LAG_S = 0.01
"""A loop later than this has all the games that it can play: more would only slow each of them."""
RETRY_S = 5.0

_BATCH = 32
_ALWAYS_ROOM_FOR = 8


class Throttle:
    """Limits a heat's games in play to what its event loop and its open files can bear."""

    def __init__(self, capacity: int) -> None:
        self._capacity = self._ceiling = capacity
        self._had_room_at = time.monotonic()

    def room(self, playing: int, lag_s: float) -> int:
        """Return how many more games may begin now."""
        ceiling = self._ceiling if lag_s <= MOST_LAG_S else min(self._ceiling, _ALWAYS_ROOM_FOR)
        if ceiling <= playing < self._capacity and time.monotonic() > self._had_room_at + RETRY_S:
            # The games in play may last for hours, and all the others must not wait for them.
            ceiling = playing + 1
            self._ceiling = max(self._ceiling, ceiling)
        if playing < ceiling:
            self._had_room_at = time.monotonic()
        return min(_BATCH, ceiling - playing)

    def raise_ceiling(self) -> None:
        """Allow one more game, after one was played to its end."""
        self._ceiling = min(self._ceiling + 1, self._capacity)

    def lower_ceiling(self, playing: int) -> None:
        """Allow fewer games, after the worker ran short of something and spoiled one."""
        self._ceiling = max(1, playing * 3 // 4)
        self._had_room_at = time.monotonic()
