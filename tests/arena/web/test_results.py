"""Results that must not mislead: gauntlets, versions, unplayed games and look-alike names."""

import re

import pytest
from playwright.sync_api import expect

from tests.arena.web.world import rows_of, sign_in
from tests.crowd import SHORT_GAMES

CLASS = [f"cs101_autumn_trash_panda_agent_team_{number:02}" for number in range(30)]
DEAD = CLASS[7]
CUT_OFF = """() => [...document.querySelectorAll("main :is(.name, .badge, bdi)")].filter((label) => {
  if (!label.checkVisibility() || label.closest(".one-line, .tp-viewer")) return false;
  const range = new Range();
  range.selectNodeContents(label);
  const text = range.getBoundingClientRect();
  for (let box = label; box; box = box.parentElement) {
    const { overflowX } = getComputedStyle(box);
    if (overflowX === "auto") return false;
    const isBoundary = overflowX !== "visible" || box.matches("th, td, li, body");
    if (isBoundary && text.right > box.getBoundingClientRect().right + 1) return true;
  }
}).map((label) => label.textContent)"""


@pytest.fixture(scope="module")
def final(world):
    """The id of a class's finished tournament, from which one bot was withdrawn."""
    for name in CLASS:
        world.admin.register(name, world.crowd.url(name), max_games=1)
    world.crowd[DEAD].is_dead = True
    settings = {"format": "sampled", "rounds": 3, "timeout_ms": 500, "reserve_ms": 0, "grace_s": 0}
    return world.admin.finish(
        world.admin.start(name="Class final", bots=CLASS, rules=SHORT_GAMES, **settings)
    )["id"]


def test_a_classs_names_stay_distinct_and_badges_show_on_a_laptop_and_a_phone(page, visit, world, final):
    sign_in(page, world.admin)
    for path, badge in {
        "/": "finished",
        "/bots?q=cs101": "down",
        f"/bots/{DEAD}": "withdrawn",
        "/tournaments?q=team_07": "finished",
        f"/tournaments/{final}?page=2&bot={DEAD}": "withdrawn",
        "/account": "down",
    }.items():
        visit(path)
        expect(page.locator(f'.badge[data-kind="{badge}"]').first).to_be_visible()
        for width in (1280, 375):
            page.set_viewport_size({"width": width, "height": 480})
            assert page.evaluate(CUT_OFF) == [], (path, width)
    visit(f"/tournaments/{final}")
    for role in ("rowheader", "columnheader"):
        labels = page.get_by_role("table", name="Head to head").get_by_role(role).all_inner_texts()
        assert len(set(labels)) == len(labels) > 12
        assert all(re.fullmatch(r"…agent_team_\d\d", label) for label in labels)


def test_an_unplayed_game_has_no_scores_and_nothing_to_watch(page, visit, final):
    visit(f"/tournaments/{final}?bot={DEAD}")
    expect(page.get_by_role("region", name="Progress")).to_contain_text("rules are not the standard")
    row = page.locator(".games li").filter(has_text="Not played").first
    expect(row).to_contain_text("withdrawn")
    expect(row.locator(".score")).to_have_count(0)
    row.get_by_role("link", name="Not played").click()
    expect(page.get_by_role("main")).to_contain_text(re.compile("not played.*doesn't count", re.S))
    expect(page.get_by_role("slider")).to_have_count(0)


def test_a_gauntlet_gives_its_challengers_record_and_no_winner(page, visit, world):
    user = world.newcomer(bots=3)
    id = user.finish(world.start_short(user, format="gauntlet", rounds=3))["id"]
    [own] = [row for row in user.get(f"/tournaments/{id}/standings")["items"] if row["bot"] == user.bots[0]]
    visit(f"/tournaments/{id}")
    expect(page.locator("#challenger dd b")).to_have_text(
        [f"{own['points'] / 12:.1%}", *(str(own[result]) for result in ("wins", "draws", "losses"))]
    )
    expect(page.get_by_role("region", name="Progress")).not_to_contain_text("win")
    expect(page.locator("[data-rank]")).to_have_count(0)
    visit(f"/tournaments?q={user.name}")
    expect(page.locator(".cards p")).to_have_text(["{} against {}, {}".format(*user.bots)])


def test_a_new_version_has_none_of_the_old_ones_results(page, visit, world):
    visit("/bots?q=rocky")
    [row] = rows_of(page, "Bots")
    assert [cell[0].isdigit() for cell in row[2:5]] == [False, False, True]
    visit(f"/tournaments/{world.league}?bot=rocky")
    expect(page.locator("#standings tbody th").filter(has_text="rocky")).to_contain_text("v1")
    page.locator(".player").filter(has_text="rocky v1").first.get_by_role("link").first.click()
    expect(page.get_by_role("heading", name="Results of version 1")).to_be_visible()
    expect(page.locator(".player").filter(has_text="rocky v1")).to_have_count(12)
    page.get_by_role("navigation", name="Version").get_by_role("link", name="v2").click()
    expect(page.locator(".player").filter(has_text="rocky")).to_have_text([re.compile("rocky v2")] * 4)


def test_a_list_of_faults_opens_each_game_at_its_fault(page, visit, world):
    for path in ("/bots/clumsy", f"/tournaments/{world.league}"):
        visit(f"{path}?result=fault")
        page.get_by_role("link", name="Watch").first.click()
        expect(page.locator(".tp-decision")).to_contain_text("Crash or error")


def test_a_games_chances_and_mistakes_come_when_asked_for_and_stay_in_its_address(page, visit, world):
    visit(f"/games/{world.foursome}-1#step=30")
    expect(page.locator(".tp-analysis")).to_be_hidden()
    page.get_by_role("button", name="Show chances and mistakes").click()
    expect(page.locator(".tp-chances polygon")).to_have_count(4)
    page.reload()
    mistakes = world.admin.post(f"/games/{world.foursome}-1/analysis")["mistakes"]
    expect(page.locator(".tp-worst li")).to_have_count(min(10, len(mistakes)))
    expect(page.get_by_role("slider")).to_have_value("30")
    assert mistakes


def test_tournaments_are_found_by_name_and_by_bot_and_their_cards_name_the_winner(page, visit, world, final):
    visit("/bots/clumsy")
    page.get_by_role("link", name="Its tournaments").click()
    expect(page.locator(".card-link")).to_have_attribute("href", f"/tournaments/{world.league}")
    first = world.admin.get(f"/tournaments/{world.league}/standings")["items"][0]["bot"]
    expect(page.locator(".cards p").first).to_contain_text(first[:14])  # A card shortens a longer name.
    page.get_by_role("link", name="With any bot").click()
    page.wait_for_url("**/tournaments")
    page.get_by_role("searchbox").fill("class FINAL")
    page.keyboard.press("Enter")
    expect(page.locator(".card-link")).to_have_text(["Class final"])
