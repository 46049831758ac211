"""Calls bots over HTTP. It keeps no cookies, and follows no proxy or redirect."""

import asyncio
import time
import zlib
from base64 import b64encode
from collections import defaultdict, deque
from collections.abc import Callable
from typing import Self
from urllib.parse import unquote_to_bytes

from yarl import URL

from sdk.protocol.replies import MAX_REPLY_BYTES
from sdk.protocol.signing import sign, signing_key
from sdk.protocol.urls import exact_url
from sdk.protocol.wire import Fault
from sdk.referee.player import Answer, BotFault, RefereeError
from sdk.transports.clock import BotClock, Deadline
from sdk.transports.http.connection import HttpConnection, HttpResponse, StaleConnection
from sdk.transports.http.dialer import Dialer, Guard, Origin

KEEP_IDLE_S = 15.0
MAX_GZIP_MEMBERS = 256

_GATEWAY_STATUSES = {429, 502, 503, 504, *range(520, 528), 530}
"""How a tunnel or a proxy says that it can't reach the bot now. Those from 520 are Cloudflare's."""

_GZIP_MAGIC = b"\x1f\x8b"
_GZIP_OR_ZLIB = zlib.MAX_WBITS | 32
_RAW_DEFLATE = -zlib.MAX_WBITS

_HEADERS = {
    "User-Agent": "trash-pandas-arena",
    "Accept": "*/*",
    "Accept-Encoding": "gzip",
    "Content-Type": "application/json",
}


class HttpClient:
    """Kept-alive connections to any number of bots. Make it inside a running loop, in `async with`."""

    def __init__(self, guard: Guard | None = None, time_of_day: Callable[[], float] = time.time) -> None:
        self.time_of_day = time_of_day
        """For signatures."""
        self.clock = BotClock()
        self._loop = asyncio.get_running_loop()
        self._dialer = Dialer(guard)
        self._idle: defaultdict[Origin, deque[HttpConnection]] = defaultdict(deque)
        self._close_idle_regularly()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        self.clock.close()
        self._dialer.close()
        self._timer.cancel()
        self._close_idle()
        await asyncio.sleep(0)  # The loop closes the sockets on its next turn.

    def player(self, url: str, secret: str | None = None) -> "HttpPlayer":
        return HttpPlayer(self, url, secret)

    async def exchange(self, origin: Origin, request: bytes) -> HttpResponse:
        """Send a request and read its reply. It never waits for a free connection: the bot's clock runs."""
        connection = self._take_idle(origin) or await self._dial(origin)
        try:
            try:
                return await connection.send(request)
            except StaleConnection:
                connection.close()
                connection = await self._dial(origin)  # The other idle ones may be stale too.
                return await connection.send(request)
        finally:
            if connection.is_reusable:
                connection.idle_since = self._loop.time()
                self._idle[origin].append(connection)
            else:
                connection.close()

    async def _dial(self, origin: Origin) -> HttpConnection:
        try:
            return await self._dialer.dial(origin)
        except RefereeError:
            self._close_idle()  # They may hold the file descriptors that we lack.
            raise

    def _take_idle(self, origin: Origin) -> HttpConnection | None:
        idle = self._idle[origin]
        while idle:
            if (connection := idle.pop()).is_reusable:
                return connection
        return None

    def _close_idle(self, for_s: float = 0) -> None:
        for origin, idle in list(self._idle.items()):
            while idle and idle[0].idle_since <= self._loop.time() - for_s:
                idle.popleft().close()
            if not idle:
                del self._idle[origin]

    def _close_idle_regularly(self) -> None:
        self._close_idle(KEEP_IDLE_S)
        self._timer = self._loop.call_later(KEEP_IDLE_S / 3, self._close_idle_regularly)


