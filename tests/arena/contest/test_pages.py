"""The contest's pages, in a browser. The tests share one arena, and each has teams and stages of its own."""

import csv
import io
import re
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.arena.contest.arena_in_threads import ArenaInThreads
from tests.arena.contest.class_bots import CLUMSY, STRONG
from tests.arena.contest.course import in_days
from tests.arena.web.actions import fill, lose_reply, press
from tests.arena.web.world import MARKUP, rows_of, sign_in
from tests.arena_in_parts import ArenaInParts
from tests.arena_process import User
from tests.crowd import Crowd
from tests.uploads import FIRST, unzipped, zip_of
from tests.waiting import wait_until
from tests.workers.sandbox.inside import real_sandbox
from workers.jobs import similarity_job

NAMES = {f"00{number}": f"Person {number}" for number in range(1, 8)} | {"002": MARKUP}


def csv_file(*rows):
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return {"name": "class.csv", "mimeType": "text/csv", "buffer": text.getvalue().encode()}


def python_file(source):
    return {"name": "secret_name.py", "mimeType": "text/x-python", "buffer": source.encode()}


class Course:
    """An arena whose class has the NAMES, each working alone."""

    def __init__(self, arena):
        self.arena, self.admin = arena, arena.admin()
        self.url, self.users, self.teams = self.admin.url, {}, {}

    def enrol(self):
        roster = csv_file(("id", "name"), *NAMES.items())["buffer"]
        for person in self.admin.call("POST", "/contest/roster", data=roster)["people"]:
            self.users[person["id"]], self.teams[person["id"]] = User(self.url, person["key"]), person["team"]

    def hand_in(self, id, source):
        user = self.users[id]
        receipt = user.call("POST", "/contest/hand-ins", data=zip_of({"secret_name.py": source}))
        wait_until(lambda: user.get(f"/contest/hand-ins/{receipt['id']}")["status"] == "passed")

    def stage(self, name, days=0):
        self.admin.post("/contest/stages", name=name, deadline=in_days(days), hides_house_bots=False)

    def play(self, name, **settings):
        self.admin.post(f"/contest/stages/{name}/play", **settings)
        wait_until(lambda: self.table(name)["finished"])

    def table(self, name):
        return self.admin.get(f"/contest/stages/{name}/table")

    def logged(self, words):
        return [entry for entry in self.admin.everything("/contest/log") if words in entry["action"]]


@pytest.fixture(scope="module")
def course():
    """Three teams have entries in `week1`, which has been played, and in `week2`. `final` is open."""
    with ArenaInThreads() as arena:
        course = Course(arena)
        course.enrol()
        course.stage("final", 3.01)
        for id, source in {"001": STRONG, "002": CLUMSY, "003": CLUMSY}.items():
            course.hand_in(id, source)
        for name in ("week1", "week2"):
            course.stage(name)
        course.play("week1", games=12, marks=["random"])
        yield course


@pytest.fixture
def open_as(page, course):
    page.set_viewport_size({"width": 1100, "height": 600})
    page.emulate_media(reduced_motion="reduce")
    page.on("dialog", lambda dialog: dialog.accept())

    def open_as(user, path):
        if user:
            sign_in(page, user)
        page.goto(course.url + path)

    return open_as


def saved(page, part, button):
    with page.expect_download() as download:
        press(part, button)
    return Path(download.value.path()).read_bytes()


def pane(card, name):
    press(card, name)
    return card.locator(".pane:visible")


def test_no_page_holds_a_name_an_id_or_a_files_name(course):
    course.admin.post("/contest/stages/week1/publish")
    for path in ("", "/staff", "/stages/week1", "/stages/week1/games/any-1"):
        response = course.admin.http.get(f"{course.url}/contest{path}")
        assert response.status_code == 200
        assert not re.search(r"Person|secret_name|\b00\d\b", response.text)
    assert course.admin.http.get(f"{course.url}/contest/stages/week9").status_code == 404


