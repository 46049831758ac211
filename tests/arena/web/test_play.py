"""A visitor plays against house bots, in a real browser."""

import threading
from datetime import datetime, timedelta
from itertools import count
from random import Random

import pytest
from playwright.sync_api import expect
from werkzeug.serving import make_server

from arena.store.practice import StoredPracticeGame
from engine import Game
from tests.arena.api.client import open_arena
from tests.waiting import wait_until


@pytest.fixture
def site(redis_url, page):
    """The API and the pages, with no worker: practice games need none."""
    visitor = open_arena(redis_url)
    server = make_server("127.0.0.1", 0, visitor.app, threaded=True)
    threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
    visitor.url = f"http://127.0.0.1:{server.port}"
    page.set_viewport_size({"width": 375, "height": 667})
    page.emulate_media(reduced_motion="reduce")
    page.add_init_script("if (location.host) localStorage['trash-pandas-pace'] ??= 0")
    yield visitor
    server.shutdown()


@pytest.fixture
def sit_down(site, page):
    """Opens a game at a `wanted` decision, and gives a function that lists the moves made since."""

    def sit_down(wanted):
        for seed in map(str, count()):
            game, random, actions = Game(2, seed), Random(seed), []
            while game.legal_actions and not (game.seat == 0 and wanted(game)):
                actions.append(random.choice(game.legal_actions).id)
                game.apply(actions[-1])
            if game.legal_actions:
                break
        id, store = Random().randbytes(16).hex(), site.arena.store.practice
        store.create(id, StoredPracticeGame(["cautious"], seed, actions))
        page.goto(f"{site.url}/play/{id}")
        asked(page)
        return lambda: store.get(id).actions[len(actions) :]

    return sit_down


def may(action):
    return lambda game: action in map(str, game.legal_actions)


def asked(page):
    expect(page.locator("#game:is([data-state=asking], [data-state=over])")).to_be_visible()


def in_hand(page, card):
    return page.locator(f"[data-pile=hand0] > [data-offer]:has([data-card={card}])").last


def test_a_newcomer_starts_from_the_navigation_and_a_reload_keeps_the_game(site, page):
    page.goto(f"{site.url}/bots")
    page.get_by_role("navigation").get_by_role("link", name="Play").click()
    expect(page.get_by_role("heading", name="How to play")).to_be_visible()
    page.get_by_label("Third opponent").select_option("cautious")
    page.get_by_role("button", name="Deal the cards").dblclick()
    expect(page.locator("#question")).to_contain_text("1 in 6")
    expect(page.locator(".tp-name")).to_have_text(["You", "cautious 1", "cautious 2"])
    assert len(site.arena.store.database.redis.keys("*:practice:*")) == 1

    page.locator(".tp-table .tp-die").click()
    asked(page)
    table, story, address = page.locator(".tp-table").inner_text(), page.inner_text(".tp-log"), page.url
    assert story.count("You roll") >= 2
    page.reload()
    asked(page)
    assert (page.locator(".tp-table").inner_text(), page.inner_text(".tp-log")) == (table, story)
    assert page.evaluate("document.documentElement.scrollWidth") == 375

    page.goto(f"{site.url}/play")
    page.get_by_role("link", name="Go back to it").click()
    expect(page).to_have_url(address)


def test_moves_are_made_on_the_tokens_and_the_cards(page, sit_down):
    moves = sit_down(
        lambda game: may("resolve:stash_two:blammo+blammo")(game) and len(game.view(0).tokens) > 1
    )
    page.locator(".tp-token[data-token=stash_two]").click()
    in_hand(page, "blammo").click()
    page.keyboard.press("Escape")
    expect(page.locator("#question")).to_have_text("Which card will you stash first?")
    in_hand(page, "blammo").click()
    assert moves() == []
    in_hand(page, "blammo").press("Enter")
    asked(page)
    assert moves()[0] == "resolve:stash_two:blammo+blammo"

    moves = sit_down(may("play:shiny:1:face_down"))
    in_hand(page, "shiny").press("Space")
    page.locator(".tp-seat[data-seat='1'] .tp-stack[data-card=hidden]").click()
    asked(page)
    assert moves()[0] == "play:shiny:1:face_down"


def test_a_first_touch_explains_a_card_and_only_a_second_spends_it(page, sit_down):
    moves = sit_down(may("play:nanners"))
    page.locator(".tp-token[data-token=recycle]").click()
    expect(page.locator("#advice")).to_contain_text("Swap it for a token")
    in_hand(page, "nanners").dblclick()
    expect(page.locator("#advice")).to_contain_text("7 / 0 / 0 points")
    assert moves() == []
    in_hand(page, "nanners").click()
    asked(page)
    assert moves()[0] == "play:nanners"


