"""The one way in which a bot is called over HTTP."""

import asyncio
import errno
import socket
import zlib
from collections.abc import Callable
from contextlib import suppress
from typing import Self

import aiohttp
from aiohttp.abc import AbstractResolver
from yarl import URL

from sdk.play.clock import BotClock
from sdk.play.connections import Connector, StaleConnection
from sdk.play.player import Answer, OwnTrouble
from sdk.play.resolver import ThreadPerLookup
from sdk.protocol.replies import MAX_REPLY_BYTES, BadReply
from sdk.protocol.signing import sign, signing_key
from sdk.protocol.urls import exact_url
from sdk.protocol.wire import Fault

Guard = Callable[[str], str | None]
"""Given an IP address, says why it may not be called, or None if it may."""

_HEADERS = {"Content-Type": "application/json", "Accept-Encoding": "gzip", "User-Agent": "trash-pandas-arena"}
_OUT_OF_RESOURCES = {errno.EMFILE, errno.ENFILE, errno.ENOBUFS, errno.ENOMEM}
_BROKEN_CALL = (aiohttp.ClientError, aiohttp.http.HttpProcessingError, OSError, ValueError)
_ERROR_PAGE_WAIT_S = 0.1


class Caller:
    """Kept-alive connections to any number of bots. Make it inside a running loop, in `async with`."""

    def __init__(self, guard: Guard | None = None, resolver: AbstractResolver | None = None) -> None:
        self.clock = BotClock()
        self.shortages = 0
        """How often this machine had no socket to give."""
        self._guard = guard
        self._resolver = resolver or ThreadPerLookup()
        self._pooled = self._session(keep_alive=True)
        self._fresh = self._session(keep_alive=False)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        self.clock.close()
        await self._pooled.close()
        await self._fresh.close()

    def player(self, url: str, secret: str | None = None) -> "HttpPlayer":
        return HttpPlayer(self, url, secret)

    async def post(self, url: URL, body: bytes, headers: dict[str, str] | None) -> tuple[int, bytes]:
        """The status, and the body as far as one byte past the limit."""
        try:
            response = await self._pooled.post(url, data=body, headers=headers, allow_redirects=False)
        except (StaleConnection, aiohttp.ClientConnectionResetError):
            # The bot had closed this idle connection, and so may have closed the others in the pool.
            response = await self._fresh.post(url, data=body, headers=headers, allow_redirects=False)
        try:
            return response.status, await (_body if response.status == 200 else _error_page)(response)
        finally:
            # This closes a connection with anything unread, so a late reply never answers a later request.
            response.release()

    def is_short_of_sockets(self) -> bool:
        try:
            self._new_socket(socket.AF_INET).close()
        except OSError as error:
            return error.errno in _OUT_OF_RESOURCES
        return False

    def _session(self, keep_alive: bool) -> aiohttp.ClientSession:
        connector = Connector(
            limit=0,  # Waiting for a free connection would count against the bot.
            force_close=not keep_alive,
            resolver=self._resolver,
            socket_factory=self._guarded_socket,
        )
        return aiohttp.ClientSession(
            connector=connector,
            headers=_HEADERS,
            cookie_jar=aiohttp.DummyCookieJar(),
            timeout=aiohttp.ClientTimeout(total=None),
            auto_decompress=False,
        )

    def _guarded_socket(self, address: aiohttp.AddrInfoType) -> socket.socket:
        """Unlike the resolver, this sees IP literals too, and no name can be re-pointed after it."""
        family, *_, (host, *_) = address
        if self._guard and (refusal := self._guard(str(host))):
            raise PermissionError(errno.EACCES, refusal)
        return self._new_socket(family)

    def _new_socket(self, family: int) -> socket.socket:
        try:
            return socket.socket(family, socket.SOCK_STREAM)
        except OSError as error:
            self.shortages += error.errno in _OUT_OF_RESOURCES
            raise


