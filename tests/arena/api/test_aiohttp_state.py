"""aiohttp's private state still means what the server takes it to mean."""

import asyncio
import socket

from aiohttp import web
from aiohttp.http import RawRequestMessage

from arena.server.connection import ParsedSoFar

GET = b"GET / HTTP/1.1\r\nHost: arena\r\n\r\n"
HALF_A_POST = b"POST / HTTP/1.1\r\nHost: arena\r\nContent-Length: 4\r\n\r\nab"
HANDSHAKE = (
    b"GET / HTTP/1.1\r\nHost: arena\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n"
    b"Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n"
)


def parsed(data):
    """Give the state of a plain aiohttp connection as this arrives, and once its handler has begun."""

    async def serve():
        loop = asyncio.get_running_loop()
        in_handler = loop.create_future()

        async def answer(request):
            response = web.WebSocketResponse() if "Upgrade" in request.headers else web.Response()
            await response.prepare(request)
            in_handler.set_result(ParsedSoFar.by(handler))
            await loop.create_future()

        ours, theirs = socket.socketpair()
        with theirs:
            transport, handler = await loop.connect_accepted_socket(web.Server(answer), ours)
            assert ParsedSoFar.by(handler) == (0, None, False)
            handler.data_received(data)
            states = ParsedSoFar.by(handler), await in_handler if data.startswith(b"GET") else None
            transport.abort()
        return states

    return asyncio.run(serve())


def test_every_head_is_counted_and_the_last_waits_with_its_unfinished_body():
    on_arrival, _ = parsed(GET + HALF_A_POST)
    head, body = on_arrival.waiting
    assert (on_arrival.requests, head.method, body.is_eof()) == (2, "POST", False)
    assert isinstance(head, RawRequestMessage)


def test_a_request_waits_only_until_its_handler_begins():
    assert parsed(GET)[1] == (1, None, False)


def test_a_head_that_is_not_valid_counts_and_waits_as_an_error():
    on_arrival, _ = parsed(b"\0 nonsense\r\n\r\n")
    assert on_arrival.requests == 1
    assert not isinstance(on_arrival.waiting[0], RawRequestMessage)


def test_a_connection_is_a_websocket_once_its_handshake_is_answered():
    assert [state.is_websocket for state in parsed(HANDSHAKE)] == [False, True]
