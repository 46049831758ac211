"""One client's connection: aiohttp's, with limits, deadlines and refusals in the API's own form."""

import asyncio
import logging
from typing import NamedTuple, cast

from aiohttp import StreamReader, web
from aiohttp.http import HttpProcessingError, RawRequestMessage
from aiohttp.http_exceptions import LineTooLong

from arena.http.problems import CONTENT_TYPE, problem_json

MAX_FIRST_LINE_BYTES = 4094
MAX_HEADERS = 100
MAX_HEADER_BYTES = 8190

FIRST_HEAD_TIMEOUT_S = 10
NEXT_HEAD_TIMEOUT_S = 30
SEND_TIMEOUT_S = 120

_MAX_URL_BYTES = MAX_FIRST_LINE_BYTES - len("GET  HTTP/1.1")
_MAX_VALUE_BYTES = MAX_HEADER_BYTES - len("A: ")

log = logging.getLogger(__name__)


class ParsedSoFar(NamedTuple):
    """What aiohttp has read from a connection, which it has no public way to say.

    Nothing else reads its private state. test_aiohttp_state.py fails if a release of aiohttp changes it.
    """

    requests: int
    """How many heads, with those that were not valid."""
    waiting: tuple[object, StreamReader] | None
    """The last request that no handler has taken yet: its head, or else the parser's error, and its body."""
    is_websocket: bool

    @classmethod
    def by(cls, handler: web.RequestHandler) -> "ParsedSoFar":
        waiting = handler._messages[-1] if handler._messages else None
        return cls(handler._request_count, waiting, handler._payload_parser is not None)


class ClientConnection(web.RequestHandler):
    """Speaks HTTP with one client, and drops it if it is slow to send a request's head or to take a reply."""

    def __init__(self, server: web.Server) -> None:
        super().__init__(
            server,
            loop=asyncio.get_running_loop(),
            access_log=None,  # type: ignore[arg-type]
            auto_decompress=False,
            keepalive_timeout=NEXT_HEAD_TIMEOUT_S,
            max_line_size=_MAX_URL_BYTES,
            max_headers=MAX_HEADERS,
            max_field_size=_MAX_VALUE_BYTES,
        )
        self.broken_body: StreamReader | None = None
        """The body that ended only because the client stopped sending, or sent broken chunks."""
        self._latest_body: StreamReader | None = None
        self._replies = 0
        self._has_sent_all = False
        self._send_timer: asyncio.TimerHandle | None = None

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._socket = cast(asyncio.Transport, transport)  # aiohttp forgets it before the last byte is sent.
        self._socket.set_write_buffer_limits(0)  # So that any unsent byte starts the send timer.
        self._head_timer = asyncio.get_running_loop().call_later(FIRST_HEAD_TIMEOUT_S, self.force_close)
        super().connection_made(transport)

    def connection_lost(self, exc: BaseException | None) -> None:
        self._head_timer.cancel()
        if self._send_timer:
            self._send_timer.cancel()
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        super().data_received(data)
        if waiting := ParsedSoFar.by(self).waiting:
            self._head_timer.cancel()
            message, body = waiting
            if isinstance(message, RawRequestMessage):
                self._latest_body = body
            else:
                self._end_body_early()

    def eof_received(self) -> bool:  # type: ignore[override]
        """Stay open while a reply is owed: a client such as `nc` closes its own half, and then listens."""
        self._has_sent_all = True
        self._end_body_early()
        parsed = ParsedSoFar.by(self)
        return self._replies < parsed.requests and not parsed.is_websocket

    def pause_writing(self) -> None:
        super().pause_writing()
        self._send_timer = asyncio.get_running_loop().call_later(SEND_TIMEOUT_S, self._socket.abort)

    def resume_writing(self) -> None:
        super().resume_writing()
        if self._send_timer:
            self._send_timer.cancel()

    async def finish_response(
        self, request: web.BaseRequest, resp: web.StreamResponse, start_time: float | None
    ) -> tuple[web.StreamResponse, bool]:
        if isinstance(resp, web.HTTPException):  # aiohttp's own refusals are plain text.
            resp = _problem(resp.status, "The request's target or its WebSocket handshake is not valid.")
        finished = await super().finish_response(request, resp, start_time)
        self._replies += 1
        if self._has_sent_all and self._replies == ParsedSoFar.by(self).requests:
            resp.force_close()
        return finished

    def handle_error(
        self,
        request: web.BaseRequest,
        status: int = 500,
        exc: BaseException | None = None,
        message: str | None = None,
    ) -> web.StreamResponse:
        """Answer with a problem. aiohttp would quote what it can't parse in the log, key and all."""
        if isinstance(exc, HttpProcessingError):
            return _problem(*_describe_bad_head(exc))
        has_left = isinstance(exc, ConnectionError) and self._socket.is_closing()
        if not has_left:
            log.error("A reply failed.", exc_info=exc)
        if has_left or request.writer.output_size:
            raise ConnectionError  # aiohttp hangs up, so that half a reply can't pass for a whole one.
        return _problem(500, "The arena's own code failed. Its admin will find the cause in the log.")

    def _end_body_early(self) -> None:
        if self._latest_body is not None and not self._latest_body.is_eof():
            self.broken_body = self._latest_body
            self.broken_body.feed_eof()


def _describe_bad_head(error: HttpProcessingError) -> tuple[int, str]:
    if isinstance(error, LineTooLong) and error.args[1] == _MAX_URL_BYTES:
        return 414, f"The request's first line is over {MAX_FIRST_LINE_BYTES:,} bytes. Shorten its URL."
    if isinstance(error, LineTooLong) or error.message.startswith("Too many headers"):
        return 431, f"The request has over {MAX_HEADERS} headers, or one of over {MAX_HEADER_BYTES:,} bytes."
    return 400, "The request's first line, one of its headers or one of its chunks is not valid HTTP."


def _problem(status: int, detail: str) -> web.Response:
    response = web.Response(text=problem_json(status, detail), status=status, content_type=CONTENT_TYPE)
    response.force_close()
    return response
