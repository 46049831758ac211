"""What anyone can see, in a real browser."""

import re
from urllib.parse import quote

import pytest
from playwright.sync_api import expect

from tests.arena.web.world import FOREIGN_NAME, LONG_NAME, MARKUP, rows_of, sign_in
from tests.waiting import wait_until

DRAWN = """table => {
  const middle = (node) => { const box = node.getBoundingClientRect(); return box.x + box.width / 2; };
  const [first, second] = table.querySelectorAll(".axis text");
  const perPixel = (second.textContent - first.textContent) / (middle(second) - middle(first));
  const rating = (x) => Number(first.textContent) + (x - middle(first)) * perPixel;
  return [...table.querySelectorAll(".interval")].map((svg) => {
    const span = svg.querySelector(".span");
    const { left, right } = span.getBoundingClientRect();
    const dot = rating(middle(svg.querySelector("circle")));
    return span.matches(".cut") ? [dot] : [dot, rating(left), rating(right)];
  });
}"""
SPILLING = """() => [document.documentElement, ...document.querySelectorAll(".flush")]
  .filter((box) => box.scrollWidth > box.clientWidth + 1).map((box) => box.outerHTML.slice(0, 200))"""
OUTLINE_IF_FOCUSED = """selector =>
  document.activeElement.matches(selector) && getComputedStyle(document.activeElement).outlineStyle"""
BRIGHTNESS = """() => ["backgroundColor", "color"]
  .map((part) => Math.max(...getComputedStyle(document.body)[part].match(/\\d+/g)))"""


def record(row):
    return "\N{EN DASH}".join(str(row[result]) for result in ("wins", "draws", "losses"))


def test_the_leaderboard_has_the_apis_rows_with_their_intervals_drawn_to_scale(page, visit, world):
    visit("/")
    board = world.board(2)
    assert [(row[0][0], row[1][0], row[2][0], row[5][0]) for row in rows_of(page, "Leaderboard")] == [
        (str(row["rank"]), row["bot"], str(round(row["rating"])), record(row)) for row in board
    ]
    drawn = page.get_by_role("table").evaluate(DRAWN)
    assert max(map(len, drawn)) == 3
    for marks, row in zip(drawn, board, strict=True):
        truth = [row["rating"], row["rating_low"], row["rating_high"]]
        assert marks == pytest.approx(truth[: len(marks)], abs=15)
    expect(page.get_by_role("list", name="The leaders").get_by_role("link")).to_have_text(
        [row["bot"] for row in board[:3]]
    )
    page.get_by_role("link", name="4 players").click()
    expect(page.locator("tbody .name")).to_have_text([row["bot"] for row in world.board(4)])


def test_the_keyboard_alone_finds_a_bot_and_plays_one_of_its_losses(page, visit):
    def tab_to(selector):
        for _ in range(60):
            page.keyboard.press("Tab")
            if outline := page.evaluate(OUTLINE_IF_FOCUSED, selector):
                assert outline == "solid"
                return
        pytest.fail(f"Tab never reaches {selector}.")

    def follow(selector, address):
        tab_to(selector)
        page.keyboard.press("Enter")
        page.wait_for_url(re.compile(address))

    visit("/")
    follow(".skip", "#main")
    tab_to("[type=search]")
    page.keyboard.type("BAND\n")
    page.wait_for_url(re.compile("q=BAND"))
    follow("tbody .name", "/bots/bandit")
    follow("[href*=loss]", "#games")
    follow(".watch", "/games/")
    page.keyboard.press("ArrowRight")
    expect(page.get_by_role("slider")).to_have_value("1")


def test_a_tournament_has_its_standings_and_a_heat_map_of_them(page, visit, world):
    visit(f"/tournaments/{world.league}")
    standings = world.admin.get(f"/tournaments/{world.league}/standings")
    names = [row["bot"] for row in standings["items"]]
    expect(page.locator("#played")).to_have_text("40 of 40 games")
    assert [(row[1][0], row[2], float(row[4][0])) for row in rows_of(page, "Standings")] == [
        (
            row["bot"],
            [f"{row['share']:.1%}", f"{100 * row['share_low']:.0f}\N{EN DASH}{row['share_high']:.0%}"],
            row["points"],
        )
        for row in standings["items"]
    ]
    grid = rows_of(page, "Head to head")
    for name, (heading, *cells) in zip(names, grid, strict=True):
        met = [standings["head_to_head"][name].get(other) for other in names]
        shares = [str(round(25 * own["wins"] + 12.5 * own["draws"])) if own else "" for own in met]
        assert (heading, [cell[0] for cell in cells]) == ([name.replace(LONG_NAME, "W" * 14 + "…")], shares)

    def warmth(title):
        colour = page.get_by_title(title).evaluate("cell => getComputedStyle(cell).backgroundColor")
        return float(colour.removesuffix(")").split()[-1])  # Oklab's last axis runs from blue to yellow.

    assert warmth(f"{names[0]} against clumsy") < 0 < warmth(f"clumsy against {names[0]}")


