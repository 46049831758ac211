"""The bot server."""

import asyncio
import gc
import signal
import socket
import sys
from collections.abc import Awaitable, Callable, Collection, Mapping
from contextlib import suppress

from aiohttp import web

from sdk.authoring.bot import BotLike
from sdk.authoring.reader import MAX_REQUEST_BYTES, BadRequest
from sdk.authoring.responder import BotError, Responder
from sdk.protocol.signing import signing_key
from sdk.serving import endpoint
from sdk.serving.listener import BACKLOG
from sdk.serving.threads import Threads

ANY_PATH = "/{path:.*}"
_OPEN_FILES = 10_240  # macOS refuses more, whatever its hard limit says.
_WAKE_EVERY_S = 0.2


Respond = Callable[[bytes], Awaitable[bytes]]
"""Gives the reply to a request. Raises BadRequest or BotError."""


def make_app(
    bots: Mapping[str, BotLike], secret: str | None = None, quick: Collection[str] = ()
) -> web.Application:
    """Serves each bot at its path. Plain bots run in threads, but for those whose paths are in `quick`."""
    threads = Threads()
    routes = {path: _python_bot(bot, None if path in quick else threads) for path, bot in bots.items()}
    app = app_with_routes(routes, secret)

    async def close_threads(_: web.Application) -> None:
        threads.close()

    app.on_cleanup.append(close_threads)
    return app


def app_with_routes(routes: Mapping[str, Respond], secret: str | None) -> web.Application:
    app = web.Application(client_max_size=MAX_REQUEST_BYTES)
    for path, respond in routes.items():
        app.router.add_route("*", path, _Route(respond, signing_key(secret) if secret else None).handle)
    return app


def serve(
    bots: Mapping[str, BotLike],
    listener: socket.socket,
    secret: str | None = None,
    quick: Collection[str] = (),
) -> None:
    """Serve until SIGINT or SIGTERM. Call it in the main thread."""
    serve_app(make_app(bots, secret, quick), listener)


def serve_app(app: web.Application, listener: socket.socket) -> None:
    # What is loaded by now stays. Were the collector to walk it, the pause would be charged to the bot.
    gc.freeze()
    _raise_open_file_limit()
    web.run_app(
        app, sock=listener, backlog=BACKLOG, print=None, access_log=None, shutdown_timeout=1, loop=_new_loop()
    )


def _new_loop() -> asyncio.AbstractEventLoop:
    if sys.platform == "win32":
        loop = asyncio.SelectorEventLoop()  # The default one can't share a socket with other processes.
        _wake_regularly(loop)
        signal.signal(signal.SIGINT, lambda *_: loop.call_soon_threadsafe(_stop_serving))
        return loop
    import uvloop

    return uvloop.new_event_loop()


def _stop_serving() -> None:
    raise web.GracefulExit


def _wake_regularly(loop: asyncio.AbstractEventLoop) -> None:
    """Let Python see Ctrl-C, which doesn't interrupt `select` on Windows."""
    loop.call_later(_WAKE_EVERY_S, _wake_regularly, loop)


def _raise_open_file_limit() -> None:
    """Make room for a connection from every game. macOS starts with a limit of 256 open files."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = _OPEN_FILES if hard == resource.RLIM_INFINITY else min(_OPEN_FILES, hard)
        if soft != resource.RLIM_INFINITY and soft < wanted:
            with suppress(ValueError, OSError):
                resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))


def _python_bot(bot: BotLike, threads: Threads | None) -> Respond:
    responder = Responder(bot, endpoint.warn)

    async def respond(body: bytes) -> bytes:
        if threads and not responder.is_async:
            reply = await threads.run(lambda: responder.respond(body))
        else:
            reply = responder.respond(body)
        return reply if isinstance(reply, bytes) else await reply

    return respond


class _Route:
    def __init__(self, respond: Respond, key: bytes | None) -> None:
        self._respond = respond
        self._key = key

    async def handle(self, request: web.Request) -> web.Response:
        status, body, content_type = await self._answer(request)
        return web.Response(status=status, body=body, content_type=content_type)

    async def _answer(self, request: web.Request) -> endpoint.BotResponse:
        if request.method != "POST":
            return endpoint.without_post(request.method)
        try:
            body = await request.read()
            refusal = endpoint.refusal(self._key, body, request.headers.get)
            return refusal or endpoint.success(await self._respond(body))
        except web.HTTPRequestEntityTooLarge:
            return endpoint.TOO_LARGE
        except (BadRequest, BotError) as error:
            return endpoint.failure(error)
