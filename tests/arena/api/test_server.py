"""`arena up` over real sockets: what the server, its threads and its processes add to the app."""

import json
import socket
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier
from urllib.parse import urlsplit

import pytest

from tests.arena.api.client import filled
from tests.arena_process import ADMIN_KEY, Commands, User, patched_arena
from tests.bad_bots import RawBot, answers, redirects
from tests.timings import shortened

IMPATIENT_WITH_BODIES = "object.__setattr__(arena.server.bodies.JSON_LIMITS, 'patience_s', 1)"


@pytest.fixture(scope="module")
def arena(tmp_path_factory):
    with Commands(tmp_path_factory.mktemp("server")) as commands:
        yield commands.up()


@pytest.fixture
def admin(arena):
    return arena.admin()


def connect(user):
    address = urlsplit(user.url)
    return socket.create_connection((address.hostname, address.port), timeout=60)


def exchange(user, request):
    with connect(user) as connection, connection.makefile("rb") as reply:
        connection.sendall(request)
        connection.shutdown(socket.SHUT_WR)
        return reply.read()


def twenty_at_once(user, path, body, **headers):
    barrier = Barrier(20)

    def post(_):
        http = User(user.url, user.key).http
        barrier.wait()
        return http.post(f"{user.url}/api/v1{path}", json=body, headers=headers, timeout=60)

    with ThreadPoolExecutor(20) as pool:
        return list(pool.map(post, range(20)))


def test_twenty_posts_at_once_with_one_name_or_one_idempotency_key_make_one_thing(admin, bot):
    def only_made(responses):
        assert sorted(response.status_code for response in responses) == [201] + [409] * 19
        return next(response.json() for response in responses if response.ok)

    twin = User(admin.url, only_made(twenty_at_once(User(admin.url), "/accounts", {"name": "twin"}))["key"])
    only_made(twenty_at_once(twin, "/bots", {"name": "castor", "url": bot.url}))
    twin.register("pollux", bot.url)
    body = {"bots": ["castor", "pollux"], "rounds": 1}
    responses = twenty_at_once(twin, "/tournaments", body, **{"Idempotency-Key": "once"})
    assert {response.status_code for response in responses} == {202}
    [id] = {response.json()["id"] for response in responses}
    assert [made["id"] for made in twin.everything("/tournaments") if made["owner"] == "twin"] == [id]
    twin.finish(id)


def test_a_bot_is_called_at_exactly_its_url_which_only_its_owner_and_the_admin_ever_see(arena, admin):
    target, secret = "/play/a%2Fb?token=abc-hush&x=%7e+", "secret-hush"
    ann, bob = admin.sign_up("ann"), admin.sign_up("bob")
    with RawBot(answers) as bot, RawBot(redirects) as broken:
        ann.register("rocky", bot.url + target, secret=secret)
        ann.register("broken", broken.url + target, secret=secret)
        id = bob.finish(bob.start(bots=["rocky", "broken"], rounds=1))["id"]
    assert {call.target for call in bot.calls + broken.calls} == {target} and len(bot.calls) > 10
    assert ann.get("/bots/rocky")["url"] == admin.get("/bots/rocky")["url"] == bot.url + target

    def seen_by(user):
        document = user.http.get(f"{user.url}/openapi.json").json()
        api = [path for path, methods in document["paths"].items() if "get" in methods]
        paths = [*api, "/", "/bots", "/bots/{name}", "/tournaments/{id}", "/games/{id}", "/metrics"]
        ids = {path: f"{id}-1" if "/games/{id}" in path else id for path in paths}
        responses = [
            user.http.get(user.url + filled(path, "1", name="broken", id=ids[path])) for path in paths
        ]
        return "".join(f"{response.headers} {response.text}" for response in responses)

    ann.call("PATCH", "/bots/broken", {"entry": "owner"})
    refusals = [
        bob.post("/bots", 409, name="broken", url=bot.url),
        bob.post("/bots/broken/check", 403),
        bob.post("/tournaments", 422, bots=["rocky", "broken"]),
        ann.post("/bots", 422, name="spaced", url=f"{bot.url}{target} x"),
    ]
    exchange(admin, f"GET / HTTP/1.1\r\nAuthorization Bearer {ann.key}\r\n\r\n".encode())
    public = seen_by(bob) + seen_by(User(admin.url)) + str(refusals) + arena.output
    assert "broken" in public
    for private in ("hush", f"1:{bot.port}", f"1:{broken.port}", ann.key, bob.key, ADMIN_KEY):
        assert private not in public
    for privileged in (seen_by(ann), seen_by(admin)):
        assert "abc-hush" in privileged and secret not in privileged


