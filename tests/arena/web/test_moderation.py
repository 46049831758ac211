"""Moderating, freeing room and leaving, from the browser."""

from playwright.sync_api import expect

from tests.arena.web.actions import press
from tests.arena.web.world import MARKUP, sign_in
from tests.uploads import FIRST, zip_of
from tests.waiting import wait_until
from tests.workers.sandbox.inside import real_sandbox


def answer(page, text=""):
    """Agree to the next question, or with None decline it."""
    page.once("dialog", lambda dialog: dialog.dismiss() if text is None else dialog.accept(text))


def test_the_admin_unrates_renames_and_deletes_a_tournament(page, visit, world):
    sign_in(page, world.admin)
    visit(f"/tournaments/{world.foursome}")
    for button, games in (("Take out of the ratings", 0), ("Put back in the ratings", 16)):
        answer(page)
        press(page, button)
        wait_until(
            lambda games=games: (
                page.wait_for_timeout(0) or sum(row["games"] for row in world.board(4)) == games
            )
        )

    owner = world.newcomer(bots=2)
    id = owner.finish(world.start_short(owner))["id"]
    visit(f"/tournaments/{id}")
    answer(page, MARKUP)
    press(page, "Rename")
    expect(page.get_by_role("heading", level=1)).to_have_text(MARKUP)
    answer(page, None)
    press(page, "Delete")
    owner.get(f"/tournaments/{id}")
    answer(page)
    press(page, "Delete")
    page.wait_for_url("**/tournaments")
    owner.get(f"/tournaments/{id}", 404)


def test_the_admin_renames_a_bot_and_disables_and_deletes_its_owner(page, visit, world):
    owner = world.newcomer(bots=1)
    sign_in(page, world.admin)
    visit(f"/bots/{owner.bots[0]}")
    answer(page, f"{owner.name}-ë")
    press(page, "Rename")
    expect(page.get_by_role("heading", level=1)).to_have_text(f"{owner.name}-ë")
    page.get_by_role("link", name="Moderate its owner").click()
    for button, status in (("Disable", 403), ("Enable", 200), ("Delete", 401)):
        answer(page)
        press(page, f"{button} {owner.name}")
        expect(page.locator("#accounts .outcome")).to_have_text(f"{owner.name} is {button.lower()}d.")
        owner.get("/me", status)


def test_an_owner_frees_room_and_then_deletes_the_account(page, visit, world):
    real_sandbox()
    owner = world.newcomer()
    path = f"/bots/{owner.name}-up"
    id = owner.call("POST", f"{path}/uploads", data=zip_of({"bot.py": FIRST}))["id"]
    wait_until(lambda: owner.get(f"/uploads/{id}")["status"] == "passed")
    owner.call("DELETE", path)
    sign_in(page, owner)
    visit(f"/tournaments/{world.league}")
    expect(page.get_by_role("group", name="Moderation")).to_be_hidden()
    visit("/account")
    answer(page)
    press(page, "Delete 1 old")
    expect(page.locator("#storage")).to_contain_text("Your files take 0 MB of 200 MB")
    expect(page.locator("#accounts")).to_be_hidden()
    answer(page)
    press(page, "Delete my account")
    expect(page.get_by_role("form", name="Sign in")).to_contain_text("is deleted")
    owner.get("/me", 401)