class HttpPlayer:
    def __init__(self, caller: Caller, url: str, secret: str | None) -> None:
        self._caller = caller
        self._url = exact_url(url)
        self._key = signing_key(secret) if secret else None

    async def call(self, request: bytes, limit_ms: float) -> Answer:
        caller, clock = self._caller, self._caller.clock
        headers = sign(self._key, request) if self._key else None
        pauses, shortages, started = clock.pauses, caller.shortages, clock.now()
        body, fault, detail = b"", None, ""

        def expire() -> None:
            deadline.reschedule(0)

        try:
            async with asyncio.timeout(None) as deadline:
                clock.set_alarm(started + limit_ms / 1000, expire)
                status, body = await caller.post(self._url, request, headers)
            if status != 200:
                fault, detail = Fault.BAD_STATUS, _describe_status(status)
        except BadReply as error:
            fault, detail = Fault.BAD_REPLY, str(error)
        except (aiohttp.ClientResponseError, aiohttp.http.HttpProcessingError):
            fault, detail = Fault.BAD_REPLY, "The reply is not valid HTTP."
        except _BROKEN_CALL as error:
            if deadline.expired():
                fault, detail = Fault.TIMEOUT, f"No whole reply came within {limit_ms:.0f} ms."
            else:
                fault, detail = Fault.UNREACHABLE, _describe_failure(error)
        finally:
            clock.clear_alarm(expire)
        if fault and clock.paused_since(pauses):
            raise OwnTrouble("This process was paused during a call.")
        if fault is Fault.UNREACHABLE and (caller.shortages > shortages or caller.is_short_of_sockets()):
            raise OwnTrouble("This process has no file descriptors left; raise its limit (ulimit -n).")
        return Answer(body, (clock.now() - started) * 1000, fault, detail)


async def _body(response: aiohttp.ClientResponse) -> bytes:
    body, stream = b"", response.content
    while not stream.at_eof() and len(body) <= MAX_REPLY_BYTES:
        body += await stream.read(MAX_REPLY_BYTES + 1 - len(body))
    if error := stream.exception():
        raise error
    body, is_whole = _decompressed(response, body)
    if not is_whole and len(body) <= MAX_REPLY_BYTES:
        raise BadReply("The reply says that it is compressed, but is not valid gzip.")
    return body


async def _error_page(response: aiohttp.ClientResponse) -> bytes:
    """The fault is settled, but the page tells the owner why, and often comes just after the headers."""
    with suppress(*_BROKEN_CALL):
        async with asyncio.timeout(_ERROR_PAGE_WAIT_S):
            return _decompressed(response, await response.content.read(MAX_REPLY_BYTES))[0]
    return b""


def _decompressed(response: aiohttp.ClientResponse, body: bytes) -> tuple[bytes, bool]:
    """As far as one byte past the limit, and whether that is all of it."""
    if response.headers.get("Content-Encoding", "").lower() not in ("gzip", "x-gzip", "deflate"):
        return body, True
    gunzip = zlib.decompressobj(zlib.MAX_WBITS | 32)
    try:
        return gunzip.decompress(body, MAX_REPLY_BYTES + 1), gunzip.eof
    except zlib.error:
        return b"", False


def _describe_status(status: int) -> str:
    advice = " Redirects are not followed: use the final URL." if 300 <= status < 400 else ""
    return f"The status was {status}, not 200.{advice}"


def _describe_failure(error: Exception) -> str:
    """In words of our own, since aiohttp's may hold the URL."""
    if isinstance(error, aiohttp.ClientConnectorCertificateError):
        reason = getattr(error.certificate_error, "verify_message", "it could not be verified")
        return f"The TLS certificate was refused: {reason}."
    if isinstance(error, aiohttp.ClientSSLError):
        return "The TLS handshake failed. Does the bot speak plain http?"
    if isinstance(error, aiohttp.ClientConnectorDNSError):
        return "The host's name could not be resolved."
    if isinstance(error, aiohttp.ClientConnectorError):
        if error.errno == errno.EACCES and error.strerror:
            return error.strerror
        return "No connection could be made. Is the bot running, and at that host and port?"
    if isinstance(error, ValueError):
        return "The URL's host is not a valid name or address."
    return "The connection was lost before the whole reply came."
