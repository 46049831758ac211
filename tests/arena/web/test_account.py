"""All that needs a key, done from the browser."""

import re

import pytest
from playwright.sync_api import expect

from tests.arena.web.actions import fill, hold, lose_reply, press
from tests.arena.web.world import INVITE, MARKUP, sign_in
from tests.arena_process import User
from tests.uploads import FIRST, unzipped, zip_of
from tests.workers.sandbox.inside import real_sandbox


@pytest.fixture
def owner(world):
    return world.newcomer(bots=2)


@pytest.fixture
def card(page, visit, owner):
    """The card of the owner's first bot, on their account page."""
    sign_in(page, owner)
    visit("/account")
    return page.get_by_role("article", name=owner.bots[0])


def test_a_visitor_signs_up_registers_and_checks_a_bot(page, visit, world, refused):
    visit("/account")
    form = page.get_by_role("form", name="Sign up")
    fill(form, Your_name="night-shift", Invite="a guess")
    press(form, "Sign up")
    expect(form.get_by_role("alert")).to_contain_text("needs the right")
    fill(form, Invite=INVITE)
    press(form, "Sign up")
    expect(page.get_by_role("heading", level=1)).to_have_text("night-shift")
    user = User(world.url, page.locator("#key-banner code").inner_text())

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
    expect(page.locator(".tp-decision")).to_contain_text(re.compile("Decision 2 .*Crash or error"))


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
    expect(page.locator("#key-banner")).to_be_focused()
    assert User(world.url, page.locator("#key-banner code").inner_text()).get("/me")["name"] == user.name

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


def test_signing_out_always_asks_and_the_key_can_be_read_first(page, visit, world):
    user = world.newcomer()
    sign_in(page, user)
    visit("/account")
    questions = []
    page.once("dialog", lambda dialog: (questions.append(dialog.message), dialog.dismiss()))
    press(page, "Sign out")
    assert "Show my key" in questions[0]
    assert user.key not in page.content()
    press(page, "Show my key")
    expect(page.locator("#key-banner code")).to_have_text(user.key)


def test_a_key_that_the_arena_refuses_for_now_stays_in_the_browser(page, visit, world, refused):
    user = world.newcomer()
    sign_in(page, user)
    world.admin.call("PATCH", f"/accounts/{user.name}", {"disabled": True})
    visit("/account")
    expect(page.get_by_role("alert")).to_contain_text("has been disabled")
    assert user.key in page.evaluate("localStorage['trash-pandas-account']")
    refused(403)


def test_saving_keeps_what_was_changed_elsewhere(page, world, owner, card):
    bot = f"/bots/{owner.bots[0]}"
    with page.expect_response(f"**{bot}"):
        press(card, "Edit")
    moved = world.crowd.url(f"{owner.name}-moved")
    owner.call("PATCH", bot, {"url": moved, "entry": "owner"})
    fill(card, Description="Only this.", Secret="hush")
    press(card, "Save")
    expect(card.get_by_role("alert")).to_have_text("Saved.")
    saved = [owner.get(bot)[name] for name in ("description", "signed", "url", "entry", "version")]
    assert saved == ["Only this.", True, moved, "owner", 2]
    expect(card.get_by_label(re.compile("^URL"))).to_have_value(moved)
    expect(card.get_by_label(re.compile("^Secret"))).to_have_value("")


def test_panes_keep_typed_text_and_a_refusal_brings_its_pane_back(page, card, refused):
    press(card, "New version")
    fill(card, Label="Half typed")
    press(card, "Edit")
    fill(card, Description="Kept.", Games_at_once=0)
    let_go = hold(page, "PATCH")
    press(card, "Save")
    press(card, "New version")
    expect(card.get_by_label(re.compile("^Label"))).to_have_value("Half typed")
    let_go()
    expect(card.get_by_role("alert")).to_contain_text("Games at once: Must be a whole number from 1 to")
    expect(card.get_by_label("Description")).to_have_value("Kept.")
    refused(422)


