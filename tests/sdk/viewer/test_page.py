"""The viewer in a real browser."""

import os
import re
import subprocess
import sys

import pytest
from playwright.sync_api import expect

from engine import Rules
from sdk.viewer import STATIC_DIR, STYLESHEETS, standalone_html, viewer_markup
from tests.sdk.viewer.games import RandomPlayer, frames_for, refereed

MARKUP = "</script><img src=x onerror=alert(1)><!--\"'&amp;"
SITE_PAGE = f"""<!doctype html><meta charset="utf-8"><link rel="icon" href="/logo.svg">
{"".join(f'<link rel="stylesheet" href="/{sheet}">' for sheet in ("theme.css", *STYLESHEETS))}
<script src="/viewer.js"></script><body>"""
LONG_NAMES = [f"cs101_autumn_trash_panda_agent_team_{team:02}" for team in (7, 8, 17, 27)]
LONG_NOTE = ("Bust chance 33%: rolling is worth 3.1 points, and stopping 1.2. " * 4)[:200]
NEXT_PAINT = "new Promise((done) => requestAnimationFrame(() => done()))"
LAYOUT_FAULTS = """() => {
  const all = (selector) => [...document.querySelectorAll(selector)];
  const box = (node) => node.getBoundingClientRect();
  const inside = (a, b) => a.left >= b.left - 1 && a.right <= b.right + 1 && a.bottom <= b.bottom + 1;
  const isCut = (node) =>
    node.scrollWidth > node.clientWidth + 1 || node.scrollHeight > node.clientHeight + 1;
  const [slider, playback, stage] = [".tp-slider", ".tp-playback", ".tp-stage"].map((name) => all(name)[0]);
  const faults = new Set();
  for (let step = Number(slider.max); step >= 0; step -= 19) {
    slider.value = step;
    slider.dispatchEvent(new Event("input"));
    if (all(".tp-table .tp-card").some((card) => box(card).bottom > box(playback).top))
      faults.add("covered card");
    if (box(stage).height > innerHeight) faults.add("taller than the window");
    for (const node of all(".tp-caption, .tp-verdict strong, .tp-name > :last-child, .tp-status, .tp-rank"))
      if (isCut(node)) faults.add(`cut: ${node.textContent}`);
    for (const node of all(".tp-plate > *"))
      if (box(node).width && !inside(box(node), box(node.parentNode)))
        faults.add(`outside: ${node.className}`);
  }
  return [...faults];
}"""
BOXES_THROUGH_THE_GAME = """() => {
  const slider = document.querySelector(".tp-slider");
  const fixed = ".tp-seat, .tp-fan, .tp-stash, .tp-token, .tp-playback, .tp-track, .tp-log, .tp-key";
  const layouts = new Set();
  for (let step = Number(slider.max); step >= 0; step -= Math.ceil(slider.max / 24)) {
    slider.value = step;
    slider.dispatchEvent(new Event("input"));
    const boxes = [...document.querySelectorAll(fixed)].map((node) => node.getBoundingClientRect());
    const { scrollWidth, clientWidth } = document.documentElement;
    layouts.add(JSON.stringify({ boxes, overflow: scrollWidth - clientWidth }));
  }
  return [...layouts].map((layout) => JSON.parse(layout).overflow);
}"""

emulates_media = pytest.mark.skipif("FIREFOX" in os.environ, reason="Playwright can't do that in Firefox.")


@pytest.fixture(scope="module")
def replay():
    return refereed(3, seed=1)


@pytest.fixture
def show(page, tmp_path):
    page.emulate_media(reduced_motion="reduce")

    def show(replay, fragment="", seat=None):
        file = tmp_path / "game.html"
        file.write_text(standalone_html(replay, seat), encoding="utf-8")
        page.goto(file.as_uri() + fragment)

    return show


def expect_step(page, frames, step):
    expect(page.get_by_role("slider")).to_have_value(str(step))
    expect(page.locator(".tp-sentence")).to_have_text(frames[step]["text"])
    expect(page.locator(".tp-log li")).to_have_count(step + 1)


