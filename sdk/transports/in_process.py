"""The transport for a Python bot that runs in this process: a house bot, or a function of `play_match`."""

import asyncio
import random
import signal
import sys
import threading
import time
from collections.abc import Awaitable, Iterator

from sdk.authoring.bot import BotLike
from sdk.authoring.responder import BotError, OutOfTime, Responder
from sdk.protocol.wire import Fault
from sdk.referee.player import Answer


class Alarm:
    """Interrupts a late bot, inside `with`. Off the main thread, and on Windows, the bot is waited for."""

    def __init__(self) -> None:
        self._is_on = False

    def __enter__(self) -> None:
        if sys.platform != "win32" and threading.current_thread() is threading.main_thread():
            self._outer_timer = signal.setitimer(signal.ITIMER_REAL, 0)
            self._outer_handler = signal.signal(signal.SIGALRM, _interrupt)
            self._is_on = True

    def __exit__(self, *_: object) -> None:
        if sys.platform != "win32" and self._is_on:
            signal.signal(signal.SIGALRM, self._outer_handler)
            signal.setitimer(signal.ITIMER_REAL, *self._outer_timer)
            self._is_on = False

    def set(self, seconds: float) -> None:
        """Raise OutOfTime in whatever is running after so long. 0 clears the alarm."""
        if sys.platform != "win32" and self._is_on:
            signal.setitimer(signal.ITIMER_REAL, seconds)


def _interrupt(*_: object) -> None:
    if sys.gettrace() is None:  # Otherwise the bot's author may be in a debugger.
        raise OutOfTime


class InProcessPlayer:
    """One seat of one game. The bot gets the very bytes that HTTP would bring it."""

    def __init__(self, bot: BotLike, seeds: Iterator[int], alarm: Alarm) -> None:
        self._responder = Responder(bot)
        self._seeds = seeds
        self._alarm = alarm

    async def call(self, request: bytes, limit_ms: float) -> Answer:
        random.seed(next(self._seeds))
        body, fault, detail, started = b"", None, "", time.perf_counter()
        try:
            body = await self._reply(request, limit_ms / 1000)
        except BotError as error:
            fault, detail = Fault.BAD_STATUS, f"The bot raised an exception.\n{error}"
        except (TimeoutError, OutOfTime) as error:
            where = f" It was here:\n{error.whereabouts(__file__)}" if isinstance(error, OutOfTime) else ""
            fault, detail = Fault.TIMEOUT, f"No reply came within {limit_ms:.0f} ms.{where}"
        return Answer(body, (time.perf_counter() - started) * 1000, fault, detail)

    async def _reply(self, request: bytes, limit_s: float) -> bytes:
        self._alarm.set(limit_s)
        try:
            reply = self._respond(request)
            # The alarm stays set, with time to spare, for an async bot that never gives the loop back.
            if not isinstance(reply, bytes):
                self._alarm.set(limit_s + 1)
                async with asyncio.timeout(limit_s):
                    return await reply
            return reply
        finally:
            self._alarm.set(0)

    def _respond(self, request: bytes) -> bytes | Awaitable[bytes]:
        if self._responder.is_async:
            return self._responder.respond(request)
        # A served plain bot has a thread with no loop, so it may call asyncio.run(). It must work here too.
        loop, task = asyncio.get_running_loop(), asyncio.current_task()
        assert task
        asyncio._leave_task(loop, task)  # From Python 3.14, a thread has one current task, whatever the loop.
        asyncio._set_running_loop(None)
        try:
            return self._responder.respond(request)
        finally:
            asyncio._set_running_loop(loop)
            asyncio._enter_task(loop, task)