class HttpPlayer:
    """The `Player` for the bot at one URL. With a secret, it signs each request."""

    def __init__(self, client: HttpClient, url: str, secret: str | None) -> None:
        exact = exact_url(url)
        assert exact.raw_host and exact.port
        self._client = client
        self._origin = Origin(exact.raw_host, exact.port, exact.scheme == "https")
        self._head = _head(exact)
        self._key = signing_key(secret) if secret else None

    async def call(self, request: bytes, limit_ms: float) -> Answer:
        clock = self._client.clock
        signature = _lines(sign(self._key, request, self._client.time_of_day())) if self._key else b""
        message = b"%b%bContent-Length: %d\r\n\r\n%b" % (self._head, signature, len(request), request)
        pauses, started = clock.pauses, clock.now()
        body, fault, detail, is_final = b"", None, "", False

        try:
            with Deadline(clock, started + limit_ms / 1000):
                response = await self._client.exchange(self._origin, message)
            body = _decompressed(response) if response.is_compressed else bytes(response.body)
            if response.status in _GATEWAY_STATUSES:
                fault, detail = Fault.UNREACHABLE, _describe_gateway_status(response.status)
            elif response.status != 200:
                fault, detail = Fault.BAD_STATUS, _describe_status(response.status)
        except BotFault as error:
            fault, detail, is_final = error.fault, str(error), error.is_final
        except TimeoutError:
            fault, detail = Fault.TIMEOUT, f"No whole reply came within {limit_ms:.0f} ms."
        if fault and clock.paused_since(pauses):
            raise RefereeError("This process was paused during a call.")
        return Answer(body, (clock.now() - started) * 1000, fault, detail, is_final)


def _head(url: URL) -> bytes:
    headers = {"Host": str(url.host_port_subcomponent)} | _HEADERS
    if url.raw_user or url.raw_password:
        login = unquote_to_bytes(f"{url.raw_user or ''}:{url.raw_password or ''}")
        headers["Authorization"] = f"Basic {b64encode(login).decode()}"
    return f"POST {url.raw_path_qs} HTTP/1.1\r\n".encode() + _lines(headers)


def _lines(headers: dict[str, str]) -> bytes:
    return "".join([f"{name}: {value}\r\n" for name, value in headers.items()]).encode()


def _decompressed(response: HttpResponse) -> bytes:
    """Decompress a gzip, zlib or raw deflate body, as far as one byte past the limit. Raises BotFault."""
    if len(response.body) > MAX_REPLY_BYTES and response.status == 200:
        raise BotFault(Fault.BAD_REPLY, f"The reply is over {MAX_REPLY_BYTES // 1024} KiB.")
    # Servers send `deflate` with zlib's header or with none, so the label doesn't tell which.
    body, is_valid = _inflate(bytes(response.body), _GZIP_OR_ZLIB)
    if not is_valid and not body:
        body, is_valid = _inflate(bytes(response.body), _RAW_DEFLATE)
    if not is_valid and response.status == 200:
        raise BotFault(
            Fault.BAD_REPLY, "The reply says that it is compressed, but is not valid gzip or deflate."
        )
    return body


def _inflate(data: bytes, window_bits: int) -> tuple[bytes, bool]:
    """Return what the data decompresses to, and whether it was valid. Gzip may have several members."""
    body = b""
    for _ in range(MAX_GZIP_MEMBERS):
        member = zlib.decompressobj(window_bits)
        try:
            body += member.decompress(data, MAX_REPLY_BYTES + 1 - len(body))
        except zlib.error:
            break
        data = member.unused_data
        if len(body) > MAX_REPLY_BYTES:
            return body, True
        if not data.startswith(_GZIP_MAGIC):
            return body, member.eof
    return body, False


def _describe_gateway_status(status: int) -> str:
    return f"The status was {status}, as when a tunnel or a proxy can't reach the bot. Is the bot running?"


def _describe_status(status: int) -> str:
    advice = " Redirects are not followed: use the final URL." if 300 <= status < 400 else ""
    return f"The status was {status}, not 200.{advice}"