def test_what_is_done_during_a_save_is_not_lost(page, owner, card):
    form = page.get_by_role("form", name="Start a tournament")
    form.get_by_label("Every active bot").uncheck()
    expect(form.get_by_role("checkbox", name=owner.bots[0])).to_be_visible()
    press(card, "Edit")
    fill(card, Description="First.")
    let_go = hold(page, "PATCH")
    press(card, "Save")
    fill(card, Description="Second.")
    let_go()
    expect(card.get_by_role("alert")).to_contain_text("not what you have changed since")
    expect(card.get_by_label("Description")).to_have_value("Second.")

    let_go = hold(page, "PATCH")
    press(card, "Save")
    page.once("dialog", lambda dialog: dialog.accept())
    press(card, "Retire")
    let_go()
    expect(card).to_have_count(0)
    expect(form.get_by_role("checkbox", name=owner.bots[0])).to_have_count(0)
    bot = owner.get(f"/bots/{owner.bots[0]}")
    assert (bot["description"], bot["status"]) == ("Second.", "retired")


def test_a_lost_reply_and_a_double_click_start_one_version(page, owner, card, console_errors):
    press(card, "New version")
    lose_reply(page, "**/versions")
    press(card, "Start the new version")
    expect(card.get_by_role("alert")).to_contain_text("can't be reached")
    console_errors.clear()
    card.get_by_role("button", name="Start the new version").dblclick(delay=100)
    expect(card.get_by_role("alert")).to_contain_text("Version 2 starts")
    assert owner.get(f"/bots/{owner.bots[0]}")["version"] == 2
    press(card, "New version")
    press(card, "Start the new version")
    expect(card.get_by_role("alert")).to_contain_text("Version 3 starts")


def test_a_gauntlet_starts_once_and_back_shows_its_form_and_the_bots_as_they_now_are(
    page, world, owner, card, console_errors
):
    def started():
        return [each["bots"] for each in owner.everything("/tournaments") if each["owner"] == owner.name]

    def fill_in():
        form.get_by_label("Format").select_option("gauntlet")
        expect(form.get_by_role("checkbox", name=owner.bots[0])).to_be_visible()
        expect(challenger).to_have_value("")
        challenger.select_option(owner.bots[1])
        form.get_by_role("checkbox", name=owner.bots[0]).check()
        fill(form, Rounds=1)

    form = page.get_by_role("form", name="Start a tournament")
    challenger = form.get_by_label(re.compile("^Challenger"))
    fill_in()
    lose_reply(page, "**/api/v1/tournaments")
    press(form, "Start")
    expect(form.get_by_role("alert")).to_contain_text("can't be reached")
    console_errors.clear()
    page.reload()
    fill_in()
    form.get_by_role("button", name="Start").dblclick(delay=100)
    page.wait_for_url("**/tournaments/*")
    assert started() == [owner.bots[::-1]]

    owner.register(f"{owner.name}-late", world.crowd.url(f"{owner.name}-late"))
    page.evaluate("history.back()")  # `go_back` waits for a load, and Firefox restores the page without one.
    expect(page.get_by_role("article")).to_have_count(3)
    expect(challenger).to_have_value(owner.bots[1])
    press(form, "Start")
    page.wait_for_url("**/tournaments/*")
    assert started() == [owner.bots[::-1]] * 2


def test_a_refusal_marks_its_field_and_uses_the_pages_words(page, world, owner, card, refused):
    def refusal(form, button, label):
        press(form, button)
        expect(form.locator("[aria-invalid]")).to_have_accessible_name(re.compile(f"^{label}"))
        text = form.get_by_role("alert").inner_text()
        assert not re.search(r"PATCH|GET|POST|`|\\U|_ms", text)
        return text

    form = page.get_by_role("form", name="Register a bot")
    fill(form, Name=owner.bots[0], URL=world.crowd.url("unused"))
    assert "You already have" in refusal(form, "Register", "Name")
    fill(form, Name="happy😀")
    assert "😀" in refusal(form, "Register", "Name")
    form.get_by_text("More settings").click()
    fill(form, Name=f"{owner.name}-slow", Least_time=2000, Label="x" * 81)
    assert "80" in refusal(form, "Register", "Label")
    fill(form, Label="First try")
    press(form, "Register")
    expect(form.get_by_role("alert")).to_contain_text("is registered")
    assert owner.get(f"/bots/{owner.name}-slow/versions")["items"][0]["label"] == "First try"

    form = page.get_by_role("form", name="Start a tournament")
    form.get_by_label("Every active bot").uncheck()
    for bot in owner.bots:
        form.get_by_role("checkbox", name=bot).check()
    fill(form, Rounds=10**7)
    assert "the most is" in refusal(form, "Start", "Rounds")
    form.get_by_role("checkbox", name=f"{owner.name}-slow").check()
    assert "“Time for a decision (ms)” of at least 2000" in refusal(form, "Start", "Bots")
    refused(409, 422, 422, 422, 422)


