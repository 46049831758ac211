"""A game's chances and mistakes, in the viewer in a real browser."""

from playwright.sync_api import expect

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
    expect(page.locator(".tp-mistake-mark")).to_have_count(len(analysis.mistakes))

    of_bandit = [mistake for mistake in analysis.mistakes if mistake.seat == 1]
    for mistake in of_bandit[:2]:
        page.get_by_role("button", name=f"{len(of_bandit)} mistakes").and_(
            page.locator("[data-seat='1'] button")
        ).click()
        expect(page.locator(".tp-decision")).to_contain_text(f"Decision {mistake.move + 1} ")
        expect(page.locator(".tp-decision")).to_contain_text(f"Better: {mistake.better_text}.")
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
    expect(page.locator(".tp-mistake-mark")).to_have_count(len(of_bandit))
    expect(page.locator(".tp-odds button:visible")).to_have_count(1)
