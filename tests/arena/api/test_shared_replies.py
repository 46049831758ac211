"""Public replies are made once for everyone who asks, and are never old or private when that matters."""

import asyncio
import socket
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from itertools import count
from types import SimpleNamespace
from unittest.mock import Mock

import pytest
import requests
import uvloop
from flask import request

from arena.core.model import ADMIN, AtUrl
from arena.core.sized_cache import SizedCache
from arena.http.sharing import SharingRule
from arena.server.gateway import create_gateway
from arena.server.gunicorn_app import serving
from arena.service import standings, tournaments
from arena.store import keys
from arena.store import tournaments as stored_tournaments
from tests.arena.api.client import open_arena
from tests.arena_process import ADMIN_KEY
from tests.waiting import wait_until


@contextmanager
def served(app):
    stop, listener = threading.Event(), socket.create_server(("127.0.0.1", 0))
    url = f"http://127.0.0.1:{listener.getsockname()[1]}"

    async def serve():
        async with serving(create_gateway(app), listener):
            await asyncio.to_thread(stop.wait)

    thread = threading.Thread(target=lambda: uvloop.run(serve()))
    thread.start()
    try:
        yield url
    finally:
        stop.set()
        thread.join()


@pytest.fixture
def site(redis_url, monkeypatch):
    """A server that would keep its pages for an hour. `admin` stands for another of the API's processes."""
    app, admin = open_arena(redis_url, local_only=1).app, open_arena(redis_url).admin()
    for view in app.view_functions.values():
        if hasattr(view, "sharing") and view.sharing.keep_s:
            monkeypatch.setattr(view, "sharing", view.sharing._replace(keep_s=3600))
    made, seen, gate = Counter(), [], threading.Event()
    gate.set()

    @app.after_request
    def note(response):
        made[request.path] += 1
        seen.append(dict(request.headers))
        gate.wait(30)
        return response

    def add_bot(name):
        admin.arena.store.bots.create(ADMIN, name, {"hosting": AtUrl("http://bot.invalid/private")}, None)

    def get(path, **headers):
        with requests.Session() as http:
            http.trust_env = False
            return http.get(url + path, headers=headers, timeout=60)

    add_bot("rocky"), add_bot("bandit")
    with served(app) as url:
        yield SimpleNamespace(app=app, admin=admin, made=made, seen=seen, gate=gate, add_bot=add_bot, get=get)


def test_a_page_is_made_once_and_keeps_its_headers(site):
    own, first = site.get("/bots", Authorization="Bearer none"), site.get("/bots")
    plain = site.get("/bots", **{"Accept-Encoding": "gzip;q=0"})
    unchanged = site.get("/bots", **{"If-None-Match": first.headers["ETag"]})
    assert site.made["/bots"] == 2
    assert first.text == plain.text == own.text
    assert (first.headers["Content-Encoding"], plain.headers.get("Content-Encoding")) == ("gzip", None)
    assert (unchanged.status_code, unchanged.content) == (304, b"")
    for name in ("Content-Security-Policy", "X-Content-Type-Options", "Referrer-Policy", "Cache-Control"):
        assert first.headers[name] == unchanged.headers[name] == own.headers[name]
    assert first.headers["Vary"] == "Accept-Encoding"


def test_a_crowd_shares_replies_and_none_is_older_than_its_request(site):
    path = "/api/v1/bots"
    site.gate.clear()
    with ThreadPoolExecutor(21) as crowd:
        early = crowd.submit(site.get, path)
        wait_until(lambda: site.made[path])
        site.add_bot("late")
        later = [crowd.submit(site.get, path) for _ in range(20)]
        site.gate.set()
    assert "late" not in early.result().text
    assert all("late" in reply.result().text for reply in later)
    assert site.made[path] < 15


def test_what_a_key_sees_is_never_shared(site):
    key = {"Authorization": f"Bearer {ADMIN_KEY}"}
    for headers in (key, {}, key, {"Cookie": "who=me"}):
        reply = site.get("/api/v1/bots", **headers)
        assert ("bot.invalid/private" in reply.text) == (headers is key)
        assert reply.headers["Cache-Control"] == ("no-store" if headers is key else "no-cache")
        assert "Authorization" in reply.headers["Vary"]
    assert site.seen[-1].keys() == {"Host"}


@pytest.mark.parametrize(
    "header", [("Host", "example.org"), ("Origin", "http://example.org"), ("X-Forwarded-For", "192.0.2.1")]
)
def test_a_kept_page_is_still_refused_to_outsiders(site, header):
    assert [site.get("/", **dict(headers)).status_code for headers in ([], [header], [])] == [200, 403, 200]