def test_a_bots_page_has_its_versions_opponents_seats_and_latency(page, visit, world):
    def games_by(what):
        return {row[0][-1]: row[-1][0] for row in rows_of(page, f"Results by {what}")}

    visit("/bots/ROCKY")
    versions = world.admin.everything("/bots/rocky/versions")
    assert [(row[0][0], row[1][0], row[2][0]) for row in rows_of(page, "Rating by version")] == [
        ("v2", "4", str(round(versions[0]["ratings"][0]["rating"]))),
        ("v1", "2", str(round(versions[1]["ratings"][0]["rating"]))),
    ]
    others = ["bandit", LONG_NAME, FOREIGN_NAME]
    assert games_by("opponent") == dict.fromkeys(others, "4")
    assert list(games_by("seat").values()) == ["1"] * 4
    visit("/bots/rocky?version=1")
    assert games_by("opponent") == dict.fromkeys(["clumsy", *others], "4")
    assert list(games_by("seat").values()) == ["8", "8"]
    expect(page.locator("#latency")).to_contain_text(re.compile(r"Median .*ms · 95% within"))


def test_a_bots_faults_are_counted_and_all_its_losses_are_a_click_away(page, visit, world):
    def games():
        links = page.get_by_role("link", name="Watch")
        return links.evaluate_all("links => links.map((link) => link.pathname.split('/')[2])")

    visit("/bots/clumsy")
    expect(page.locator("#faults dl div").first).to_have_text("Crash or error16")
    page.get_by_role("link", name="See its losses").click()
    page.wait_for_url(re.compile("result=loss"))
    expect(page.locator(".games li > .badge")).to_have_text(["loss"] * 12)
    newest = games()
    page.get_by_role("link", name="Older").click()
    page.wait_for_url(re.compile("cursor="))
    losses = world.admin.everything("/bots/clumsy/games", result="loss")
    assert newest + games() == [game["id"] for game in losses]


def test_every_page_fits_a_phone_follows_the_theme_keeps_text_as_text_and_stays_home(page, visit, world):
    addresses = []
    page.on("request", lambda request: addresses.append(request.url))
    sign_in(page, world.owner)
    game = world.admin.get("/bots/clumsy/games")["items"][0]["id"]
    page.set_viewport_size({"width": 375, "height": 700})
    for path, text in {
        f"/?q={quote(MARKUP)}": MARKUP,
        "/": LONG_NAME,
        "/tournaments?status=finished": MARKUP,
        f"/tournaments/{world.league}": MARKUP,
        f"/tournaments/{world.foursome}": "W" * 80,
        "/bots?owner=alley-cats": MARKUP,
        "/bots/clumsy": MARKUP,
        "/bots/rocky": MARKUP,
        f"/bots/{LONG_NAME}": LONG_NAME,
        f"/bots/{quote(FOREIGN_NAME)}": FOREIGN_NAME,
        f"/games/{game}#step=end": MARKUP,
        f"/games/{world.foursome}-1": LONG_NAME,
        "/play": "How to play",
        "/account#faults=clumsy": MARKUP,
    }.items():
        visit(path)
        expect(page.get_by_role("main")).to_contain_text(text)
        assert page.locator("[onerror]").count() == 0, path
        assert page.evaluate(SPILLING) == [], path
    background, text = page.evaluate(BRIGHTNESS)
    assert background > 200 > 80 > text
    page.emulate_media(color_scheme="dark")
    background, text = page.evaluate(BRIGHTNESS)
    assert text > 200 > 80 > background
    assert all(address.startswith(f"{world.url}/") for address in addresses)


def test_the_policy_stops_a_script_that_gets_into_a_page(page, visit, console_errors):
    visit("/bots")
    page.evaluate("document.body.append(Object.assign(document.createElement('script'), {text: 'ran = 1'}))")
    assert page.evaluate("window.ran") is None
    assert "Content" in wait_until(lambda: page.wait_for_timeout(0) or console_errors)[0]
    page.goto("about:blank")  # Or a second complaint could still come.
    console_errors.clear()


def test_the_docs_page_lists_the_routes_from_this_server_alone(page, visit, world):
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    visit("/docs")
    route = page.locator(".opblock-post:has([data-path='/api/v1/bots'])")
    route.get_by_text("Register a bot", exact=True).click()
    expect(route).to_contain_text("is sent a real decision")
    assert all(url.startswith((world.url, "data:")) for url in asked)