def test_the_file_asks_for_nothing_else(page, show, replay):
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    show(replay)
    expect_step(page, frames_for(replay), 0)
    assert [url for url in requests if not url.startswith("data:") and url != page.url] == []


def test_the_fragment_works_under_the_sites_policy(page, replay):
    headers = {"Content-Security-Policy": "default-src 'self'", "Content-Type": "text/html"}
    page.route("**/*.*", lambda route: route.fulfill(path=STATIC_DIR / route.request.url.rpartition("/")[2]))
    page.route(
        "**/game", lambda route: route.fulfill(body=SITE_PAGE + viewer_markup(replay), headers=headers)
    )
    page.goto("http://localhost/game#step=20")
    for _ in range(20):
        page.keyboard.press("ArrowRight")
    expect_step(page, frames_for(replay), 40)
    expect(page.locator(".tp-table")).to_have_css("display", "grid")


def test_keys_buttons_and_the_slider_move_through_the_game(page, show, replay):
    frames = frames_for(replay)
    turns, last = [step for step, frame in enumerate(frames) if frame["type"] == "turn"], len(frames) - 1
    show(replay)
    keys = [("ArrowLeft", 0), ("ArrowRight", 1), ("Shift+ArrowRight", turns[1]), ("End", last)]
    for key, step in [*keys, ("ArrowRight", last), ("Shift+ArrowLeft", turns[-1]), ("Home", 0)]:
        page.keyboard.press(key)
        expect_step(page, frames, step)
    for name, step in [("Step forward", 1), ("Next turn", turns[1]), ("Step back", turns[1] - 1)]:
        page.get_by_role("button", name=name).press("Space")
        expect_step(page, frames, step)
    page.get_by_role("slider").fill("50")
    page.keyboard.press("ArrowRight")
    expect_step(page, frames, 51)
    page.locator(".tp-log li").nth(48).click()
    expect_step(page, frames, 48)


def test_it_plays_at_the_chosen_speed_pauses_and_stops_at_the_result(page, clock, show, replay):
    frames = frames_for(replay)
    start = len(frames) - 12
    clock.install(time=0)
    show(replay, f"#step={start}")
    clock.pause_at(3600)
    page.get_by_label("Speed").select_option("4")
    page.get_by_role("button", name="Play").click()
    clock.run_for(1100)
    page.get_by_role("button", name="Pause").click()
    clock.run_for(5000)
    expect_step(page, frames, start + 5)
    page.get_by_role("button", name="Play").click()
    clock.run_for(5000)
    expect(page.locator(".tp-verdict")).to_have_text(frames[-1]["table"]["verdict"])
    expect(page.locator(".tp-score b")).to_have_text([str(points) for points in replay.result.scores])
    expect(page.get_by_role("button", name="Play")).to_be_visible()


def test_the_address_brings_back_the_moment_and_the_seat(page, show, replay):
    show(replay, "#step=90")
    page.get_by_role("combobox", name="See").select_option(label="as bandit")
    frames = frames_for(replay, 1)
    step = 90 - sum(
        frame["type"] in ("pass", "end_turn") and frame["seat"] != 1 for frame in frames_for(replay)[:91]
    )
    assert step < 90
    expect(page).to_have_url(re.compile(f"#step={step}&seat=1$"))
    page.reload()
    expect_step(page, frames, step)
    expect(page.get_by_role("combobox", name="See")).to_have_value("1")


def test_the_link_button_copies_the_address(page, show, replay):
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    show(replay, "#seat=2&step=7")
    page.get_by_role("button", name="Copy a link").click()
    expect(page.locator(".tp-decision")).to_contain_text("is copied")
    assert page.evaluate("navigator.clipboard.readText()").endswith("game.html#step=7&seat=2")


def test_a_mangled_address_shows_the_nearest_moment(page, show, replay):
    frames = frames_for(replay)
    for fragment, step in [("#step=99999&seat=3", len(frames) - 1), ("#step=-4&seat=%", 0), ("#step=5", 5)]:
        show(replay, fragment)
        expect_step(page, frames, step)