def test_the_time_left_is_by_the_arenas_clock_in_the_readers_zone(browser, course):
    with browser.new_context(timezone_id="Asia/Tokyo", locale="en-GB") as context:
        context.clock.set_system_time(datetime.now(UTC) + timedelta(days=40))
        page = context.new_page()
        page.goto(f"{course.url}/contest")
        card = page.get_by_role("listitem").filter(has_text="final")
        due = next(each for each in course.admin.get("/contest")["stages"] if each["name"] == "final")
        expect(card).to_contain_text("3 days left")
        expect(card).to_contain_text(f"{datetime.fromisoformat(due['deadline']) + timedelta(hours=9):%H:%M}")


def test_a_student_signs_in_hands_in_to_a_real_sandbox_and_sees_what_will_play(page, commands):
    real_sandbox()
    course = Course(ArenaInParts(commands, constants={"GAMES": 2}))  # Those of a hand-in's check.
    course.enrol()
    course.stage("final", 3)
    page.emulate_media(reduced_motion="reduce")
    page.goto(f"{course.url}/contest")
    fill(page, Your_key=course.users["004"].key)
    press(page, "Sign in")
    final, form = page.get_by_role("listitem").filter(has_text="final"), page.locator("#hand-in")
    expect(final).to_contain_text("Nothing will play for you")
    fill(page, **{"Your team's alias": "Bin There"})

    form.get_by_label("File or zip").set_input_files(python_file(FIRST))
    form.get_by_role("button", name="Hand in").dblclick()
    expect(form.get_by_role("alert")).to_contain_text("Hand-in 1 passed its check. It counts for: final.")
    form.get_by_label("File or zip").set_input_files(python_file("import no_such_package"))
    press(form, "Hand in")
    expect(form.get_by_role("alert")).to_contain_text(
        re.compile("Hand-in 2 did not pass.*no_such_package", re.S)
    )
    assert "\n    import no_such_package" in form.get_by_role("alert").inner_text()
    expect(final).to_contain_text(re.compile("Hand-in 1, .* will play for you"))

    _, good = course.users["004"].everything("/contest/hand-ins")
    receipt = page.locator("#receipts .upload").last
    receipt.locator("summary").click()
    expect(receipt).to_contain_text(good["sha256"])
    expect(receipt.locator("summary")).to_contain_text("secret_name.py")
    assert list(unzipped(saved(page, receipt, "Download the code"))) == ["secret_name.py"]
    press(page, "Change the alias")
    expect(page.locator("#alias").get_by_role("alert")).to_contain_text("as Bin There.")


def test_a_student_can_do_the_same_on_the_account_page(page, open_as, course):
    open_as(None, "/account")
    fill(page, Your_key=course.users["005"].key)
    press(page, "Sign in")
    final, form = page.get_by_role("listitem").filter(has_text="final"), page.locator("#hand-in")
    expect(final).to_contain_text("Nothing will play for you")
    form.get_by_label("File or zip").set_input_files(python_file(FIRST))
    press(form, "Hand in")
    expect(final).to_contain_text(re.compile("Hand-in 1, .* will play for you"))
    expect(page.locator("#receipts .upload summary")).to_contain_text("secret_name.py")
    fill(page, **{"Your team's alias": "Done That"})
    press(page, "Change the alias")
    expect(page.locator("#alias").get_by_role("alert")).to_contain_text("as Done That.")


