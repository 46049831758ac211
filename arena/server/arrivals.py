"""Notes in the store, at a request's last byte, that it has arrived, for routes that have a deadline."""

import asyncio
import secrets
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

from aiohttp import web

from arena.store.arrivals import ARRIVAL_LEASE_S, ArrivalStore, ArrivedRequest
from arena.store.redis_errors import REDIS_ERRORS


class Arrivals:
    """It writes from a thread of its own, in order, so it never waits behind the requests that it notes."""

    def __init__(self, store: ArrivalStore) -> None:
        self._store = store
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="arrivals")
        self._open: set[ArrivedRequest] = set()
        self._renewal: asyncio.TimerHandle | None = None

    @contextmanager
    def noting(self, request: web.Request) -> Iterator[None]:
        """Keep a request noted from its last byte until the end of the block."""
        noted: list[ArrivedRequest] = []
        has_ended = False

        def note() -> None:
            if not has_ended:
                noted.append(ArrivedRequest(time.time(), secrets.token_hex(8)))
                self._open.update(noted)
                self._write(lambda: self._store.note(noted))
                self._renew_later()

        request.content.on_eof(note)
        try:
            yield
        finally:
            has_ended = True
            if noted:
                self._open.remove(noted[0])
                self._write(lambda: self._store.end(noted[0]))

    def _renew_later(self) -> None:
        if self._renewal is None:
            self._renewal = asyncio.get_running_loop().call_later(ARRIVAL_LEASE_S / 5, self._renew)

    def _renew(self) -> None:
        self._renewal = None
        if still_open := list(self._open):
            self._write(lambda: self._store.note(still_open))
            self._renew_later()

    def _write(self, write: Callable[[], None]) -> None:
        def unless_redis_is_away() -> None:
            with suppress(*REDIS_ERRORS):  # The request itself then fails, and its sender is told.
                write()

        self._thread.submit(unless_redis_is_away)
