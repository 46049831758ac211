"""An author learns on the pages why their bot loses, and what the account's forms will do."""

import pytest
from playwright.sync_api import expect

from sdk.client import ArenaClient, ArenaError
from tests.arena.web.world import sign_in


def test_the_owner_sees_the_habits_and_opens_the_worst_moment(page, visit, world):
    visit("/bots/bandit")
    expect(page.locator("#habits")).to_be_hidden()
    sign_in(page, world.owner)
    review = ArenaClient(world.url, world.owner.key).review("bandit")
    visit("/bots/bandit")
    expect(page.locator(".habits b")).to_have_text([item.description for item in review.items])
    expect(page.get_by_role("table", name="How it plays", exact=True)).to_contain_text("champion")
    worst = next(moment for moment in review.worst if moment.item == 0)
    page.locator(".habits a").first.click()
    expect(page.locator(".tp-decision")).to_contain_text(f"cost {worst.points_lost:.1f} points")


def test_a_version_with_no_games_gets_some_with_one_button(page, visit, world):
    user = world.newcomer(bots=2)
    sign_in(page, user)
    page.route("**/api/v1/tournaments", lambda _: None)  # The shared arena plays no more rated games.
    visit(f"/bots/{user.bots[0]}")
    with page.expect_request("**/api/v1/tournaments") as request:
        page.get_by_role("button", name="Play 100 games").click()
    body = request.value.post_data_json
    assert (body["bots"][0], body["format"]) == (user.bots[0], "gauntlet")
    assert 100 <= 2 * (len(body["bots"]) - 1) * body["rounds"] < 110


def test_the_form_says_how_many_games_it_will_start(page, visit, world):
    user = world.newcomer(bots=4)
    sign_in(page, user)
    visit("/account")
    form = page.get_by_role("form", name="Start a tournament")
    form.get_by_label("Every active bot").uncheck()
    form.get_by_label("Rounds").fill("1")
    for bot in user.bots:
        form.get_by_role("checkbox", name=bot).check()
    for format, size in (("round_robin", 3), ("sampled", 2), ("gauntlet", 3)):
        form.get_by_label("Format").select_option(format)
        form.get_by_label("Table size").select_option(str(size))
        if format == "gauntlet":
            form.get_by_label("Challenger").select_option(user.bots[0])
        games = user.finish(world.start_short(user, format=format, table_size=size))["games_total"]
        expect(page.locator("#games-to-start")).to_have_text(f"This starts {games} games among 4 bots.")


@pytest.mark.parametrize("name", ["a/b", ".."])
def test_a_name_that_no_address_can_hold_is_refused_as_a_name(world, name):
    with pytest.raises(ArenaError, match="can't be a name"):
        ArenaClient(world.url, world.owner.key).bot(name)


def test_the_account_follows_a_bots_status_and_marks_an_earlier_versions_faults(page, clock, visit, world):
    user = world.newcomer()
    bot, rival = f"{user.name}-clumsy", user.register(f"{user.name}-rival", world.crowd.url("rival"))["name"]
    user.register(bot, world.clumsy.url)
    user.finish(world.start_short(user, bots=[bot, rival]))
    user.post(f"/bots/{bot}/versions")
    clock.install()
    sign_in(page, user)
    visit(f"/account#faults={bot}")
    expect(page.locator(".fault summary").first).to_contain_text("v1, an earlier one")
    user.call("PATCH", f"/bots/{bot}", {"hosting": "connected"})
    clock.run_for(5000)
    expect(page.get_by_role("article", name=bot).locator("header .badge")).to_have_text("down")