def test_a_stage_shows_each_reader_what_has_been_published_to_them(page, open_as, course):
    def publish(to):
        course.admin.post("/contest/stages/week1/publish", to=to)

    def aliases():
        return sorted(page.locator("#results .name").all_inner_texts())

    publish("staff")
    open_as(None, "/contest/stages/week1")
    expect(page.get_by_text("have not been published")).to_be_visible()
    publish("all")
    page.reload()
    expect(page.locator("#results .name")).to_have_count(4)
    table, shown = course.table("week1"), rows_of(page, "Results")
    best = table["rows"][0]
    assert [row[0][1] for row in shown if row[0][0] == "Band"] == sorted(
        {str(r["band"]) for r in table["rows"]}
    )
    interval = f"{100 * best['share_low']:.0f}\N{EN DASH}{best['share_high']:.0%}"
    assert shown[1][:3] == [["1"], [course.teams["001"]], [f"{best['share']:.1%}", interval]]

    publish("own")
    open_as(course.users["002"], "/contest/stages/week1")
    expect(page.locator(".game-rows li")).to_have_count(10)
    assert aliases() == sorted([course.teams["002"], "random"])
    press(page, "More games")
    expect(page.locator(".game-rows li")).to_have_count(12)
    own = next(row for row in table["rows"] if row["team"] == course.teams["002"])
    assert page.locator(".game-rows [data-kind=win]").count() == own["wins"]
    fault = page.locator(".fault").first
    fault.locator("summary").click()
    expect(fault).to_contain_text("nonsense")
    fault.get_by_role("link").click()
    expect(page.locator(".tp-decision")).not_to_be_empty()


def test_staff_extend_hand_in_for_a_team_and_reset_a_key(page, open_as, course, refused):
    open_as(course.admin, "/contest/staff#teams")
    teams = page.get_by_role("table", name="Teams")
    expect(teams).to_contain_text(MARKUP)
    fill(page, Find_a_team="person 6")
    page.get_by_label("Entries for").select_option("final")
    team = teams.locator("tbody:visible")
    expect(team).to_contain_text("No entry")
    press(team, "Open")

    fill(pane(team, "Extend"), New_deadline="2001-01-01T12:00", Reason="Ill")
    form = pane(team, "Hand in for them")
    form.get_by_label("File or zip").set_input_files(python_file(FIRST))
    fill(form, Reason="By email")
    expect(form.locator("select:invalid")).to_have_count(1)
    form.get_by_label("It is for").select_option("")
    press(form, "Hand in")
    expect(form.get_by_role("alert")).to_contain_text("It counts for: final.")
    expect(team.locator(".entry")).to_have_text("Hand-in 1")
    form.get_by_label("File or zip").set_input_files(python_file(FIRST))
    fill(form, Reason="Mended")
    form.get_by_label("It is for").select_option("week1")
    press(form, "Hand in")
    expect(form.get_by_role("alert")).to_contain_text(
        "Hand-in 2 passed its check, and is for an appeal in week1."
    )
    expect(team.locator(".entry")).to_have_text("Hand-in 1")

    form = pane(team, "Extend")
    press(form, "Extend the deadline")
    expect(form.get_by_role("alert")).to_contain_text("New deadline: That is before")
    fill(form, New_deadline="2900-01-01T12:00")
    form.get_by_role("button", name="Extend the deadline").dblclick()
    expect(team.locator("tr").first).to_contain_text("Extended to")
    assert [entry["reason"] for entry in course.logged("extended final")] == ["Ill"]

    form = pane(team, "Reset a key")
    fill(form, Reason="Lost")
    form.get_by_role("button", name="Make a new key").dblclick()
    assert User(course.url, form.locator("code").inner_text()).get("/me")["name"] == course.teams["006"]
    course.users["006"].get("/me", 401)
    page.get_by_role("link", name="Log", exact=True).click()
    log = page.get_by_role("table", name="Log")
    expect(log.get_by_role("row", name="Lost")).to_contain_text("Person 6 (006)")
    expect(log).to_contain_text("By email")
    expect(log).not_to_contain_text(re.compile(r"\dT\d"))
    refused(422)


