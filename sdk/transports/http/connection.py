"""One kept-alive HTTP connection to a bot: sends a request, and reads its reply within fixed limits.

llhttp does the parsing. A general HTTP client around it would cost more than all the rest of a decision.
"""

import asyncio
from typing import cast

import httptools
from msgspec import Struct, field

from sdk.protocol.replies import MAX_REPLY_BYTES
from sdk.protocol.wire import Fault
from sdk.referee.player import BotFault

MAX_HEADERS = 128
MAX_WIRE_BYTES = 8 * MAX_REPLY_BYTES
"""The limit on a whole reply, with its headers and the framing of its chunks."""

_ERROR_PAGE_WAIT_S = 0.1
_IDLE_TIMEOUT = 408  # What some servers say as they close an idle connection.


class HttpResponse(Struct, gc=False):
    status: int = 0
    """The status code, or 0 until the headers have ended."""
    body: bytearray = field(default_factory=bytearray)
    """The body as it was sent, cut off somewhere past MAX_REPLY_BYTES."""
    is_compressed: bool = False
    is_framed: bool = False
    """Whether the headers say where the body ends. If not, it ends when the connection does."""
    headers: int = 0
    wire_bytes: int = 0


class StaleConnection(Exception):
    """The bot had closed a kept-alive connection, so the request must be sent on a new one."""


class HttpConnection(asyncio.Protocol):
    def __init__(self) -> None:
        self.idle_since = 0.0
        self._loop = asyncio.get_running_loop()
        self._requests = 0
        self._is_clean = True
        self._response = HttpResponse()
        self._pending: asyncio.Future[HttpResponse] | None = None
        self._parser = httptools.HttpResponseParser(self)
        # What browsers and curl forgive. Leniency is dangerous only to a proxy, which passes messages on.
        self._parser.set_dangerous_leniencies(
            lenient_headers=True, lenient_optional_cr_before_lf=True, lenient_spaces_after_chunk_size=True
        )

    @property
    def is_reusable(self) -> bool:
        """Whether nothing is left unread or unsent. Otherwise a late reply could answer a later request."""
        transport = self._transport
        return self._is_clean and not transport.is_closing() and not transport.get_write_buffer_size()

    def send(self, request: bytes) -> asyncio.Future[HttpResponse]:
        """Send a request, and return its future reply, which may raise BotFault or StaleConnection."""
        self._requests += 1
        self._is_clean = False
        self._response, self._pending = HttpResponse(), self._loop.create_future()
        self._transport.write(request)
        return self._pending

    def close(self) -> None:
        self._is_clean = False
        self._transport.abort()

    # What the event loop calls.

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)

    def data_received(self, data: bytes) -> None:
        self._response.wire_bytes += len(data)
        try:
            self._parser.feed_data(data)
        except (httptools.HttpParserError, httptools.HttpParserUpgrade):
            self._fail(Fault.BAD_REPLY, "The reply is not valid HTTP.")
        if self._response.wire_bytes > MAX_WIRE_BYTES:
            self._fail(Fault.BAD_REPLY, f"The reply is over {MAX_REPLY_BYTES // 1024} KiB.")

    def connection_lost(self, error: Exception | None) -> None:
        response = self._response
        if self._requests > 1 and not response.wire_bytes:
            self._finish(StaleConnection())
        elif response.status and not response.is_framed and not error:
            self._finish(response)
        self._fail(Fault.UNREACHABLE, "The connection was lost before the whole reply came.")

    # What the parser calls. An exception stops it.

    def on_message_begin(self) -> None:
        if self._pending is None:
            raise ValueError("No one asked for this reply.")

    def on_header(self, name: bytes, value: bytes) -> None:
        response, name = self._response, name.lower()
        response.headers += 1
        if response.headers > MAX_HEADERS:
            self._fail(Fault.BAD_REPLY, f"The reply has over {MAX_HEADERS} headers.")
            raise ValueError("The rest is not read.")
        if name == b"content-length" or (name == b"transfer-encoding" and b"chunked" in value.lower()):
            response.is_framed = True
        elif name == b"content-encoding":
            response.is_compressed = value.strip().lower() in (b"gzip", b"x-gzip", b"deflate")

    def on_headers_complete(self) -> None:
        status = self._parser.get_status_code()
        if status == _IDLE_TIMEOUT and self._requests > 1:
            self._finish(StaleConnection())
        elif status < 100:
            raise ValueError("There is no such status.")
        elif status < 200 and status != 101:
            # This only says that a reply will follow, so its headers say nothing of that reply's body.
            self._response.is_framed = self._response.is_compressed = False
        else:
            self._response.status = status
            if status != 200:
                # The fault is certain, but the page tells the owner why, and often comes just after this.
                self._loop.call_later(_ERROR_PAGE_WAIT_S, self._finish_if_current, self._response)

    def on_body(self, body: bytes) -> None:
        self._response.body += body
        if len(self._response.body) > MAX_REPLY_BYTES:
            self._finish(self._response)
            raise ValueError("The rest is not read.")

    def on_message_complete(self) -> None:
        if self._response.status and self._pending:
            self._is_clean = self._parser.should_keep_alive()
            self._finish(self._response)

    def _fail(self, fault: Fault, detail: str) -> None:
        is_error_page = self._response.status not in (0, 200)
        self._finish(self._response if is_error_page else BotFault(fault, detail))
        self.close()

    def _finish_if_current(self, response: HttpResponse) -> None:
        if response is self._response:
            self._finish(response)

    def _finish(self, outcome: HttpResponse | Exception) -> None:
        pending, self._pending = self._pending, None
        if pending is None or pending.cancelled():
            return
        if isinstance(outcome, HttpResponse):
            pending.set_result(outcome)
        else:
            pending.set_exception(outcome)
