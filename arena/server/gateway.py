"""The aiohttp app in front of Flask. It does all the waiting on clients, and hands WebSockets on.

Flask decides everything, in a thread, and two of its replies are instructions to this module:

- 101 admits a WebSocket. Werkzeug matches a handshake only to a route that has `websocket=True`.
- 100 admits an upload. A route with a `raw_body` is asked once before its body is read, and again with it.

Public pages are made once for all who ask: see shared_replies.py.
"""

import asyncio
import time
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, nullcontext
from http import HTTPStatus
from io import BytesIO
from tempfile import TemporaryFile
from typing import IO, Any, TypeVar
from wsgiref.types import WSGIEnvironment

from aiohttp import web
from flask import Flask

from arena.api.parsing import ARRIVED_AT, BODY_REFUSAL
from arena.api.routes import UPLOAD_PERMIT, write_route_of
from arena.core.errors import Refusal
from arena.server.arrivals import Arrivals
from arena.server.bodies import JSON_LIMITS, BodyLimits, receive_body
from arena.server.shared_replies import SharedReplies
from arena.server.wsgi import WsgiReply, environ_of
from arena.service.concurrency import ConcurrencyLimit

THREADS = 160
"""Checks of bots and uploads may hold a thread for long. Together their limits admit fewer than this."""

SocketHandler = Callable[[web.Request, WSGIEnvironment], Awaitable[web.StreamResponse]]

_UPLOADS = ConcurrencyLimit("uploads", each=2, in_all=256)  # A whole class hands in at a deadline.

_T = TypeVar("_T")


def create_gateway(flask_app: Flask, serve_socket: SocketHandler | None = None) -> web.Application:
    """Make the app that passes every request to Flask, and each WebSocket that it admits to a handler."""
    app = web.Application()
    gateway = _Gateway(flask_app, serve_socket)
    app.router.add_route("*", r"/{path:[\s\S]*}", gateway.answer, expect_handler=_continue_later)
    return app


async def _continue_later(request: web.Request) -> None:
    """Leave `Expect: 100-continue` unanswered until the body is known to be wanted."""


class _Gateway:
    def __init__(self, flask_app: Flask, serve_socket: SocketHandler | None) -> None:
        self._flask_app, self._serve_socket = flask_app, serve_socket
        self._threads = ThreadPoolExecutor(THREADS, thread_name_prefix="flask")
        self._shared = SharedReplies(flask_app, self._threads)
        self._arrivals = Arrivals(flask_app.extensions["arena"].store.arrivals)

    async def answer(self, request: web.Request) -> web.StreamResponse:
        if (shared := await self._shared.answer(request)) is not None:
            return shared
        environ = environ_of(request)
        reply = await (
            self._ask_with_body(request, environ) if request.body_exists else self._ask_flask(environ)
        )
        if reply.status == HTTPStatus.SWITCHING_PROTOCOLS and self._serve_socket:
            return await self._serve_socket(request, environ)
        is_body_unread = BODY_REFUSAL in environ or not request.content.at_eof()
        return await self._send(request, reply, then_close=is_body_unread)

    async def _ask_with_body(self, request: web.Request, environ: WSGIEnvironment) -> WsgiReply:
        route = write_route_of(self._flask_app, environ)
        with self._arrivals.noting(request) if hasattr(route, "notes_arrival") else nullcontext():
            if hasattr(route, "raw_body"):
                return await self._ask_about_upload(request, environ)
            await _attach_body(request, environ, BytesIO(), JSON_LIMITS)
            return await self._ask_flask(environ)

    async def _ask_about_upload(self, request: web.Request, environ: WSGIEnvironment) -> WsgiReply:
        """Ask Flask whether it wants the body, and then again with it. A small one arrives meanwhile."""
        question: WSGIEnvironment = environ | {UPLOAD_PERMIT: None}
        last_byte_at: list[float] = []
        request.content.on_eof(lambda: last_byte_at.append(time.time()))
        reply = await self._ask_flask(question)
        if reply.status != HTTPStatus.CONTINUE:
            return reply
        permit = question[UPLOAD_PERMIT]
        with ExitStack() as upload:
            try:
                upload.enter_context(_UPLOADS.admit(permit.account_id))
            except Refusal as refusal:
                environ[BODY_REFUSAL] = refusal
            else:
                file = upload.enter_context(TemporaryFile())
                await _attach_body(request, environ, file, BodyLimits.of_upload(permit.max_bytes))
                environ[ARRIVED_AT] = min(last_byte_at, default=environ[ARRIVED_AT])
            return await self._ask_flask(environ)

    async def _send(self, request: web.Request, reply: WsgiReply, then_close: bool) -> web.StreamResponse:
        response: web.StreamResponse
        if reply.is_closed:
            response = web.Response(status=reply.status, headers=reply.headers, body=reply.first_piece)
        else:
            response = web.StreamResponse(status=reply.status, headers=reply.headers)
        if then_close:
            response.force_close()
        if not reply.is_closed:
            await self._stream(request, reply, response)
        return response

    async def _stream(self, request: web.Request, reply: WsgiReply, response: web.StreamResponse) -> None:
        """Send a long reply, making each piece only when the client has taken the one before."""
        try:
            await response.prepare(request)
            await response.write(reply.first_piece)
            while not reply.is_closed:
                await response.write(await self._in_thread(reply.read))
        finally:
            await self._in_thread(reply.close)

    def _ask_flask(self, environ: WSGIEnvironment) -> Awaitable[WsgiReply]:
        return self._in_thread(WsgiReply, self._flask_app, environ)

    def _in_thread(self, function: Callable[..., _T], *arguments: Any) -> Awaitable[_T]:
        return asyncio.get_running_loop().run_in_executor(self._threads, function, *arguments)


async def _attach_body(
    request: web.Request, environ: WSGIEnvironment, file: IO[bytes], limits: BodyLimits
) -> None:
    """Put the whole body in the environ, or else the refusal that Flask is to answer with."""
    try:
        await receive_body(request, file, limits)
    except Refusal as refusal:
        environ[BODY_REFUSAL] = refusal
        return
    environ.pop("HTTP_TRANSFER_ENCODING", None)
    environ.update({"wsgi.input": file, "CONTENT_LENGTH": str(file.tell()), ARRIVED_AT: time.time()})
    file.seek(0)
