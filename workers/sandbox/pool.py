"""A heat's uploaded bots: one process for each, started when a game needs it and kept for the next."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Self

from arena.core.queue import ChosenGame, ProcessKey
from arena.store.redis_errors import REDIS_ERRORS, explain
from sdk.authoring.loading import LoadError
from sdk.protocol.wire import Fault
from sdk.referee.player import Answer, Player, RefereeError
from sdk.transports.clock import BotClock
from sdk.transports.process.launch import Launch
from sdk.transports.seeds import random_seeds
from workers.sandbox.bot import SandboxedBot
from workers.sandbox.bubblewrap import SandboxLimits
from workers.sandbox.keeper import SandboxKeeper
from workers.sandbox.turns import TimeShare, Turns

IDLE_S = 60
LOADS_AT_ONCE = 3
"""Of which one account has one, so that its slow bots can't keep others from loading."""


@dataclass(eq=False)
class _PooledBot:
    key: ProcessKey
    owner_id: int
    share: TimeShare
    process: SandboxedBot | None = None
    has_room: bool = False
    games: int = 0
    idle_since: float = 0
    billed_s: float = 0
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)


@dataclass(eq=False)
class UploadedSeats:
    """One game's uploaded bots."""

    players: dict[int, Player] = field(default_factory=dict)
    """By seat."""
    shares: list[TimeShare] = field(default_factory=list)
    used_s: float = 0
    """The time that they have taken in this game, loading included."""


class SandboxPool:
    """A process is ended to make room only while it is in no game. Dispatch sees to it that one is."""

    def __init__(self, keeper: SandboxKeeper, room: int) -> None:
        self._keeper, self._room = keeper, room
        self._bots: dict[ProcessKey, _PooledBot] = {}
        self._turns = Turns()
        self._loads = asyncio.Semaphore(LOADS_AT_ONCE)
        self._account_loads: defaultdict[int, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._clock: BotClock | None = None

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await asyncio.gather(*map(self._end, list(self._bots.values())))
        if self._clock:
            self._clock.close()

    def loaded(self) -> frozenset[ProcessKey] | None:
        """List the bots that need no new process. None means that there is no sandbox."""
        return frozenset(self._bots) if self._keeper.sandbox else None

    async def end_idle(self) -> None:
        """Free the memory of a bot that has had no game for IDLE_S."""
        if (bot := self._longest_idle()) and time.monotonic() > bot.idle_since + IDLE_S:
            await self._end(bot)

    @contextmanager
    def seats_of(self, chosen: ChosenGame) -> Iterator[UploadedSeats]:
        """Give players for a game's uploaded bots, whose processes are kept while the block lasts."""
        seats, bots = UploadedSeats(), []
        for seat, entrant in enumerate(chosen.bots):
            # One that is not called gets a player too, to tell it from the withdrawn. It is never started.
            if not (key := ProcessKey.of(chosen.active.tournament, entrant)):
                continue
            if key not in self._bots:
                share = self._turns.share_of(key.goes_first, entrant.owner_id, entrant.id)
                self._bots[key] = _PooledBot(key, entrant.owner_id, share)
            bots.append(bot := self._bots[key])
            bot.games += 1
            seats.shares.append(bot.share)
            seats.players[seat] = _PooledPlayer(self, bot, seats, random_seeds(chosen.setup.seed, seat))
        try:
            yield seats
        finally:
            for bot in bots:
                bot.games, bot.idle_since = bot.games - 1, time.monotonic()
                if not (bot.games or bot.has_room):
                    del self._bots[bot.key]

    async def ask(
        self, bot: _PooledBot, game: UploadedSeats, request: bytes, limit_ms: float, seed: int
    ) -> Answer:
        self._turns.stop_expecting(game)
        async with bot.lock:
            try:
                process = bot.process if bot.process and bot.process.is_running else await self._load(bot)
                await self._turns.take(bot.share)
                try:
                    answer = await process.ask(request, limit_ms, seed)
                finally:
                    self._turns.give_back(game, game.shares)
            except LoadError as error:
                answer = Answer(b"", 0, Fault.UNREACHABLE, str(error), is_final=True)
            except OSError as error:
                raise RefereeError(f"This worker could not run a sandbox: {error}.") from None
            if bot.process:
                game.used_s += max(0, bot.process.used_s - bot.billed_s)
                bot.billed_s = max(bot.billed_s, bot.process.used_s)
        await asyncio.sleep(0)  # The next request goes out first, and its bot thinks while we judge this one.
        # A bot can print these words too, so they are only a reason to look.
        if "bwrap" in answer.detail and not await asyncio.to_thread(self._keeper.still_works):
            raise RefereeError("The sandbox has stopped working.")
        return answer

    async def _load(self, bot: _PooledBot) -> SandboxedBot:
        """Start a bot, or start it again. Only a program, which can't say when it is ready, needs a turn."""
        async with self._account_loads[bot.owner_id], self._loads:
            bot.has_room = True
            while sum(other.has_room for other in self._bots.values()) > self._room:
                if not (idle := self._longest_idle()):
                    break  # One table has more bots than there is room for.
                await self._end(idle)
            launch, limits = await asyncio.to_thread(self._prepare, bot.key)
            self._clock = self._clock or BotClock()
            bot.process = bot.process or SandboxedBot(launch, limits, self._clock)
            await bot.process.start(launch)
            return bot.process

    def _prepare(self, key: ProcessKey) -> tuple[Launch, SandboxLimits]:
        """Put the bot's files on disk, and describe its sandbox. This blocks."""
        if not (sandbox := self._keeper.sandbox):
            raise RefereeError("The sandbox has stopped working.")
        try:
            folder = self._keeper.files.folder_of(key.files.built_sha256, self._files_in_use)
            return sandbox.bot_launch(folder, key.files.bot, key.hides_house_bots), sandbox.limits
        except REDIS_ERRORS as error:
            raise RefereeError(f"A bot's files could not be read. {explain(error)}") from None

    def _files_in_use(self) -> set[str]:
        return {key.files.built_sha256 for key in list(self._bots)}  # The copy is for other threads' sake.

    def _longest_idle(self) -> _PooledBot | None:
        idle = (bot for bot in self._bots.values() if not bot.games)
        return min(idle, key=lambda bot: bot.idle_since, default=None)

    async def _end(self, bot: _PooledBot) -> None:
        del self._bots[bot.key]
        if bot.process:
            await bot.process.close()


class _PooledPlayer:
    def __init__(self, pool: SandboxPool, bot: _PooledBot, game: UploadedSeats, seeds: Iterator[int]) -> None:
        self._pool, self._bot, self._game, self._seeds = pool, bot, game, seeds

    async def call(self, request: bytes, limit_ms: float) -> Answer:
        return await self._pool.ask(self._bot, self._game, request, limit_ms, next(self._seeds))