def test_a_hint_shows_the_way_and_keys_follow_it(site, page, sit_down):
    moves = sit_down(lambda game: len(game.legal_actions) > 8)
    hint = site.get(f"/practice-games/{page.url.rpartition('/')[2]}/hint")
    page.keyboard.press("h")
    expect(page.locator("#advice")).to_contain_text(hint["reason"])
    while not moves():
        page.keyboard.press(page.locator(".choice.hinted kbd").first.inner_text())
        asked(page)
    assert moves()[0] == hint["action"]


def test_a_double_click_moves_once_and_a_stale_tab_catches_up(site, page, sit_down, refused):
    moves, path = sit_down(may("roll")), f"/practice-games/{page.url.rpartition('/')[2]}"
    page.select_option("#pace", label="Slow")
    page.get_by_role("button", name="Stop").dblclick()
    page.keyboard.press("Escape")
    asked(page)
    game = site.get(path)
    assert (moves()[0], game["number"]) == ("stop", 2)

    site.post(f"{path}/moves", number=2, action=game["legal_actions"][0])
    made = moves()
    while page.locator("#trouble").is_hidden():
        page.keyboard.press("1")
        asked(page)
    expect(page.locator("#trouble")).to_contain_text("another tab")
    expect(page.locator(".tp-log li")).to_have_count(len(site.get(path)["page"]["frames"]))
    assert moves() == made
    refused(409)


def test_the_end_shows_the_costliest_moves_on_the_table(site, page):
    game = site.post("/practice-games", opponents=["cautious"] * 3)
    while not game["result"]:
        move = {"number": game["number"], "action": game["legal_actions"][0]}
        game = site.post(f"/practice-games/{game['id']}/moves", **move)
    page.goto(f"{site.url}/play/{game['id']}")
    expect(page.locator(".tp-verdict")).to_contain_text("cautious")
    expect(page.locator(".mistake")).to_have_count(3)
    worst = game["costliest_moves"][0]
    expect(page.locator(".mistake").first).to_contain_text(worst["better_text"])
    page.locator(".mistake").first.click()
    expect(page.locator(".tp-turn")).to_have_text(f"Turn {worst['turn']}")
    expect(page.locator(".reason:visible")).to_have_text(worst["reason"])

    expect(page.locator(".reason:visible")).to_be_in_viewport(ratio=0.9)

    page.get_by_role("link", name="Share the replay").click()
    expect(page.locator(".tp-film")).to_be_attached()
    assert game["id"] not in page.url + page.content()
    site.get(f"/practice-games/{game['replay_id']}", 404)
    page.go_back()

    page.get_by_role("button", name="Play again").click()
    expect(page.locator("#question")).to_contain_text("1 in 6")
    expect(page.locator(".tp-seat")).to_have_count(4)
    expect(page.locator(".choice").last).to_be_in_viewport(ratio=0.9)
    expect(page.locator(".tp-seat[data-seat='0'] .tp-score small")).to_be_visible()

    live = page.url
    page.goto(f"{site.url}/play/{game['id']}")
    asked(page)
    page.goto(f"{site.url}/play")
    page.get_by_role("link", name="Go back to it").click()
    expect(page).to_have_url(live)


def test_a_double_press_moves_once_even_from_the_menu_of_paces(page, clock, sit_down):
    clock.install()
    moves = sit_down(may("roll"))
    clock.pause_at(datetime.now() + timedelta(hours=1))
    page.focus("#pace")
    page.keyboard.press("2")
    wait_until(moves)
    asked(page)
    made = moves()
    clock.run_for(140)
    page.keyboard.press("1")
    asked(page)
    assert moves() == made


def test_a_move_whose_reply_is_slow_and_then_lost_leaves_no_warning(page, clock, sit_down, console_errors):
    clock.install()
    moves, held = sit_down(may("roll")), []
    page.route("**/moves", lambda route: held.append(route))
    page.get_by_role("button", name="Stop").click()
    clock.run_for(1600)
    expect(page.locator("#trouble")).to_contain_text("Waiting for the arena")
    held[0].fetch()
    held[0].abort()
    asked(page)
    assert moves()[0] == "stop"
    expect(page.locator("#trouble")).to_be_hidden()
    console_errors.clear()


def test_a_move_that_is_chosen_by_its_number_shows_no_error(page, sit_down):
    moves = sit_down(may("roll"))
    page.keyboard.press("1")
    asked(page)
    assert moves()[0] == "roll"
    expect(page.locator("#page-error")).to_be_hidden()
