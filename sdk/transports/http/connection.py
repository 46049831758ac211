"""A kept-alive connection, on which a reply belongs to the request just sent, or to none.

llhttp does the parsing. A general HTTP client around it would cost more than all the rest of a decision.
"""

import asyncio
from typing import cast

import httptools
from msgspec import Struct

from sdk.protocol.replies import MAX_REPLY_BYTES
from sdk.protocol.wire import Fault
from sdk.referee.player import BotFault

MAX_HEADERS = 128
MAX_WIRE_BYTES = 8 * MAX_REPLY_BYTES
"""With the headers and the chunks' framing."""

_ERROR_PAGE_WAIT_S = 0.1
_IDLE_TIMEOUT = 408  # What some servers say as they close an idle connection.


class HttpResponse(Struct, gc=False):
    status: int = 0
    """0 until the headers have ended."""
    body: bytes = b""
    """It is cut off somewhere past MAX_REPLY_BYTES."""
    is_compressed: bool = False
    is_framed: bool = False
    """If not, the body ends when the connection does."""
    headers: int = 0
    wire_bytes: int = 0


class StaleConnection(Exception):
    """The bot had closed a kept-alive connection, so the request deserves a new one."""


class HttpConnection(asyncio.Protocol):
    def __init__(self) -> None:
        self.idle_since = 0.0
        self._loop = asyncio.get_running_loop()
        self._requests = 0
        self._is_clean = True
        self._response = HttpResponse()
        self._owed: asyncio.Future[HttpResponse] | None = None
        self._parser = httptools.HttpResponseParser(self)
        # What browsers and curl forgive. Leniency is dangerous only to a proxy, which passes messages on.
        self._parser.set_dangerous_leniencies(
            lenient_headers=True, lenient_optional_cr_before_lf=True, lenient_spaces_after_chunk_size=True
        )

    @property
    def is_reusable(self) -> bool:
        """Only with nothing unread or unsent, so that a late reply never answers a later request."""
        transport = self._transport
        return self._is_clean and not transport.is_closing() and not transport.get_write_buffer_size()

    def send(self, request: bytes) -> asyncio.Future[HttpResponse]:
        """The future may raise BotFault or StaleConnection."""
        self._requests += 1
        self._is_clean = False
        self._response, self._owed = HttpResponse(), self._loop.create_future()
        self._transport.write(request)
        return self._owed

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
            self._give_up(Fault.BAD_REPLY, "The reply is not valid HTTP.")
        if self._response.wire_bytes > MAX_WIRE_BYTES:
            self._give_up(Fault.BAD_REPLY, f"The reply is over {MAX_REPLY_BYTES // 1024} KiB.")

    def connection_lost(self, error: Exception | None) -> None:
        response = self._response
        if self._requests > 1 and not response.wire_bytes:
            self._settle(StaleConnection())
        elif response.status and not response.is_framed and not error:
            self._settle(response)
        self._give_up(Fault.UNREACHABLE, "The connection was lost before the whole reply came.")

    # What the parser calls. An exception stops it.

    def on_message_begin(self) -> None:
        if self._owed is None:
            raise ValueError("No one asked for this reply.")

    def on_header(self, name: bytes, value: bytes) -> None:
        response, name = self._response, name.lower()
        response.headers += 1
        if name == b"content-length" or (name == b"transfer-encoding" and b"chunked" in value.lower()):
            response.is_framed = True
        elif name == b"content-encoding":
            response.is_compressed = value.strip().lower() in (b"gzip", b"x-gzip", b"deflate")
        elif response.headers > MAX_HEADERS:
            self._give_up(Fault.BAD_REPLY, f"The reply has over {MAX_HEADERS} headers.")

    def on_headers_complete(self) -> None:
        status = self._parser.get_status_code()
        if status == _IDLE_TIMEOUT and self._requests > 1:
            self._settle(StaleConnection())
        elif status == 101 or not 100 <= status < 200:  # The others only say that a reply will follow.
            self._response.status = status
            if status != 200:
                # The fault is settled, but the page tells the owner why, and often comes just after this.
                self._loop.call_later(_ERROR_PAGE_WAIT_S, self._settle_for, self._response)

    def on_body(self, body: bytes) -> None:
        self._response.body += body
        if len(self._response.body) > MAX_REPLY_BYTES:
            self._settle(self._response)
            raise ValueError("That is enough.")

    def on_message_complete(self) -> None:
        if self._response.status and self._owed:
            self._is_clean = self._parser.should_keep_alive()
            self._settle(self._response)

    def _give_up(self, fault: Fault, detail: str) -> None:
        is_error_page = self._response.status not in (0, 200)
        self._settle(self._response if is_error_page else BotFault(fault, detail))
        self.close()

    def _settle_for(self, response: HttpResponse) -> None:
        if response is self._response:
            self._settle(response)

    def _settle(self, outcome: HttpResponse | Exception) -> None:
        owed, self._owed = self._owed, None
        if owed is None or owed.cancelled():
            return
        if isinstance(outcome, HttpResponse):
            owed.set_result(outcome)
        else:
            owed.set_exception(outcome)
