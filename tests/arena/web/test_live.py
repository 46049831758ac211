"""Pages that change while they are open."""

import re

import pytest
from playwright.sync_api import expect

from tests.arena.web.world import MARKUP, sign_in


@pytest.fixture
def stalled(world):
    """Someone whose `tournament` can't get on until their first bot is let go."""
    user = world.newcomer(bots=2)
    world.crowd.hold(user.bots[0])
    user.tournament = world.start_short(user, rounds=10, timeout_ms=30_000, reserve_ms=60_000, duplicate=True)
    yield user
    if world.crowd[user.bots[0]].held is not None:
        world.crowd.let_go(user.bots[0])


def test_a_tournament_is_followed_to_its_end_through_an_outage_and_the_focus_stays(
    page, visit, world, stalled, console_errors
):
    visit(f"/tournaments/{stalled.tournament}")
    expect(page.locator("#played")).to_have_text("0 of 20 games")
    expect(page.get_by_role("button", name="Cancel tournament")).to_be_hidden()
    page.get_by_role("link", name="CSV").focus()

    page.context.set_offline(True)
    expect(page.get_by_role("alert")).to_contain_text("may be out of date")
    page.context.set_offline(False)
    expect(page.get_by_role("alert")).to_be_hidden()
    assert all("ERR_INTERNET_DISCONNECTED" in error for error in console_errors)
    console_errors.clear()

    world.crowd.let_go(stalled.bots[0])
    expect(page.get_by_role("region", name="Progress")).to_contain_text(
        re.compile("finished.*20 of 20", re.S)
    )
    expect(page.get_by_role("link", name="Watch")).to_have_count(12)
    expect(page.get_by_role("link", name="CSV")).to_be_focused()


def test_its_owner_can_cancel_a_tournament_which_then_says_why_it_waits(page, visit, stalled):
    sign_in(page, stalled)
    visit(f"/tournaments/{stalled.tournament}")
    expect(page.get_by_role("region", name="Progress")).to_contain_text("running")
    page.once("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Cancel tournament").click()
    expect(page.locator("#waiting")).to_have_text("The games that had begun are being played out.")
    assert stalled.get(f"/tournaments/{stalled.tournament}")["status"] == "cancelled"


def test_a_banner_tells_of_a_freeze_before_and_while_it_holds(page, visit, world, stalled):
    banner = page.get_by_role("status")
    try:
        world.admin.post("/freeze", at="2999-05-01T12:00:00Z")
        visit(f"/tournaments/{stalled.tournament}")
        expect(banner).to_contain_text(re.compile("The arena freezes at .*2999"))
        world.admin.post("/freeze", reason=MARKUP)
        expect(banner).to_contain_text(f"The arena is frozen. {MARKUP}")
        world.admin.post("/freeze", at="2998-05-01T12:00:00Z")
        expect(banner).to_contain_text(re.compile("is frozen.*The next deadline is .*2998"))
    finally:
        world.admin.call("DELETE", "/freeze")  # This thaws it, and the second calls the next deadline off.
        world.admin.call("DELETE", "/freeze")
    expect(banner).to_be_empty()
