"""Runs the API in several processes under gunicorn, each with an event loop on the same listener."""

import asyncio
import os
import signal
import socket
import threading
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

import uvloop
from aiohttp import web
from gunicorn.app.base import BaseApplication
from gunicorn.workers.base import Worker

from arena.core.settings import Settings
from arena.server.app import create_app
from arena.server.connection import ClientConnection
from arena.server.gateway import create_gateway
from arena.server.socket_hub import relay_bot_sockets, serve_bot_socket
from arena.service import rating_policy
from arena.service.context import Arena

_SHUTDOWN_S = 2
_BACKLOG = 2048
_CHECK_POLICY_EVERY_S = 1


def serve_api(settings: Settings, listener: socket.socket) -> None:
    """Serve until SIGTERM or SIGINT."""
    for name in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"):
        os.environ.setdefault(name, "1")  # numpy, which loads later, would spin on the cores that play games.
    _Server(settings, listener).run()


@asynccontextmanager
async def serving(app: web.Application, listener: socket.socket) -> AsyncIterator[None]:
    """Serve an app in this process. On leaving, requests that are under way get a moment to finish."""
    runner = web.AppRunner(app, shutdown_timeout=0.45 * _SHUTDOWN_S)  # aiohttp waits this long twice.
    await runner.setup()
    server = runner.server
    assert server is not None
    accepting = await asyncio.get_running_loop().create_server(
        lambda: ClientConnection(server), sock=listener, backlog=_BACKLOG
    )
    try:
        yield
    finally:
        accepting.close()
        await runner.cleanup()


class _Worker(Worker):  # type: ignore[misc]
    def run(self) -> None:
        uvloop.run(self._serve())

    async def _serve(self) -> None:
        stop = asyncio.Event()
        for number in (signal.SIGTERM, signal.SIGINT, signal.SIGQUIT):
            asyncio.get_running_loop().add_signal_handler(number, stop.set)
        [listener] = self.sockets
        async with serving(self.wsgi, listener.sock):
            while self.alive and not stop.is_set() and os.getppid() == self.ppid:
                self.notify()  # gunicorn replaces a process that stops doing this.
                with suppress(TimeoutError):
                    await asyncio.wait_for(stop.wait(), 1)


class _Server(BaseApplication):  # type: ignore[misc]
    def __init__(self, settings: Settings, listener: socket.socket) -> None:
        self._arena, self._listener = Arena(settings), listener
        self._flask_app = create_app(self._arena)  # Once, before the processes are forked, since it is slow.
        self._host, self._port = listener.getsockname()[:2]
        super().__init__()

    def load_config(self) -> None:
        options = {
            "bind": f"fd://{self._listener.detach()}",
            "workers": min(4, os.cpu_count() or 1),
            "worker_class": _Worker,
            "graceful_timeout": _SHUTDOWN_S,
            "loglevel": "warning",
            "control_socket_disable": True,
        }
        for name, value in options.items():
            self.cfg.set(name, value)

    def load(self) -> web.Application:
        app = create_gateway(self._flask_app, serve_bot_socket)
        relay_bot_sockets(app, self._arena)
        threading.Thread(target=self._keep_policy_recorded, daemon=True).start()
        return app

    def _keep_policy_recorded(self) -> None:
        while True:
            time.sleep(_CHECK_POLICY_EVERY_S)
            rating_policy.record_if_lost(self._arena, self._host, self._port)
