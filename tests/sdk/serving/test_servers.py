"""The aiohttp server and the WSGI app, over real sockets."""

import asyncio
import threading
from contextlib import asynccontextmanager

import aiohttp
import pytest
from aiohttp import web
from werkzeug.serving import make_server

from engine import Game, Rules
from sdk import Bot, Reply, wsgi_app
from sdk.authoring.reader import MAX_REQUEST_BYTES
from sdk.referee.check import probe
from sdk.referee.game import play_game
from sdk.referee.seat import GameSetup, Seat
from sdk.serving.listener import BACKLOG, listen
from sdk.serving.server import ANY_PATH, make_app
from sdk.transports.http.client import HttpClient
from tests.crowd import SHORT_GAMES

REQUEST = Seat(GameSetup("game", "seed"), Game(), 0).ask()
SHORT = Rules.from_dict(SHORT_GAMES)


@asynccontextmanager
async def serving(app):
    runner, listener = web.AppRunner(app), listen("127.0.0.1", 0)
    await runner.setup()
    await web.SockSite(runner, listener, backlog=BACKLOG).start()
    try:
        yield f"http://127.0.0.1:{listener.getsockname()[1]}"
    finally:
        await runner.cleanup()


def on_aiohttp(bot, secret=None):
    return serving(make_app({ANY_PATH: bot}, secret))


@asynccontextmanager
async def on_wsgi(bot, secret=None):
    server = make_server("127.0.0.1", 0, wsgi_app(bot, secret), threaded=True)
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    try:
        yield f"http://127.0.0.1:{server.server_port}"
    finally:
        server.shutdown()


either = pytest.mark.parametrize("served", [on_aiohttp, on_wsgi])


def first(decision):
    return decision.legal_actions[0]


def exchange(server, method="POST", body=REQUEST):
    async def run():
        async with server as url, aiohttp.request(method, f"{url}/any/path?x=1", data=body) as response:
            return response.status, await response.text()

    return asyncio.run(run())


class Plain(Bot):
    def __init__(self):
        self.events = []

    def decide(self, decision):
        self.events += decision.events
        assert self.events == decision.history
        assert (decision.memory or 0) == decision.number - 1
        return Reply(decision.legal_actions[-1], memory=decision.number)


class Awaiting(Plain):
    async def decide(self, decision):
        await asyncio.sleep(0)
        return super().decide(decision)


@either
@pytest.mark.parametrize("bot", [Plain, Awaiting])
def test_signed_games_at_once_keep_their_own_history_and_memory(served, bot):
    async def run():
        async with served(bot, "secret") as url, HttpClient() as caller:
            players = [caller.player(url, "secret")] * 2
            return await asyncio.gather(*(play_game(GameSetup(name, name, SHORT), players) for name in "ab"))

    assert [outcome.faults for outcome in asyncio.run(run())] == [[], []]


@either
@pytest.mark.parametrize("given", [None, "wrong"])
def test_a_request_without_the_secret_is_refused(served, given):
    async def run():
        async with served(first, "secret") as url, HttpClient() as caller:
            return await probe(caller.player(url, given))

    assert "status was 401" in asyncio.run(run()).detail


@either
def test_an_exception_is_the_authors_to_see_and_the_callers_500(served, caplog):
    def broken(decision):
        raise RuntimeError("private")

    status, text = exchange(served(broken))
    assert status == 500
    assert "private" not in text
    assert "in broken" in caplog.text
    assert "RuntimeError: private" in caplog.text


@either
@pytest.mark.parametrize(
    ("method", "body", "status"),
    [
        ("GET", None, 200),
        ("PUT", None, 405),
        ("POST", b"{}", 400),
        ("POST", b" " * (MAX_REQUEST_BYTES + 1), 413),
    ],
    ids=["get", "put", "junk", "huge"],
)
@pytest.mark.filterwarnings("ignore:Sending a large body")
def test_other_requests_get_their_own_status(served, method, body, status):
    assert exchange(served(first), method, body)[0] == status


def test_256_plain_calls_run_at_once():
    everyone = threading.Barrier(256)

    def waiting(decision):
        everyone.wait(timeout=60)
        return first(decision)

    async def run():
        async with on_aiohttp(waiting) as url, HttpClient() as caller:
            return await asyncio.gather(*(caller.player(url).call(REQUEST, 60_000) for _ in range(256)))

    assert {answer.body for answer in asyncio.run(run())} == {b'{"action":"stop"}'}


def test_each_path_has_its_bot_and_only_a_quick_one_runs_on_the_loop():
    def where(decision):
        return "loop" if threading.get_ident() == loop_thread else "thread"

    async def run():
        async with serving(make_app({"/a": where, "/b": where}, quick=["/a"])) as url, HttpClient() as caller:
            return [await caller.player(url + path).call(REQUEST, 60_000) for path in ("/a", "/b", "/c")]

    loop_thread = threading.get_ident()
    quick, slow, missing = asyncio.run(run())
    assert (quick.body, slow.body) == (b'{"action":"loop"}', b'{"action":"thread"}')
    assert "404" in missing.detail