def test_seen_as_one_seat_the_page_shows_nothing_hidden(page, show, replay):
    show(replay, f"#step={len(frames_for(replay)) - 2}")
    layout, rival = page.locator(".tp-layout"), page.get_by_role("group", name="Seat 0: rocky")
    secrets = re.compile("of seat [02]|(rocky|moonpie) (keeps|could|ends)")
    expect(layout).to_contain_text(secrets)
    expect(rival.locator('.tp-hand .tp-card:not([data-card="hidden"])')).not_to_have_count(0)
    page.get_by_role("combobox", name="See").select_option("1")
    assert not secrets.search(layout.inner_html())
    expect(layout).to_contain_text("of seat 1")
    expect(rival.locator('.tp-hand .tp-card:not([data-card="hidden"])')).to_have_count(0)
    expect(rival.get_by_role("img", name=re.compile(r"^Hand: \d+ unseen$"))).to_be_visible()


def test_a_moves_time_note_and_fault_are_shown(page, show):
    replay = refereed([RandomPlayer(0, faults=(2,)), RandomPlayer(1)])
    first, second, *_ = [
        step for step, frame in enumerate(frames_for(replay)) if frame["seat"] == 0 and "decision" in frame
    ]
    show(replay, f"#step={first}")
    expect(page.locator(".tp-decision > *")).to_have_text(["Decision 1 ·", "10 ms", "thought 1 of seat 0"])
    show(replay, f"#step={second}")
    expect(page.locator(".tp-decision .tp-fault")).to_have_text("Bad reply: the default was played.")
    expect(page.get_by_role("group", name="Seat 0")).to_contain_text("1 fault")


def test_a_link_can_name_a_seats_decision_as_its_request_numbered_it(page, show, replay):
    show(replay, "#seat=1&decision=4")
    expect(page.locator(".tp-decision > *")).to_have_text(["Decision 4 ·", "11 ms", "thought 4 of seat 1"])


def test_a_link_can_name_the_first_fault_or_a_seats_first(page, show):
    replay = refereed([RandomPlayer(0, faults=(2, 3)), RandomPlayer(1, faults=(20,)), RandomPlayer(2)])
    frames = frames_for(replay)
    first, _, third = [step for step, frame in enumerate(frames) if "fault" in frame.get("decision", {})]
    for fragment, step in [("#fault", first), ("#fault=1", third), ("#fault=0", first), ("#fault=2", 0)]:
        show(replay, fragment, seat=2)
        expect_step(page, frames, step)
    show(replay, "#fault=1&seat=1")
    expect(page.locator(".tp-decision")).to_contain_text(re.compile("Decision 20 .*Bad reply"))


def test_a_file_opens_on_its_seat_until_the_reader_chooses_another_view(page, show, replay):
    show(replay, "#step=5", seat=0)
    view = page.get_by_role("combobox", name="See")
    expect(view).to_have_value("0")
    expect_step(page, frames_for(replay, 0), 5)
    view.select_option(label="everything")
    expect(page).to_have_url(re.compile("&seat=all$"))
    page.reload()
    expect(view).to_have_value("")
    with pytest.raises(ValueError, match="seats 0 to 2, and no seat 3"):
        standalone_html(replay, seat=3)


def test_names_and_notes_stay_text(page, show):
    replay = refereed([RandomPlayer(0, note=MARKUP), RandomPlayer(1)], names=[MARKUP, "a\ud800"])
    show(replay, "#step=end")
    expect(page.locator(".tp-name")).to_have_text([MARKUP, "a?"])
    expect(page.locator(".tp-log .tp-note").first).to_have_text(MARKUP)
    expect(page.locator("img")).to_have_count(0)
    assert page.title().startswith(MARKUP)


@pytest.mark.parametrize("players", [2, 3, 4])
def test_nothing_jumps_or_overflows_as_a_game_plays(page, show, players):
    wordy = [RandomPlayer(seat, faults=(5, 30, 31), note="W" * 200) for seat in range(players)]
    big_hands = Rules(deck={"doggo": {"count": 20}})
    show(refereed(wordy, names=["W" * 40] * 4, rules=big_hands))
    for width, height in [(375, 700), (800, 700), (1280, 900)]:
        page.set_viewport_size({"width": width, "height": height})
        page.evaluate(NEXT_PAINT)
        assert page.evaluate(BOXES_THROUGH_THE_GAME) == [0]