def test_a_change_made_through_another_process_shows_at_once(site):
    def pages(*paths):
        return [site.get(path).text for path in paths]

    assert site.get("/bots/newcomer").status_code == 404
    assert "newcomer" not in site.get("/bots").text
    site.add_bot("newcomer")
    assert all("newcomer" in page for page in pages("/bots", "/bots/newcomer"))

    pages("/", "/tournaments")
    id = site.admin.start(name="The final")["id"]
    paths = "/", "/tournaments", f"/tournaments/{id}"
    assert all("The final" in page for page in pages(*paths))
    site.admin.post(f"/tournaments/{id}/cancel")
    assert all('data-kind="cancelled"' in page for page in pages(*paths))
    assert 'data-refresh-s="1"' in site.get(paths[-1]).text
    site.admin.arena.store.tournaments.close(id)
    assert 'data-refresh-s=""' in site.get(paths[-1]).text
    site.admin.post("/freeze", reason="Pens down.")
    assert all("Pens down." in page for page in pages(*paths))


def test_a_page_is_made_again_when_its_time_is_up(site, monkeypatch):
    monkeypatch.setattr(site.app.view_functions["bot_pages.index"], "sharing", SharingRule(0.05, "arena"))
    tag = site.get("/bots").headers["ETag"]
    wait_until(
        lambda: site.get("/bots", **{"If-None-Match": tag}).status_code == 304 and site.made["/bots"] > 1
    )


def test_standings_are_worked_out_once_however_many_ask(site, monkeypatch):
    arena, calls, work_out = site.admin.arena, [], standings._work_out
    tournament = tournaments.find(arena, site.admin.start()["id"])
    together = threading.Barrier(8)
    monkeypatch.setattr(standings, "_work_out", lambda *given: calls.append(1) or work_out(*given))

    def ask(_):
        together.wait()
        return standings.standings_of(arena, tournament)

    with ThreadPoolExecutor(8) as crowd:
        assert len(set(crowd.map(ask, range(8)))) == len(calls) == 1


def test_slow_standings_may_lag_but_not_once_the_tournament_has_ended(site, monkeypatch):
    monkeypatch.setattr(standings, "_QUICK_S", -1)
    monkeypatch.setattr(standings, "_REST_PER_WORK", 10**9)
    id, store = site.admin.start()["id"], site.admin.arena.store

    def games():
        return sum(row["games"] for row in site.admin.get(f"/tournaments/{id}/standings")["items"])

    assert games() == 0
    store.database.redis.hset(keys.tournament_tally(id), mapping={"1|seat|0|win": 1, "2|seat|1|loss": 1})
    store.database.redis.hset(keys.tournament(id), "played", 1)
    assert games() == 0
    store.tournaments.cancel(id), store.tournaments.close(id)
    assert games() == 2


def test_slow_standings_are_renewed_while_the_old_ones_are_shown(site, monkeypatch):
    arena, clock = site.admin.arena, SimpleNamespace(now=0)
    each_takes_a_second = SimpleNamespace(monotonic=lambda: clock.now, thread_time=count().__next__)
    monkeypatch.setattr(standings, "time", each_takes_a_second)
    ask = partial(standings.standings_of, arena, tournaments.find(arena, id := site.admin.start()["id"]))
    first = ask()
    arena.store.database.redis.hset(keys.tournament(id), "played", 1)
    clock.now = 30
    assert ask() is first
    wait_until(lambda: ask() is not first)
    second = ask()
    arena.store.database.redis.hset(keys.tournament(id), "played", 2)
    wait_until(lambda: not standings._small_turn.locked())
    with standings._small_turn:  # As if the next were taking long.
        clock.now = 100
        assert ask() is second
    clock.now = 600
    assert ask() is not second


def test_a_large_tally_is_read_in_pieces(site, monkeypatch):
    store, id = site.admin.arena.store, site.admin.start()["id"]
    redis, tally = store.database.redis, {f"1|ms|{ms}": ms + 1 for ms in range(2000)}
    redis.hset(keys.tournament_tally(id), mapping=tally)
    monkeypatch.setattr(stored_tournaments, "_TALLY_KEYS_AT_ONCE", 100)
    monkeypatch.setattr(redis, "hscan", scan := Mock(wraps=redis.hscan))
    assert store.tournaments.tally(id) == tally
    assert scan.call_count > 10


def test_a_cache_drops_what_was_used_longest_ago_and_keeps_the_newest_whatever_its_size():
    cache = SizedCache(10)
    for key in "aab":
        cache.put(key, key, 4)
    cache.get("a")
    cache.put("c", "c", 4)
    assert [cache.get(key) for key in "abc"] == ["a", None, "c"]
    cache.put("d", "d", 99)
    assert [cache.get(key) for key in "acd"] == [None, None, "d"]