def upload(form, name, content):
    form.get_by_label("File or zip").set_input_files({"name": name, "mimeType": "", "buffer": content})
    press(form, "Upload")


def test_an_owner_uploads_a_file_and_a_zip_and_downloads_either_version(page, visit, world):
    real_sandbox()
    user = world.newcomer()
    sign_in(page, user)
    visit("/account#upload")
    form = page.get_by_role("form", name="Upload a bot")
    fill(form, Name=user.name)
    upload(form, "мой бот.py", f"raise ValueError({MARKUP!r})".encode())
    expect(form.get_by_role("alert")).to_contain_text("did not pass")
    expect(page.locator(".upload pre")).to_contain_text(f"ValueError: {MARKUP}")
    form.get_by_text("More about it").click()
    form.get_by_label("What changed").fill("The first")
    upload(form, "мой бот.py", FIRST.encode())
    expect(form.get_by_role("alert")).to_contain_text("is now version 1")
    expect(form.get_by_label("What changed")).to_have_value("")
    expect(form.get_by_role("button", name="Play 100 games")).to_be_visible()
    expect(page.locator(".upload").first).to_contain_text(user.get(f"/bots/{user.name}")["sha256"])

    card = page.get_by_role("article", name=user.name)
    expect(card.get_by_role("button", name="New version")).to_be_hidden()
    press(card, "Uploads")
    upload(card, "Bot.ZIP", zip_of({"mine\\bot.py": FIRST, "mine\\w.txt": "1"}))
    expect(card.get_by_role("heading")).to_contain_text("v2")
    expect(card.locator(".upload .badge")).to_have_text(["passed", "passed", "failed"])
    first = card.locator(".upload").nth(1)
    first.locator("summary").click()
    with page.expect_download() as download:
        press(first, "Download")
    assert download.value.suggested_filename == f"{user.name}-v1.zip"
    assert unzipped(download.value.path().read_bytes()) == {"мой бот.py": FIRST}


def test_a_proxy_that_refuses_a_large_file_is_named_as_the_cause(page, visit, world, console_errors):
    user = world.newcomer()
    sign_in(page, user)
    visit("/account#upload")
    page.route(
        "**/api/v1/bots/*/uploads*", lambda route: route.fulfill(status=413, body="<h1>Too Large</h1>")
    )
    form = page.get_by_role("form", name="Upload a bot")
    fill(form, Name=user.name)
    upload(form, "bot.py", FIRST.encode())
    expect(form.get_by_role("alert")).to_contain_text(
        "A proxy in front of the arena refused this as too large"
    )
    console_errors.clear()


def test_a_bot_with_no_url_is_edited_without_one_until_it_is_given_one(page, visit, world):
    user = world.newcomer()
    user.post("/bots", name=user.name, hosting="connected")
    sign_in(page, user)
    visit(f"/bots/{user.name}")
    expect(page.get_by_role("main")).to_contain_text(
        re.compile("panda connect.*On its owner's computer", re.DOTALL)
    )
    page.get_by_role("link", name="Check or change it").click()
    card = page.get_by_role("article", name=user.name)
    fill(card, Description="On a laptop.")
    expect(card.get_by_label(re.compile("^(URL|Secret)")).locator("visible=true")).to_have_count(0)
    press(card, "Save")
    expect(card.get_by_role("alert")).to_have_text("Saved.")
    assert [user.get(f"/bots/{user.name}")[name] for name in ("description", "version")] == [
        "On a laptop.",
        1,
    ]

    user.call("PATCH", f"/bots/{user.name}", {"url": world.crowd.url(user.name)})
    press(card, "Edit")
    press(card, "Edit")
    expect(card.get_by_label(re.compile("^URL"))).to_have_value(world.crowd.url(user.name))