@pytest.mark.parametrize("players", [2, 3, 4])
def test_no_control_covers_a_card_and_no_note_badge_or_end_of_a_name_is_cut(page, show, players):
    faults = [(5, 9), (3, 4, 5), (), ()]
    wordy = [RandomPlayer(seat, faults[seat], LONG_NOTE) for seat in range(players)]
    show(refereed(wordy, names=LONG_NAMES), seat=0)
    expect(page.locator(".tp-name > :last-child")).to_have_text([name[-8:] for name in LONG_NAMES[:players]])
    for width, height in [(1280, 720), (375, 667), (1920, 1080)]:
        page.set_viewport_size({"width": width, "height": height})
        page.evaluate(NEXT_PAINT)
        assert page.evaluate(LAYOUT_FAULTS) == [], (width, height)


def test_the_arrows_step_after_a_choice_in_a_menu(page, show, replay):
    show(replay)
    for step, (name, value) in enumerate([("See", "1"), ("Speed", "2")], start=1):
        menu = page.get_by_role("combobox", name=name)
        menu.select_option(value)
        for key in ("End", "Home", *["ArrowRight"] * (step + 1), "ArrowLeft"):
            menu.press(key)
            expect(menu).to_have_value(value)
        expect_step(page, frames_for(replay, 1), step)
    menu.press("ArrowDown")
    expect(menu).to_have_value("4")


def test_the_address_keeps_up_with_fast_play(page, clock, show, replay):
    clock.install(time=0)
    show(replay)
    clock.pause_at(3600)
    page.get_by_label("Speed").select_option("8")
    page.get_by_role("button", name="Play").click()
    clock.run_for(2000)
    expect(page).to_have_url(re.compile("#step=1[4-7]$"))


def test_a_link_within_the_page_leaves_the_moment_in_the_address(page, show, replay):
    show(replay, "#step=30&seat=1")
    page.evaluate("new Promise((done) => { onhashchange = () => done(); location.hash = 'main'; })")
    expect(page).to_have_url(re.compile("#step=30&seat=1$"))
    expect_step(page, frames_for(replay, 1), 30)


def test_a_game_that_was_not_played_shows_why_and_no_cards_scores_or_controls(page, show):
    show(refereed([RandomPlayer(0), None]), "#step=40")
    page.keyboard.press("Space")
    expect(page.locator(".tp-sentence")).to_have_text("No game was played: bandit was withdrawn.")
    expect(page.locator(".tp-plate")).to_have_text(["rocky", "bandit Withdrawn"])
    expect(page.locator(".tp-card:visible, button:visible, select:visible")).to_have_count(0)


def test_the_key_gives_the_rule_for_ties(replay):
    assert "tie for a place each get its points less one" in viewer_markup(replay)


@emulates_media
def test_the_colours_follow_the_readers_system(page, show, replay):
    show(replay)
    expect(page.locator("body")).to_have_css("background-color", "rgb(246, 242, 234)")
    page.emulate_media(color_scheme="dark")
    expect(page.locator("body")).to_have_css("background-color", "rgb(21, 20, 27)")


@pytest.mark.process
def test_the_sentences_load_without_jinja():
    check = "import sys, sdk.viewer.narration; sys.exit('jinja2' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0


@emulates_media
@pytest.mark.parametrize(("motion", "flying"), [("no-preference", True), ("reduce", False)])
def test_cards_fly_unless_the_reader_asks_for_less_motion(page, show, replay, motion, flying):
    page.emulate_media(reduced_motion=motion)
    step = next(step for step, frame in enumerate(frames_for(replay, 1)) if frame["type"] == "steal")
    show(replay, f"#step={step - 1}&seat=1")
    step_forward = "(button) => (button.click(), document.querySelector('.tp-moving-cards').children.length)"
    assert page.get_by_role("button", name="Step forward").evaluate(step_forward) == flying
    expect(page.locator(".tp-moving-cards .tp-card")).to_have_count(0)
