"""A bot as a WSGI app, for Flask, gunicorn or a serverless host."""

import os
import threading
from collections.abc import Awaitable, Iterable
from functools import cache
from http import HTTPStatus
from typing import TYPE_CHECKING
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from sdk.authoring.bot import BotLike
from sdk.authoring.reader import MAX_REQUEST_BYTES, BadRequest
from sdk.authoring.responder import BotError, Responder
from sdk.protocol.signing import signing_key
from sdk.serving import endpoint

if TYPE_CHECKING:
    import asyncio

_starting = threading.Lock()


def wsgi_app(bot: BotLike, secret: str | None = None) -> WSGIApplication:
    """Make a WSGI app that answers on any path. With a secret, only signed requests reach the bot."""
    responder, key = Responder(bot, endpoint.warn), signing_key(secret) if secret else None

    def app(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        status, body, content_type = _answer(responder, key, environ)
        headers = [("Content-Type", content_type), ("Content-Length", str(len(body)))]
        start_response(f"{status} {HTTPStatus(status).phrase}", headers)
        return [] if environ["REQUEST_METHOD"] == "HEAD" else [body]

    return app


def _answer(responder: Responder, key: bytes | None, environ: WSGIEnvironment) -> endpoint.BotResponse:
    if environ["REQUEST_METHOD"] != "POST":
        return endpoint.without_post(environ["REQUEST_METHOD"])
    body = _body(environ)
    if len(body) > MAX_REQUEST_BYTES:
        return endpoint.TOO_LARGE
    if refusal := endpoint.refusal(key, body, lambda name: environ.get(_variable(name))):
        return refusal
    try:
        reply = responder.respond(body)
        return endpoint.success(reply if isinstance(reply, bytes) else _wait_for(reply))
    except (BadRequest, BotError) as error:
        return endpoint.failure(error)


def _variable(header: str) -> str:
    return f"HTTP_{header.upper().replace('-', '_')}"


def _body(environ: WSGIEnvironment) -> bytes:
    """Read the body, up to one byte past the limit. With no length, the server must mark its end."""
    length, most = str(environ.get("CONTENT_LENGTH", "")), MAX_REQUEST_BYTES + 1
    if length.isdecimal() and len(length) < 20:
        return bytes(environ["wsgi.input"].read(min(int(length), most)))
    return bytes(environ["wsgi.input"].read(most)) if environ.get("wsgi.input_terminated") else b""


def _wait_for(reply: Awaitable[bytes]) -> bytes:
    import asyncio  # A plain bot's cold start need not wait for it.

    async def awaited() -> bytes:
        return await reply

    with _starting:
        loop = _loop(os.getpid())
    return asyncio.run_coroutine_threadsafe(awaited(), loop).result()


@cache
def _loop(process: int) -> "asyncio.AbstractEventLoop":
    """Start this process's one loop. A bot's clients and locks belong to the loop they began on."""
    import asyncio

    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="bot", daemon=True).start()
    return loop
