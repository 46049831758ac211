"""What the server does around Flask: WebSockets, uploads and streams, on routes made for the purpose."""

import asyncio
import gzip
import hashlib
import json
import socket
import threading
import time
from contextlib import ExitStack, closing, contextmanager
from http.client import HTTPResponse
from types import SimpleNamespace

import aiohttp
import pytest
import requests
import uvloop
from aiohttp import web
from flask import Response, request

from arena.api.access import Access, account
from arena.api.parsing import arrived_at, raw_body
from arena.api.routes import Routes
from arena.core.settings import Settings
from arena.server import connection, gateway
from arena.server.app import create_app
from arena.server.bodies import BodyLimits
from arena.server.gunicorn_app import serving
from arena.service.context import Arena
from tests.redis_process import RedisProcess

pytestmark = pytest.mark.process

KEY = "the-admin-key-of-the-gateway-tests"
AUTHORIZED = {"Authorization": f"Bearer {KEY}"}
LIMIT = 2_000_000


def make_app(redis_url, stream):
    routes = Routes("trial", "")

    @routes.post("/upload", access=Access.KEY, raw_body=lambda settings: LIMIT)
    def upload():
        return {"sha256": hashlib.file_digest(raw_body(), "sha256").hexdigest(), "at": arrived_at()}

    @routes.get("/socket", access=Access.KEY, websocket=True)
    def admit_socket():
        request.environ["who"] = account().name
        return Response(status=101)

    @routes.get("/stream/<int:pieces>")
    def fail_after(pieces):
        def make():
            for stream.made in range(pieces):
                yield b"x" * 100_000
            raise RuntimeError("The stream broke.")

        stream.closed.clear()
        response = Response(make())
        response.call_on_close(stream.closed.set)
        return response

    app = create_app(Arena(Settings(redis_url=redis_url, admin_key=KEY, local_only=True)))
    app.extensions["flask-smorest"]["apis"][""]["ext_obj"].register_blueprint(routes, url_prefix="/api")
    return app


async def echo(request, environ):
    websocket = web.WebSocketResponse()
    await websocket.prepare(request)
    async for message in websocket:
        await websocket.send_str(f"{environ['who']} said {message.data}")
    return websocket


@pytest.fixture(scope="module")
def server():
    stream, stop = SimpleNamespace(made=0, closed=threading.Event()), threading.Event()

    async def serve():
        async with serving(gateway.create_gateway(app, echo), listener):
            await asyncio.to_thread(stop.wait)

    with closing(RedisProcess()) as redis:
        app, listener = make_app(redis.url, stream), socket.create_server(("127.0.0.1", 0))
        address = listener.getsockname()
        thread = threading.Thread(target=lambda: uvloop.run(serve()))
        thread.start()
        yield SimpleNamespace(app=app, address=address, url=f"http://127.0.0.1:{address[1]}", stream=stream)
        stop.set()
        thread.join()


@contextmanager
def begun(server, line, *headers, key=KEY):
    """Send a request's head, and give the socket."""
    head = [f"{line} HTTP/1.1", "Host: localhost", f"Authorization: Bearer {key}", *headers, "", ""]
    with socket.create_connection(server.address, timeout=20) as client:
        client.sendall("\r\n".join(head).encode())
        yield client


@contextmanager
def invited(server, line, *headers):
    """Send a request's head, and wait until the server asks for its body."""
    with begun(server, line, "Expect: 100-continue", *headers) as client:
        assert client.recv(100) == b"HTTP/1.1 100 Continue\r\n\r\n"
        yield client


def reply_to(client):
    with HTTPResponse(client) as reply:
        reply.begin()
        return reply.status, json.load(reply)


def test_a_websocket_is_handed_on_only_if_flask_admits_it(server):
    async def say_hello(**headers):
        async with aiohttp.ClientSession(headers=headers) as session:
            try:
                async with session.ws_connect(f"{server.url}/api/socket") as websocket:
                    await websocket.send_str("hello")
                    return await websocket.receive_str()
            except aiohttp.WSServerHandshakeError as refusal:
                return refusal.status

    assert asyncio.run(say_hello(**AUTHORIZED)) == "admin said hello"
    assert asyncio.run(say_hello()) == 401
    assert asyncio.run(say_hello(**AUTHORIZED, Via="a tunnel")) == 403
    with begun(server, "GET /api/socket", "Connection: upgrade", "Upgrade: websocket") as client:
        assert "handshake" in reply_to(client)[1]["detail"]


def test_an_upload_arrives_as_it_was_sent_up_to_its_routes_limit(server):
    def post(data, **headers):
        return requests.post(f"{server.url}/api/upload", data, headers=AUTHORIZED | headers).json()

    body, packed = b"z" * LIMIT, gzip.compress(b"z")
    assert post(body)["sha256"] == post(iter([body]))["sha256"] == hashlib.sha256(body).hexdigest()
    assert post(body + b"z")["detail"] == post(iter([body, b"z"]))["detail"] == "The body is over 2 MB."
    assert post(packed, **{"Content-Encoding": "gzip"})["sha256"] == hashlib.sha256(packed).hexdigest()


