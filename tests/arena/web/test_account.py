"""All that needs a key, done from the browser."""

import re

from playwright.sync_api import expect

from tests.arena.web.world import INVITE, MARKUP, sign_in
from tests.arena_process import User


def fill(form, **values):
    for label, value in values.items():
        form.get_by_label(re.compile(f"^{label.replace('_', ' ')}")).fill(str(value))


def press(part, button):
    part.get_by_role("button", name=button, exact=True).click()


def test_a_visitor_signs_up_registers_and_checks_a_bot(page, visit, world, refused):
    visit("/account")
    form = page.get_by_role("form", name="Sign up")
    fill(form, Your_name="night-shift", Invite="a guess")
    press(form, "Sign up")
    expect(form.get_by_role("alert")).to_contain_text("needs the right")
    fill(form, Invite=INVITE)
    press(form, "Sign up")
    expect(page.get_by_role("heading", level=1)).to_have_text("night-shift")
    user = User(world.url, page.locator("#new-key code").inner_text())

    form = page.get_by_role("form", name="Register a bot")
    world.crowd["moonpie"].is_dead = True
    fill(form, Name="moonpie", URL=world.crowd.url("moonpie"), Description="Likes pie.")
    press(form, "Register")
    expect(form.get_by_role("alert")).to_contain_text("URL: The bot failed its check.")
    expect(form.get_by_label(re.compile("^URL"))).to_be_focused()
    world.crowd["moonpie"].is_dead = False
    press(form, "Register")
    card = page.get_by_role("article", name="moonpie")
    press(card, "Check")
    expect(card.get_by_role("alert")).to_contain_text("It passed all")
    checks = user.post("/bots/moonpie/check")["checks"]
    expect(card.locator(".findings b")).to_have_text([check["name"].replace("_", " ") for check in checks])
    assert [(bot["name"], bot["description"]) for bot in user.get("/me")["bots"]] == [
        ("moonpie", "Likes pie.")
    ]

    world.crowd["moonpie"].is_dead = True
    press(card, "Check")
    press(card, "Check")
    expect(card.get_by_role("alert")).to_contain_text("It failed")
    refused(403, 422)


def test_an_owner_reads_a_fault_and_watches_the_moment_of_it(page, visit, world):
    sign_in(page, world.owner)
    visit("/bots/clumsy")
    page.get_by_role("link", name="Read the details").click()
    faults = page.locator(".fault")
    expect(faults).to_have_count(10)
    press(page, "Older faults")
    expect(faults).to_have_count(16)
    faults.first.locator("summary").click()
    expect(faults.first.locator("pre")).to_contain_text(['"legal_actions"', MARKUP])
    faults.first.get_by_role("link").click()
    expect(page.locator(".tp-decision")).to_contain_text(re.compile("Decision 2 .*Bad status"))


def test_another_account_is_shown_neither_a_bots_url_nor_its_faults(page, visit, world):
    sign_in(page, world.newcomer())
    visit("/bots/clumsy")
    expect(page.get_by_role("link", name="Read the details")).to_be_hidden()
    assert world.clumsy.url not in page.content()
    visit("/account#faults=clumsy")
    expect(page.get_by_role("alert")).to_have_text("clumsy belongs to alley-cats.")


def test_an_owner_changes_a_bot_starts_a_version_and_retires_it(page, visit, world, refused):
    user = world.newcomer()
    user.register("scraps", world.crowd.url("scraps"), description="Old.", secret="hush", max_games=7)
    sign_in(page, user)
    visit("/account")
    card = page.get_by_role("article", name="scraps")

    def saved(*names):
        press(card, "Save")
        expect(card.get_by_role("alert")).to_have_text("Saved.")
        return [user.get("/bots/scraps")[name] for name in names]

    press(card, "Edit")
    fill(card, Description="", Least_time=1)
    press(card, "Save")
    expect(card.get_by_role("alert")).to_contain_text("for a decision (ms): Must be a whole number")
    fill(card, Least_time=200)
    card.get_by_label("Let the ladder").uncheck()
    kept = saved("description", "min_timeout_ms", "ladder", "max_games", "signed", "version")
    assert kept == ["", 200, False, 7, True, 1]
    card.get_by_label("Stop signing").check()
    assert saved("signed") == [False]

    press(card, "New version")
    fill(card, Label="Bolder")
    press(card, "Start the new version")
    expect(card.get_by_role("heading")).to_contain_text("v2")
    assert user.get("/bots/scraps/versions")["items"][0]["label"] == "Bolder"

    press(card, "Edit")
    page.once("dialog", lambda dialog: dialog.accept())
    press(card, "Retire")
    expect(card).to_have_count(0)
    assert user.get("/bots/scraps")["status"] == "retired"
    refused(422)


def test_a_tournament_starts_with_the_forms_bots_and_settings(page, visit, world, refused):
    user = world.newcomer(bots=3)
    sign_in(page, user)
    visit("/account#tournament")
    form = page.get_by_role("form", name="Start a tournament")
    form.get_by_label("Every active bot").uncheck()
    expect(form.get_by_role("checkbox", name=user.bots[0])).to_be_visible()
    press(form, "Start")
    expect(form.get_by_role("alert")).to_have_text(re.compile("^Bots: Name 2 to"))
    refused(422)
    form.get_by_label("Format").select_option("gauntlet")
    form.get_by_label("Table size").select_option("3")
    form.get_by_label(re.compile("^Challenger")).select_option(user.bots[2])
    fill(form, Name="Trial", Rounds=1, Find_a_bot=f"{user.name}-")
    press(form, "All or none")
    form.get_by_text("More settings").click()
    fill(form, Seed="007", Rules="{bonus")
    press(form, "Start")
    expect(form.get_by_role("alert")).to_contain_text("Rules: This is not JSON.")
    fill(form, Rules='{"bonus_turn": false}')
    press(form, "Start")
    expect(page.get_by_role("heading", level=1)).to_have_text("Trial")
    made = user.get(page.url.removeprefix(world.url))
    assert made["bots"] == [user.bots[2], *user.bots[:2]]
    assert (made["format"], made["table_size"], made["rounds"], made["seed"]) == ("gauntlet", 3, 1, "007")
    assert made["rules"]["bonus_turn"] is False


def test_a_key_lasts_until_it_is_replaced_or_its_owner_signs_out_in_any_tab(page, visit, world, refused):
    user = world.newcomer()
    visit("/account")
    form = page.get_by_role("form", name="Sign in")
    fill(form, Your_key=f" {user.key} ")
    page.keyboard.press("Enter")
    page.on("dialog", lambda dialog: dialog.accept())
    press(page, "Replace my key")
    expect(page.locator("#new-key")).to_be_focused()
    assert User(world.url, page.locator("#new-key code").inner_text()).get("/me")["name"] == user.name

    other_tab = page.context.new_page()
    other_tab.goto(page.url)
    expect(other_tab.get_by_role("heading", level=1)).to_have_text(user.name)
    press(page, "Sign out")
    expect(other_tab.get_by_role("form", name="Sign in")).to_be_visible()
    assert page.evaluate("localStorage.length") == 0
    assert "tpa_" not in page.content()

    for key, refusal in ((user.key, "This key is not known here."), (f"“{user.key}”", "That is not a key.")):
        fill(form, Your_key=key)
        press(form, "Sign in")
        expect(form.get_by_role("alert")).to_contain_text(refusal)
    refused(401)