def test_staff_play_publish_correct_and_grade_a_stage(page, open_as, course, monkeypatch):
    monkeypatch.setattr(similarity_job, "GAMES", 1)  # By which entries are compared.
    open_as(course.admin, "/contest/staff#stages")
    card = page.get_by_role("article", name="week2")
    form = pane(card, "Play")
    press(form, "See who would play")
    expect(form.get_by_role("row", name="Person 7")).to_contain_text("It handed nothing in.")
    expect(form).to_contain_text("(Person 1) chooses as the house bot cautious does")
    fill(form, Games=4)
    expect(form.locator(".preview")).to_be_hidden()
    press(form, "See who would play")
    form.get_by_role("button", name="Play 6 games").dblclick()
    press(pane(card, "Publish"), "Publish")
    expect(card.locator(".state-of")).to_have_text("published")
    assert len(course.logged("played week2")) == 1
    course.admin.post("/contest/stages/week2/publish", to="own")
    page.reload()
    expect(pane(card, "Publish").get_by_label("Who sees")).to_have_value("own")

    form = pane(card, "Similar")
    press(form, "Compare the entries")
    expect(form).to_contain_text("Pairs that stand out")
    expect(form.get_by_role("table", name="Pairs")).to_contain_text(re.compile("Person 3.*Identical"))
    form = pane(card, "Knockout")
    fill(form, Teams=2, Games=2)
    press(form, "Play the knockout")
    expect(form.get_by_role("alert")).to_contain_text("The knockout of 2 teams has been played.")
    for shown in (None, 0):  # Others learn of it only once the draw has been shown.
        course.admin.post("/contest/stages/week2/knockout/show", shown=shown)
        for path in ("/contest", "/contest/stages/week2"):
            has_link = "/contest/stages/week2/knockout" in course.admin.http.get(course.url + path).text
            assert has_link == (shown is not None)

    page.get_by_role("link", name="Teams", exact=True).first.click()
    team = page.get_by_role("rowgroup", name=course.teams["003"])
    press(team, "Open")
    form = pane(team, "Appeal")
    form.get_by_label("Stage").first.select_option("week2")
    expect(form.get_by_label("What to do")).to_contain_text("(the one that played)")
    form.get_by_label("What to do").select_option("exclude")
    fill(form, Reason="Copied")
    press(form, "Correct the table")
    expect(form.get_by_role("alert")).to_contain_text("Table 2 of week2 counts now.")

    page.get_by_role("link", name="Stages", exact=True).click()
    form = pane(card, "Grades")
    rows = csv.DictReader(io.StringIO(saved(page, form, "Download the grades").decode("utf-8-sig")))
    grade = next(float(row["grade"]) for row in rows if row["id"] == "001")
    export = csv_file(("id", "name", "Bots"), ("001", "Åsa", ""), ("003", "Three", ""))
    form.get_by_label(re.compile("^Gradebook")).set_input_files(export)
    fill(form, Column_to_fill="Bots")
    filled = saved(page, form, "Download the grades")
    assert filled == export["buffer"].replace(b"sa,", b"sa,%.2f" % grade)
    expect(form.get_by_role("row", name="Three")).to_contain_text("Copied")

    card.get_by_role("link", name="Results").click()
    expect(page.get_by_role("table", name="Left out")).to_contain_text("It was excluded: Copied")
    page.get_by_label("Which table").select_option("1")
    expect(page.locator("#results .name")).to_have_count(3)
    expect(page.get_by_role("row", name=course.teams["001"])).to_contain_text("plays like cautious")


def test_an_extension_shows_to_its_team_and_to_staff_until_the_stage_is_removed(page, open_as, course):
    course.stage("mistake", days=-1)
    course.admin.post("/contest/stages/mistake/extensions", team="007", until=in_days(2), reason="Ill")
    open_as(course.users["007"], "/contest/stages/mistake")
    expect(page.locator("#due")).to_contain_text("with your extension")

    open_as(course.admin, "/contest/staff#stages")
    card = page.get_by_role("article", name="mistake")
    expect(card.locator(".state-of")).to_contain_text("extended to")
    press(pane(card, "Change"), "Remove the stage")
    expect(card).to_have_count(0)


