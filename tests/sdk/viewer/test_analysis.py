"""A game's chances and mistakes, in the viewer in a real browser."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

from playwright.sync_api import expect

from sdk.referee.game import play_game
from sdk.referee.player import Answer
from sdk.referee.replay import ReplayPlayer, make_replay
from sdk.referee.seat import GameSetup
from sdk.review.analysis import analyse
from sdk.viewer import standalone_html
from tests.sdk.viewer.games import refereed

SEAT_0S_BAND_AT_STEP = """(step) => {
  const point = document.querySelector(".tp-chances polygon").points[step];
  return Math.round(100 * (1 - point.y));
}"""


def test_the_chances_follow_the_game_and_each_mistake_is_marked_at_its_move(page, tmp_path):
    replay = refereed(3, seed=1)
    analysis, file = analyse(replay), tmp_path / "game.html"
    file.write_text(standalone_html(replay, analysis=analysis), encoding="utf-8")
    page.emulate_media(reduced_motion="reduce")
    page.goto(file.as_uri())

    of_bandit = [mistake for mistake in analysis.mistakes if mistake.seat == 1]
    for mistake in of_bandit[:2]:
        page.get_by_role("button", name=f"{len(of_bandit)} mistakes").and_(
            page.locator("[data-seat='1'] button")
        ).click()
        expect(page.locator(".tp-decision")).to_contain_text(f"Decision {mistake.move + 1} ")
        expect(page.locator(".tp-decision")).to_contain_text(f"“{mistake.played_text}” cost")
        expect(page.locator(".tp-decision")).to_contain_text(f"Better: {mistake.reason}")
        page.keyboard.press("ArrowLeft")
        shown = [int(text[:-1]) for text in page.locator(".tp-odds b").all_inner_texts()]
        assert all(
            abs(a - 100 * b) <= 0.51 for a, b in zip(shown, analysis.chances[mistake.move], strict=True)
        )
        assert abs(page.evaluate(SEAT_0S_BAND_AT_STEP, int(page.input_value(".tp-slider"))) - shown[0]) <= 1
        page.keyboard.press("ArrowRight")

    page.keyboard.press("End")
    expect(page.locator(".tp-odds b").nth(replay.result.ranks.index(1))).to_have_text("100%")
    page.select_option(".tp-viewpoint", "1")
    expect(page.locator(".tp-worst button[data-seat='1']")).to_have_count(min(10, len(of_bandit)))
    expect(page.locator(".tp-odds button:visible")).to_have_count(1)


def test_the_worst_mistakes_are_ranked_and_each_dot_opens_its_own_on_a_phone(page, tmp_path):
    replay = refereed(2, seed=1)
    analysis, file = analyse(replay), tmp_path / "game.html"
    file.write_text(standalone_html(replay, analysis=analysis, decision=12), encoding="utf-8")
    page.set_viewport_size({"width": 375, "height": 667})
    page.emulate_media(reduced_motion="reduce")
    page.goto(file.as_uri())
    expect(page.locator(".tp-decision")).to_contain_text("Decision 12 ")

    ranked = sorted(analysis.mistakes, key=lambda mistake: -mistake.points_lost)[:10]
    expect(page.locator(".tp-worst span")).to_have_text([mistake.played_text for mistake in ranked])
    page.locator(".tp-worst button").first.click()
    expect(page.locator(".tp-decision")).to_contain_text(f"Decision {ranked[0].move + 1} ")
    worst_step, steps = page.input_value(".tp-slider"), []
    for dot in page.locator(".tp-dot").all():
        box = dot.bounding_box()
        page.mouse.click(box["x"] + 2, box["y"] + box["height"] / 2)
        steps.append(dot.get_attribute("data-step"))
        assert page.input_value(".tp-slider") == steps[-1]
    assert worst_step in steps and len(steps) > 2


def test_a_bot_that_forfeited_is_not_said_to_have_made_no_mistakes(page, tmp_path):
    setup, players = GameSetup("game", "seed"), [Mute(), Mute()]
    with ThreadPoolExecutor(1) as thread:  # The browser has this thread's event loop.
        outcome = thread.submit(asyncio.run, play_game(setup, players)).result()
    replay = make_replay(setup, [ReplayPlayer("a"), ReplayPlayer("b")], outcome.moves, outcome.result)
    (file := tmp_path / "game.html").write_text(
        standalone_html(replay, analysis=analyse(replay)), encoding="utf-8"
    )
    page.goto(file.as_uri())
    expect(page.locator(".tp-odds button")).to_have_text(["Forfeited"] * 2)


class Mute:
    async def call(self, request, limit_ms):
        return Answer(b"", 1)
