"""A bot in this process, in the place of one behind a URL."""

import asyncio
import random
import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from hashlib import sha256

from sdk.authoring.loading import Loaded
from sdk.authoring.responder import BotError, Responder, bot_error
from sdk.play.player import Answer
from sdk.protocol.wire import Fault


class _OutOfTime(BaseException):
    """Not an Exception, which the bot might catch."""


class LocalPlayer:
    """One seat of one game. The bot gets the very bytes that HTTP would bring it."""

    def __init__(self, loaded: Loaded, seed: str, seat: int) -> None:
        self._responder = Responder(loaded.bot)
        self._folder = loaded.folder or nullcontext()
        self._luck = int.from_bytes(sha256(f"{seat} {seed}".encode(errors="surrogatepass")).digest()[:8])

    async def call(self, request: bytes, limit_ms: float) -> Answer:
        # This makes a bot that uses `random` repeat itself, whatever this process has played before.
        self._luck += 1
        random.seed(self._luck)
        body, fault, detail, started = b"", None, "", time.perf_counter()
        try:
            with self._folder:
                body = await self._reply(request, limit_ms / 1000)
        except BotError as error:
            fault, detail = Fault.BAD_STATUS, f"The bot raised an exception.\n{error}"
        except (TimeoutError, _OutOfTime) as error:
            where = f" It was here:\n{_whereabouts(error)}" if isinstance(error, _OutOfTime) else ""
            fault, detail = Fault.TIMEOUT, f"No reply came within {limit_ms:.0f} ms.{where}"
        return Answer(body, (time.perf_counter() - started) * 1000, fault, detail)

    async def _reply(self, request: bytes, limit_s: float) -> bytes:
        with _interrupted_after(limit_s):
            reply = self._responder.respond(request)
        return reply if isinstance(reply, bytes) else await asyncio.wait_for(reply, limit_s)


@contextmanager
def _interrupted_after(seconds: float) -> Iterator[None]:
    """Breaks a bot's endless loop. Where there are no alarms, a late reply is judged once it comes."""
    if sys.platform == "win32" or threading.current_thread() is not threading.main_thread():
        yield
        return
    handler = signal.signal(signal.SIGALRM, _interrupt)
    timer = signal.setitimer(signal.ITIMER_REAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, *timer)
        signal.signal(signal.SIGALRM, handler)


def _interrupt(*_: object) -> None:
    if sys.gettrace() is None:  # Otherwise its author may be in a debugger.
        raise _OutOfTime


def _whereabouts(error: _OutOfTime) -> str:
    return "\n".join(str(bot_error(error, __file__)).splitlines()[1:-1])
