"""Plays one uploaded bot in the sandbox."""

import errno
import os
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, closing
from pathlib import Path

from sdk.protocol.wire import Fault
from sdk.referee.player import Answer, Player
from sdk.transports.clock import BotClock
from sdk.transports.process.bot_process import BotProcess
from sdk.transports.process.launch import Launch
from workers.sandbox.bubblewrap import Sandbox, SandboxLimits
from workers.sandbox.watch import SandboxWatch

_UNCHARGED_SHARE, _UNCHARGED_S = 0.2, 0.1


class SandboxedBot:
    """A bot's process under a watch. Give it one request at a time, and `close` it whatever happens."""

    def __init__(self, launch: Launch, limits: SandboxLimits, clock: BotClock) -> None:
        self._limits = limits
        self._process = BotProcess(launch, clock, is_charged=True)
        self._watch = SandboxWatch(limits, lambda: self._process.child, self._kill_for)

    @property
    def is_running(self) -> bool:
        return self._process.pid is not None

    @property
    def used_s(self) -> float:
        """All that the bot has cost so far, with what it computed between its decisions."""
        return max(self._process.timed_s, self._process.cpu_s)

    async def start(self, launch: Launch) -> None:
        """Load the bot, unless it is loaded. `launch` replaces the earlier one. Raises LoadError."""
        self._process.launch = launch
        self._watch.start_work()
        try:
            await self._process.start()
        finally:
            self._watch.stop_work()

    async def ask(self, request: bytes, limit_ms: float, seed: int | None = None) -> Answer:
        self._watch.start_work()
        try:
            answer = await self._process.ask(request, limit_ms, seed)
        finally:
            self._watch.stop_work()
        if self._process.cpu_s > self._process.timed_s * (1 + _UNCHARGED_SHARE) + _UNCHARGED_S:
            self._watch.pause()  # It computes between its decisions, so it gets no moment more for that.
        if answer.fault:
            await self._name_the_limit(answer)
        return answer

    async def close(self) -> None:
        self._watch.close()
        self._process.kill("The bot has been stopped.")
        await self._process.close()

    async def _name_the_limit(self, answer: Answer) -> None:
        """Name in a fault's detail any limit that the bot passed. The watch may not have seen it yet."""
        if limit := self._watch.check_limits():
            async with self._process.stopped():  # Or else the same limit would cost it its next decision too.
                answer.fault = Fault.BAD_STATUS
        elif any(os.strerror(number) in answer.detail for number in (errno.ENOSPC, errno.EFBIG)):
            limit = f"the limit of {self._limits.scratch_mb} MB of scratch space"
        if limit and limit not in answer.detail:
            answer.detail = f"The bot passed {limit}.\n{answer.detail}"

    def _kill_for(self, limit: str) -> None:
        self._process.kill(f"The bot passed {limit}.")


class _SoleSeat:
    def __init__(self, bot: SandboxedBot, seeds: Iterator[int] | None) -> None:
        self._bot, self._seeds = bot, seeds

    async def call(self, request: bytes, limit_ms: float) -> Answer:
        return await self._bot.ask(request, limit_ms, next(self._seeds) if self._seeds else None)


@asynccontextmanager
async def playing(
    sandbox: Sandbox,
    folder: Path,
    bot: str = ".",
    hides_house_bots: bool = False,
    seeds: Iterator[int] | None = None,
) -> AsyncIterator[Player]:
    """Start a bot in the sandbox, and give a player for it. Raises LoadError, with the bot's own message.

    A program doesn't say when it has loaded, so one that can't start has a fault at its first request.
    """
    launch = sandbox.bot_launch(folder, bot, hides_house_bots)
    with closing(BotClock()) as clock:
        running = SandboxedBot(launch, sandbox.limits, clock)
        try:
            await running.start(launch)
            yield _SoleSeat(running, seeds)
        finally:
            await running.close()
