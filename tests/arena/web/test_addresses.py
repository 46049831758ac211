"""What each address gives, which takes no browser to see."""

import re
from collections import Counter

import pytest
import requests

from arena.core.model import ADMIN, AtUrl, TournamentOptions
from arena.core.settings import Settings
from arena.server.app import create_app
from arena.service import bots, tournaments
from arena.service.context import Arena
from tests.waiting import wait_until


@pytest.fixture
def get(world):
    with requests.Session() as http:
        http.trust_env = False
        yield lambda path: http.get(world.url + path, timeout=60)


@pytest.fixture
def arena(redis_url):
    """An empty one, with no worker."""
    return Arena(Settings(redis_url=redis_url))


@pytest.fixture
def read(arena):
    client = create_app(arena).test_client()

    def read(path):
        response = client.get(path)
        assert response.status_code == 200, response.text
        return response.text

    return read


def add_bots(arena, count):
    """They are never called."""
    fields = {"hosting": AtUrl("http://bot.invalid/")}
    return [arena.store.bots.create(ADMIN, f"bot{number}", fields, None) for number in range(count)]


def test_an_empty_arena_says_how_to_begin(read):
    assert 'href="/start">Get started' in read("/")
    assert "panda new my_bot" in read("/start")
    assert "No bot is registered yet" in read("/bots")
    assert "No one has started a tournament yet" in read("/tournaments")
    assert "Invite code" not in read("/account")


def test_a_bot_and_a_tournament_have_pages_before_any_game(arena, read):
    add_bots(arena, 2)
    id = tournaments.start(arena, ADMIN, TournamentOptions(seed="kept-back")).id
    assert "No game has ended yet" in read("/bots/bot0")
    assert "No worker is running" in read(f"/tournaments/{id}")
    assert "kept-back" not in read(f"/tournaments/{id}")


def test_a_retired_bot_is_not_listed_but_a_search_finds_it(arena, read):
    bots.retire(arena, add_bots(arena, 2)[1])
    assert "/bots/bot1" not in read("/bots")
    assert "/bots/bot1" in read("/bots?q=bot1")
    assert "/bots/bot1" not in read("/bots?q=bot1&status=active")


def test_the_ladders_tournaments_are_listed_apart_from_peoples(arena, read):
    entrants = add_bots(arena, 2)
    tournaments.start(arena, ADMIN, TournamentOptions(), name="Class final")
    for _ in range(30):
        tournaments.start_for_ladder(arena, TournamentOptions(), entrants, Counter())
    for path in ("/", "/tournaments"):
        assert "Class final" in read(path)
        assert "Ladder games" not in read(path)
    assert read("/tournaments?ladder=true").count("Ladder games") == 25


def test_500_bots_come_a_page_at_a_time_and_none_is_lost(arena, read):
    names = sorted(bot.name for bot in add_bots(arena, 500))
    id = tournaments.start(arena, ADMIN, TournamentOptions(format="sampled")).id
    for path, pages in (("/bots", 10), (f"/tournaments/{id}", 21)):
        texts = [read(f"{path}?page={number}") for number in range(1, pages + 1)]
        assert sorted(re.findall(r'href="/bots/(\w+)"', "".join(texts))) == names
        assert max(map(len, texts)) < 100_000
        assert f"Page {pages} of {pages}" in read(f"{path}?page=999")


@pytest.mark.parametrize(
    ("path", "status", "cause"),
    [
        ("/nowhere", 404, "There is nothing at this address."),
        ("/bots/nobody", 404, "There is no bot of this name."),
        ("/bots/%00%ff", 404, "There is no bot of this name."),
        ("/bots/rocky?bot=nobody", 404, "There is no bot of this name."),
        ("/bots/rocky?version=3", 404, "rocky has no version 3. Its newest is 2."),
        ("/bots/rocky?version=0", 404, "rocky has no version 0."),
        ("/tournaments?bot=nobody", 404, "There is no bot of this name."),
        ("/tournaments/nothing", 404, "There is no tournament"),
        ("/games/nothing-1", 404, "There is no finished game"),
        ("/static/any/app.py", 404, "There is nothing at this address."),
        ("/?table_size=5", 422, "Must be one of: 2, 3, 4."),
        ("/?page=two", 422, "<code>page</code>"),
        ("/bots?q=" + "x" * 201, 422, "200"),
        ("/tournaments?cursor=-1", 422, "<code>cursor</code>"),
        ("/bots/rocky?result=rout", 422, "win, draw, loss, fault"),
    ],
)
def test_a_bad_address_gets_a_page_that_names_the_cause(get, path, status, cause):
    response = get(path)
    assert (response.status_code, response.headers["Content-Type"]) == (status, "text/html; charset=utf-8")
    assert cause in response.text
    assert "unsafe" not in response.headers["Content-Security-Policy"]


def test_the_apis_errors_stay_json(get):
    assert get("/api/v1/nowhere").headers["Content-Type"] == "application/problem+json"


def test_a_link_may_carry_parameters_that_mean_nothing_here(get):
    assert get("/?utm_source=chat").status_code == 200


def test_without_redis_a_page_says_so_and_tries_again(tmp_path):
    app = create_app(Arena(Settings(redis_url=f"unix://{tmp_path}/absent")))
    response = app.test_client().get("/")
    assert (response.status_code, response.mimetype) == (503, "text/html")
    assert "Redis" in response.text
    assert 'data-refresh-s="3"' in response.text


def test_a_duplicate_tournaments_game_shows_no_cards_until_the_end(get, world):
    user = world.newcomer(bots=3)
    world.crowd.hold(user.bots[2])
    for bot in user.bots:
        user.call("PATCH", f"/bots/{bot}", {"max_games": 8})
    id = world.start_short(user, duplicate=True, timeout_ms=30_000, reserve_ms=60_000)
    game = wait_until(lambda: user.get(f"/tournaments/{id}/games")["items"])[0]["id"]
    early = get(f"/games/{game}").text
    world.crowd.let_go(user.bots[2])
    user.finish(id)
    assert "replays wait until it has ended" in early
    assert "tp-viewer" not in early
    assert "tp-viewer" in get(f"/games/{game}").text


def test_browsers_keep_a_file_only_under_its_own_edition(get):
    address = re.search(r"/static/\w+/site/site\.css", get("/bots").text)[0]
    assert "immutable" in get(address).headers["Cache-Control"]
    assert get("/static/older/site/site.css").headers["Cache-Control"] == "no-store"