def test_an_upload_works_under_the_test_client_and_is_documented(server):
    client, body, before = server.app.test_client(), b"z" * LIMIT, time.time()
    reply = client.post("/api/upload", data=body, headers=AUTHORIZED).json
    assert reply["sha256"] == hashlib.sha256(body).hexdigest() and before <= reply["at"] <= time.time()
    assert client.post("/api/upload", data=body + b"z", headers=AUTHORIZED).status_code == 413
    operation = client.get("/openapi.json").json["paths"]["/api/upload"]["post"]
    assert list(operation["requestBody"]["content"]) == ["application/zip"]


@pytest.mark.parametrize(("key", "length", "status"), [("wrong", 5, b"401"), (KEY, LIMIT + 1, b"413")])
def test_an_upload_that_will_be_refused_is_never_asked_for(server, key, length, status):
    headers = f"Content-Length: {length}", "Expect: 100-continue"
    with begun(server, "POST /api/upload", *headers, key=key) as client:
        assert client.recv(12) == b"HTTP/1.1 " + status


def test_an_account_uploads_two_at_once_and_each_is_timed_by_its_last_byte(server):
    with ExitStack() as stack:
        upload = "POST /api/upload", "Content-Length: 1"
        clients = [stack.enter_context(invited(server, *upload)) for _ in range(2)]
        assert reply_to(stack.enter_context(begun(server, *upload)))[0] == 429
        for client in clients:
            before = time.time()
            client.sendall(b"z")
            assert before <= reply_to(client)[1]["at"] <= time.time()


@pytest.mark.parametrize(("piece", "status"), [(b"z" * 1000, 200), (b"z", 400)], ids=["steady", "dripping"])
def test_an_upload_may_take_long_if_it_keeps_up_the_lowest_rate(server, monkeypatch, piece, status):
    monkeypatch.setattr(BodyLimits, "of_upload", lambda max_bytes: BodyLimits(max_bytes, 1, 1000))
    with invited(server, "POST /api/upload", f"Content-Length: {15 * len(piece)}") as client:
        for _ in range(15):
            time.sleep(0.1)
            client.sendall(piece)
        assert reply_to(client)[0] == status


def test_stalled_bodies_hold_no_thread(server):
    with ExitStack() as stack:
        for _ in range(gateway.THREADS + 1):
            stack.enter_context(invited(server, "POST /api/v1/accounts", "Content-Length: 9"))
        assert requests.get(f"{server.url}/api/v1/bots", timeout=5).ok
        assert sum(thread.name.startswith("flask") for thread in threading.enumerate()) < 20


def test_a_chunk_that_breaks_later_is_refused_as_broken(server):
    with invited(server, "POST /api/v1/freeze", "Transfer-Encoding: chunked") as client:
        client.sendall(b"2\r\n{}\r\nzz\r\n")
        assert "chunks are broken" in reply_to(client)[1]["detail"]


def test_a_client_that_offers_http_2_still_has_its_body_read(server):
    body = b'{"name": "java"}'
    offer = "Connection: Upgrade, HTTP2-Settings", "Upgrade: h2c", "HTTP2-Settings: AAMAAABk"
    with begun(server, "POST /api/v1/accounts", f"Content-Length: {len(body)}", *offer) as client:
        client.sendall(body)
        assert reply_to(client)[1]["name"] == "java"


@pytest.mark.parametrize("line", ["GET /api/v1/bots/a%0Ab", "GET /api/v1/bots/%ff", "OPTIONS *"])
def test_an_odd_target_gets_a_problem(server, line):
    with begun(server, line) as client:
        assert reply_to(client)[1]["status"] == 404


@pytest.mark.parametrize("leaves", [True, False], ids=["leaves", "never reads"])
def test_a_stream_waits_for_its_client_and_is_closed_without_it(server, monkeypatch, caplog, leaves):
    monkeypatch.setattr(connection, "SEND_TIMEOUT_S", 120 if leaves else 0.5)
    with begun(server, "GET /api/stream/100000") as client:
        assert client.recv(12) == b"HTTP/1.1 200"
        if leaves:
            client.close()
        assert server.stream.closed.wait(20)
    assert server.stream.made < 500 and not caplog.records


def test_a_stream_that_fails_does_not_pass_for_a_whole_one(server, caplog):
    with pytest.raises(requests.exceptions.ChunkedEncodingError):
        requests.get(f"{server.url}/api/stream/3")
    assert server.stream.closed.is_set() and "The stream broke." in caplog.text
    assert requests.get(f"{server.url}/api/stream/0").json()["status"] == 500


def test_a_small_upload_is_timed_by_its_last_byte_though_flask_is_slow_to_admit_it(server, monkeypatch):
    flask_app, admitted_at = server.app.wsgi_app, []

    def busy_app(environ, start_response):
        if not admitted_at:
            time.sleep(0.5)  # Other requests have the threads.
            admitted_at.append(time.time())
        return flask_app(environ, start_response)

    monkeypatch.setattr(server.app, "wsgi_app", busy_app)
    sent_at = time.time()
    with begun(server, "POST /api/upload", "Content-Length: 50000") as client:
        client.sendall(bytes(50_000))
        assert sent_at < reply_to(client)[1]["at"] < admitted_at[0]
