"""Threads for plain bots, so that one slow call holds up no other."""

import _thread
import asyncio
from collections.abc import Callable
from contextlib import suppress
from queue import SimpleQueue
from typing import Any, TypeVar

MAX_THREADS = 1024

T = TypeVar("T")


class Threads:
    """Runs one loop's calls in threads. They are never waited for, so a hung bot can't block the exit."""

    def __init__(self) -> None:
        self._calls: SimpleQueue[tuple[Callable[[], Any], asyncio.Future[Any]] | None] = SimpleQueue()
        self._threads = 0
        self._unfinished = 0

    def run(self, call: Callable[[], T]) -> asyncio.Future[T]:
        self._unfinished += 1
        if self._threads < min(self._unfinished, MAX_THREADS):
            # Thread.start() would hold the loop until the thread runs: on a busy machine, milliseconds each.
            _thread.start_new_thread(self._work, ())
            self._threads += 1
        future = asyncio.get_running_loop().create_future()
        self._calls.put((call, future))
        return future

    def close(self) -> None:
        for _ in range(self._threads):
            self._calls.put(None)

    def _work(self) -> None:
        for call, future in iter(self._calls.get, None):
            try:
                settle, outcome = future.set_result, call()
            except BaseException as error:
                settle, outcome = future.set_exception, error
            with suppress(RuntimeError):  # The loop has closed.
                future.get_loop().call_soon_threadsafe(self._finish, future, settle, outcome)

    def _finish(self, future: asyncio.Future[Any], settle: Callable[[Any], None], outcome: object) -> None:
        self._unfinished -= 1
        if not future.cancelled():
            settle(outcome)
