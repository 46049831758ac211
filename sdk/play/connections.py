"""Kept-alive connections on which a reply belongs to the request just sent, or to none."""

from functools import partial
from typing import Any

import aiohttp
from aiohttp.client_proto import ResponseHandler
from aiohttp.http import RawResponseMessage

_IDLE_TIMEOUT = 408  # What some servers say as they close an idle connection.


class StaleConnection(aiohttp.ClientConnectionError):
    """The bot had closed a kept-alive connection, so the request deserves a new one."""


class Connector(aiohttp.TCPConnector):
    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        # aiohttp has no public way to choose the protocol.
        protocol: type[ResponseHandler] = _OneReplyEach
        self._factory = partial(protocol, loop=self._loop)


class _OneReplyEach(ResponseHandler):
    """aiohttp's own queues the replies that no one asked for, without limit, and hands them out later."""

    _requests = 0
    _is_owed_a_reply = False
    _may_be_stale = False

    def set_response_params(self, **params: Any) -> None:
        self._requests += 1
        self._is_owed_a_reply = True
        self._may_be_stale = self._requests > 1
        super().set_response_params(**params)

    def data_received(self, data: bytes) -> None:
        self._may_be_stale = False
        super().data_received(data)

    def feed_data(self, data: tuple[RawResponseMessage, aiohttp.StreamReader], size: int = 0) -> None:
        status = data[0].code
        if not self._is_owed_a_reply:
            if self.transport:
                self.transport.abort()
        elif status == _IDLE_TIMEOUT and self._requests > 1:
            self._is_owed_a_reply = False
            self.set_exception(StaleConnection())
        else:
            self._is_owed_a_reply = 100 <= status < 200
            super().feed_data(data, size)

    def set_exception(self, exc: BaseException, *cause: Any, **named: Any) -> None:
        super().set_exception(StaleConnection() if self._may_be_stale else exc, *cause, **named)
        # aiohttp leaves the reader of a broken body waiting. One that was just woken looks only for the end.
        if (body := self._payload) and not body.is_eof():
            body.set_exception(body.exception() or exc)
            body.feed_eof()