def test_on_loopback_with_no_settings_a_tunnel_is_refused(admin):
    for headers in ({"Host": "tunnel.example.com"}, {"X-Forwarded-For": "192.0.2.1"}):
        assert "ARENA_PUBLIC_URL" in admin.call("GET", "/bots", expect=403, headers=headers)["detail"]


def test_a_body_may_come_in_chunks_up_to_the_limit(admin):
    def post(expect, *chunks):
        return admin.call("POST", "/accounts", expect=expect, data=iter(chunks))

    assert post(201, b'{"name": ', b'"chunky"}')["name"] == "chunky"
    assert "128 KiB" in post(413, b'{"name": "chunkier"}', b" " * 128 * 1024)["detail"]


@pytest.mark.parametrize(
    ("rest", "status"),
    [
        (b"Content-Length: 20\r\n\r\n", b"400"),
        (b"Transfer-Encoding: chunked\r\n\r\n", b"400"),
        (b"Transfer-Encoding: chunked\r\n\r\nzz\r\n", b"400"),
        (b"Content-Length: 999999999999\r\n\r\n", b"413"),
    ],
)
def test_a_body_that_never_comes_is_not_taken_for_an_empty_one(admin, rest, status):
    head = f"POST /api/v1/freeze HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {ADMIN_KEY}\r\n"
    reply = exchange(admin, head.encode() + rest)
    assert reply.split()[1] == status and b"application/problem+json" in reply


def test_a_client_that_falls_silent_is_let_go_and_leaves_no_traceback(commands, redis_url):
    impatient = shortened(FIRST_HEAD_TIMEOUT_S=1) + IMPATIENT_WITH_BODIES
    arena = commands.run(*patched_arena(impatient), "api", "--port", 0, ARENA_REDIS_URL=redis_url)
    admin = arena.admin()
    head = b"POST /api/v1/accounts HTTP/1.1\r\nHost: localhost\r\n"
    with connect(admin) as in_headers, connect(admin) as in_body:
        in_headers.sendall(head)
        in_body.sendall(head + b"Content-Length: 20\r\n\r\n{")
        assert in_body.recv(12) == b"HTTP/1.1 400"
        assert in_headers.recv(12) == b""
    assert "Traceback" not in arena.output


def test_a_head_that_is_too_long_or_not_http_gets_a_problem_too(admin):
    def status(line=b"GET /api/v1/bots HTTP/1.1", headers=b""):
        reply = exchange(admin, b"%b\r\nHost: localhost\r\n%b\r\n" % (line, headers))
        head, _, body = reply.partition(b"\r\n\r\n")
        assert b"application/problem+json" in head and json.loads(body)["status"] == int(head.split()[1])
        return json.loads(body)["status"]

    lines = [b"GET /api/v1/bots/%b HTTP/1.1" % (b"x" * (length - 26)) for length in (4094, 4095)]
    assert [status(line) for line in (*lines, b"HELLO")] == [404, 414, 400]
    assert status(headers=b"A: b\r\n" * 100) == status(headers=b"A: %b\r\n" % (b"b" * 8190)) == 431
    assert status(headers=b"A: \0\r\n") == status(headers=b"Transfer-Encoding: odd\r\n") == 400
