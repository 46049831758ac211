"""Serves over HTTP a program that reads and writes lines."""

import asyncio
import socket
import sys
import time
from codecs import BOM_UTF8
from collections import OrderedDict
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack
from itertools import cycle

from aiohttp import web

from sdk.authoring.loading import LoadError
from sdk.authoring.reader import read_request
from sdk.authoring.responder import MAX_SEATS, BotError
from sdk.local.bot_files import BotFiles
from sdk.local.entrants import Entrant
from sdk.protocol import wire
from sdk.protocol.wire import fault_label
from sdk.serving.server import ANY_PATH, app_with_routes, serve_app
from sdk.serving.supervisor import LOOK_EVERY_S, has_changed
from sdk.transports.clock import BotClock
from sdk.transports.process.bot_process import BotProcess, build_bot
from sdk.transports.process.child import BotStreams


def serve_program(
    entrant: Entrant, listener: socket.socket, secret: str | None, count: int, files: BotFiles | None
) -> None:
    """Serve `count` processes of a built program until SIGINT or SIGTERM. Renew them when `files` change."""
    pool = _ProgramPool(entrant, count, files)
    app = app_with_routes({ANY_PATH: pool.respond}, secret)
    app.cleanup_ctx.append(pool.run)
    serve_app(app, listener)


class _ProgramPool:
    """Gives new seats to its processes in turn. A seat stays with one process for its game."""

    def __init__(self, entrant: Entrant, count: int, files: BotFiles | None) -> None:
        self._entrant, self._count, self._files = entrant, count, files
        self._streams = BotStreams(sys.stderr)
        self._seats: OrderedDict[tuple[str, int], BotProcess] = OrderedDict()

    async def run(self, _: web.Application) -> AsyncIterator[None]:
        launch, clock = self._entrant.launch(), BotClock()
        on_work = self._files.record_work if self._files else None
        self._processes = [BotProcess(launch, clock, self._streams, on_work) for _ in range(self._count)]
        self._in_turn = cycle(self._processes)
        await asyncio.gather(*(process.start() for process in self._processes))
        reloading = asyncio.create_task(self._reload_on_changes())
        yield
        reloading.cancel()
        await asyncio.gather(*(process.close() for process in self._processes))
        clock.close()

    async def respond(self, body: bytes) -> bytes:
        request = read_request(body)
        seat = request.game.id, request.seat
        process = self._seats[seat] = self._seats.get(seat) or next(self._in_turn)
        self._seats.move_to_end(seat)
        if len(self._seats) > MAX_SEATS:
            self._seats.popitem(last=False)
        reserve_ms = request.decision.reserve_ms if isinstance(request, wire.DecideRequest) else 0
        limit_ms = min(request.game.timeout_ms + reserve_ms, wire.MAX_TIMEOUT_MS + wire.MAX_RESERVE_MS)
        answer = await process.ask(body.removeprefix(BOM_UTF8), max(limit_ms, wire.MIN_TIMEOUT_MS))
        if answer.fault:
            raise BotError(f"{fault_label(answer.fault)}: {answer.detail}")
        return answer.body

    async def _reload_on_changes(self) -> None:
        while self._files:
            await asyncio.sleep(LOOK_EVERY_S)
            if has_changed(self._files):
                try:
                    await self._reload(self._files)
                except LoadError as error:
                    print(error, file=sys.stderr)

    async def _reload(self, files: BotFiles) -> None:
        launch, started = self._entrant.launch(), time.time()
        async with AsyncExitStack() as stack:
            for process in self._processes:  # Windows can't replace a program that is running.
                await stack.enter_async_context(process.stopped(launch))
            if launch.build:
                try:
                    await build_bot(launch, self._streams)
                finally:
                    files.skip_work_since(started)