def test_staff_set_up_and_grade_a_stage_against_house_bots(page, open_as, course):
    open_as(course.admin, "/contest/staff#stages")
    form = page.locator("#new-stage")
    fill(form, Name="standard", Deadline="2900-01-01T12:00", Scale="counting=90")
    form.get_by_label("cautious", exact=True).check()
    form.get_by_label("Forbid").uncheck()
    press(form, "Add the stage")
    card = page.get_by_role("article", name="standard")
    expect(pane(card, "Change").get_by_label("cautious", exact=True)).to_be_checked()
    open_as(course.users["001"], "/contest")
    expect(page.get_by_role("listitem").filter(has_text="standard")).to_contain_text("my_bot.py cautious")

    course.stage("standard")
    course.play("standard", games=4, force=True)
    open_as(course.admin, "/contest/staff#stages")
    rows = csv.DictReader(io.StringIO(saved(page, pane(card, "Grades"), "Download the grades").decode()))
    graded = course.admin.get("/contest/stages/standard/grades?scale=counting=90")["items"]
    assert [float(row["grade"]) for row in rows if row["grade"]] == [
        row["grade"] for row in graded if row["grade"] is not None
    ]


def test_staff_stop_a_stage_and_correct_a_team_in_one(page, open_as, course, monkeypatch):
    monkeypatch.setattr(course.arena, "is_working", False)
    course.stage("long")
    course.admin.post("/contest/stages/long/play", games=100, force=True)
    open_as(course.admin, "/contest/staff#stages")
    card = page.get_by_role("article", name="long")
    press(card, "Stop the games")
    expect(card.locator(".state-of")).to_have_text("ready to play")

    page.get_by_role("link", name="Teams", exact=True).first.click()
    team = page.get_by_role("rowgroup", name=course.teams["001"])
    press(team, "Open")
    form = pane(team, "Add a member")
    form.get_by_label("Stage").select_option("week1")
    fill(form, Their_id="007", Reason="The list was wrong")
    press(form, "Put them in the team")
    expect(form.get_by_role("alert")).to_contain_text("Person 7 gets this team's grade in week1.")
    grades = {row["id"]: row["grade"] for row in course.admin.get("/contest/stages/week1/grades")["items"]}
    assert grades["007"] == grades["001"] > 0

    page.get_by_label("Entries for").select_option("week1")
    expect(team.locator(".members")).to_contain_text("Person 7")
    expect(pane(team, "Reset a key").get_by_label("Whose")).to_have_value("")


def test_start_leads_from_a_key_to_a_hand_in(course):
    text = course.admin.http.get(f"{course.url}/start").text
    assert text.index("panda login") < text.index("panda hand-in my_bot.py") < text.index("it is practice")
    assert "panda signup" not in text


def test_a_contest_is_set_up_from_nothing_on_an_arena_with_no_sandbox(page, commands, refused):
    course, crowd = Course(commands.enter_context(ArenaInThreads(uploads=0))), commands.enter_context(Crowd())
    page.emulate_media(reduced_motion="reduce")
    page.on("dialog", lambda dialog: dialog.accept())
    page.goto(f"{course.url}/contest/staff")
    in_navigation = page.get_by_role("navigation", name="Site").get_by_role("link", name="Contest")
    fill(page, Your_key=course.admin.key)
    expect(in_navigation).to_have_count(0)
    press(page, "Sign in")

    def preview(*people):
        form.get_by_label(re.compile("^Class list")).set_input_files(csv_file(("id", "name"), *people))
        press(form, "See what would change")

    form, people = page.locator("#roster"), [("007", '=Åsa "A", B'), ("008", "Two")]
    preview(*people)
    expect(form).to_contain_text("People: 2 new, in 2 teams.")
    assert course.admin.get("/contest")["teams"] == 0
    form.get_by_role("button", name="Import, and make the keys").dblclick()
    expect(form.get_by_role("alert")).to_contain_text("Imported.")
    page.reload()
    expect(in_navigation).to_be_visible()

    preview(*people, ("009", "Three"))
    expect(form).to_contain_text("1 new, 2 unchanged")
    lose_reply(page, "**/contest/roster?*")
    press(form, "Import, and make the keys")
    expect(form.get_by_role("alert")).to_contain_text("No reply came")
    refused("")
    page.locator("summary", has_text="If many keys are lost").click()
    fill(page.locator("#reset-keys"), Reason="Lost on the way")
    press(page, "Replace their keys")
    expect(page.locator("#new-keys")).to_contain_text("Save 3 new keys.")
    newer = course.admin.post("/contest/people/key", id="008", reason="Lost")
    keys = list(csv.DictReader(io.StringIO(saved(page, page, "Download the keys").decode("utf-8-sig"))))
    assert [(row["id"], row["name"]) for row in keys] == [
        ("007", '\'=Åsa "A", B'),
        ("009", "Three"),
    ]
    expect(page.locator("#new-keys")).to_contain_text(f"newer keys: {newer['name']}.")
    students = [User(course.url, row["key"]) for row in keys]
    assert [student.get("/me")["name"] for student in students] == [row["team"] for row in keys]
    press(page, "I have saved them")
    assert keys[0]["key"] not in page.evaluate("JSON.stringify(localStorage)")

    page.get_by_role("link", name="Add a stage").click()
    form = page.locator("#new-stage")
    for said in ("At worst", "There is a stage of this name"):
        fill(form, Name="final", Deadline="2900-01-01T12:00")
        press(form, "Add the stage")
        expect(form.get_by_role("alert")).to_contain_text(said)
    form = pane(page.get_by_role("article", name="final"), "Change")
    course.admin.post("/contest/stages", name="final", reserve_ms=77)
    fill(form, Time_for_a_decision=80)
    press(form, "Save")
    expect(form.get_by_role("alert")).to_contain_text("final is due")
    [stage] = course.admin.get("/contest")["stages"]
    assert (stage["timeout_ms"], stage["reserve_ms"]) == (80, 77)

    page.get_by_role("link", name="Staff", exact=True).click()
    fill(page.locator("#add-staff"), Name="assistant")
    press(page, "Make their key")
    assistant = User(course.url, page.locator("#add-staff code").inner_text())
    assert assistant.get("/me")["staff"]
    press(page, "Remove assistant")
    expect(page.get_by_text("No one but the admin.")).to_be_visible()
    press(page, "Open sign-up")
    expect(page.get_by_role("button", name="Close sign-up")).to_be_visible()

    sign_in(page, students[0])
    page.goto(f"{course.url}/contest")
    fill(page, URL_or=crowd.url("mine"))
    press(page, "Hand in")
    expect(page.locator("#hand-in").get_by_role("alert")).to_contain_text("It counts for: final.")

    course.stage("final")
    fill(page, URL_or=crowd.url("mine"))
    press(page, "Hand in")
    expect(page.locator("#hand-in").get_by_role("alert")).to_contain_text("It was late for final")


def test_the_pages_go_by_the_team_that_a_person_has_in_the_stage(page, open_as, course):
    course.stage("resit")
    course.play("resit", games=2, force=True)
    course.admin.post("/contest/stages/resit/members", id="007", team="003", reason="The list was wrong")
    course.admin.post("/contest/stages/resit/publish", to="own")
    open_as(course.users["007"], "/contest/stages/resit")
    expect(page.locator("#results .own")).to_contain_text(course.teams["003"])
    expect(page.locator(".game-rows li")).to_have_count(2)

    open_as(course.admin, "/contest/staff#stages")
    form = pane(page.get_by_role("article", name="resit"), "Play again")
    press(form, "See who would play")
    expect(form).to_contain_text(f"{course.teams['003']} (Person 3; Person 7)")
