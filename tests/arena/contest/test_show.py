"""The knockout and its page."""

import json
import re

import pytest
from playwright.sync_api import expect

from tests.arena.api.client import open_arena, variables
from tests.arena.contest.arena_in_threads import SPARE_GAMES, ArenaInThreads
from tests.arena.contest.class_bots import FORFEITER, variation
from tests.arena.contest.course import Course, in_days
from tests.arena_process import ADMIN_KEY, patched_worker
from tests.timings import shortened
from tests.waiting import wait_until
from tests.workers.sandbox.inside import real_sandbox

NOTES = """
from sdk import Reply
choose, decide = decide, lambda decision: Reply(choose(decision), note="Unvetted")
"""
BOTS = {f"s00{number}": variation(number) + NOTES for number in range(1, 6)}
BROKEN = {"s006": FORFEITER, "s007": FORFEITER}
FINAL = "/contest/stages/final/knockout"


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    """`broken` has two entries that forfeit every game, and `final` has five more."""
    with ArenaInThreads() as arena:
        course = Course(tmp_path_factory.mktemp("show"), arena, dict.fromkeys(BOTS | BROKEN, ""))
        for stage, bots in {"broken": BROKEN, "final": BOTS}.items():
            course.staff("stage", stage, "--deadline", in_days(1))
            for id, source in bots.items():
                course.hand_in(id, source)
            course.staff("stage", stage, "--deadline", "now")
        course.too_early = course.staff("knockout", "final", status=1)
        course.staff("play", "broken", "--games", 2)
        course.table = course.staff("play", "final", "--games", 2, "--json")
        yield course


def games_recorded(course):
    metrics = course.visitor.http.get(f"{course.admin.url}/metrics").text
    return float(re.search(r"^arena_games_total (\S+)", metrics, re.MULTILINE)[1])


def all_that_others_see(course):
    """Everything about the arena that a visitor or a team in the bracket can read, but for the time."""
    seen = []
    team = next(id for id in course.keys if course.team(id) == course.table["rows"][0]["team"])
    lists = (
        "/bots",
        "/tournaments",
        "/tournaments?ladder=true",
        "/leaderboard",
        "/me",
        "/uploads",
        "/contest",
    )
    stage = ("table", "games", "faults", "knockout", "knockout/matches/1/replay", "knockout/matches/1/viewer")
    paths = [
        *lists,
        "/contest/status",
        "/contest/hand-ins",
        *(f"/contest/stages/final/{each}" for each in stage),
    ]
    for user in (course.visitor, course.user(team)):
        for path in [*(f"/api/v1{path}" for path in paths), FINAL, "/contest/stages/final"]:
            reply = user.http.get(course.admin.url + path)
            seen.append((path, reply.status_code, re.sub(r'"now": ?"[^"]*"', "", reply.text)))
    metrics = course.visitor.http.get(f"{course.admin.url}/metrics").text
    return seen + re.findall(r"^arena_(?:decisions|faults|bot_latency).*", metrics, re.MULTILINE)


@pytest.fixture(scope="module")
def drawn(course):
    """A knockout of five teams in `final`, as staff see it."""
    course.staff("publish", "final", "--to", "own")
    course.seen_before, games_before = all_that_others_see(course), games_recorded(course)
    course.arena.is_working = False
    course.admin.post(FINAL, top=5, games=3)
    course.seen_meanwhile = all_that_others_see(course)
    course.arena.is_working = True
    course.printed = course.staff("knockout", "final")
    course.games_counted = games_recorded(course) - games_before
    return course.staff("knockout", "final", "--top", 5, "--json")


@pytest.fixture
def knockout(course, drawn):
    """The same, with nothing shown and its table not public."""
    course.staff("publish", "final", "--to", "own")
    course.admin.post(f"{FINAL}/show", shown=None)
    return drawn


def winner_of(match):
    return match["teams"][match["result"]["winner"]]["alias"]


def test_the_tables_best_play_to_one_champion_and_each_deciding_game_is_its_winners(course, knockout):
    matches = knockout["matches"]
    seeds = {team["seed"]: team["alias"] for match in matches for team in match["teams"]}
    assert seeds == {seed: row["alias"] for seed, row in enumerate(course.table["rows"][:5], 1)}
    assert [match["round"] for match in matches] == [1, 2, 2, 3]
    assert {team["seed"] for team in matches[0]["teams"]} == {4, 5}
    assert [team["alias"] for team in matches[3]["teams"]] == list(map(winner_of, matches[1:3]))
    for match in matches:
        replay, result = course.admin.get(f"{FINAL}/matches/{match['number']}/replay"), match["result"]
        players = [player["bot"] for player in replay["players"]]
        assert (
            players == [team["alias"] for team in match["teams"]][:: -1 if result["deciding_game"] % 2 else 1]
        )
        assert players[replay["result"]["ranks"].index(1)] == winner_of(match)
        assert "Unvetted" not in json.dumps(replay)
        assert (len(result["games"]) == 4) == (result["settled_by"] == "games")
    assert winner_of(matches[3]) in course.staff("knockout", "final", "--results")
    assert FINAL in course.printed and not any(alias in course.printed for alias in seeds.values())


def test_the_command_says_what_stands_in_its_way(course, knockout):
    assert "final has not been played" in course.too_early
    assert "5 teams, with 4 games a match. To replace it, add --again" in course.staff(
        "knockout", "final", "--top", 4, status=1
    )
    course.user("s001").post(FINAL, 403, again=True)
    course.user("s001").post(f"{FINAL}/show", 403, shown=4)
    course.admin.post(f"{FINAL}/show", 422, shown=5)
    course.admin.post(f"{FINAL}/show", 409, shown=4, id="an-earlier-one")
    course.visitor.get(FINAL, 404)


def test_until_it_is_shown_a_knockout_changes_nothing_that_others_can_read(course, knockout):
    assert course.seen_before == course.seen_meanwhile == all_that_others_see(course)
    assert course.games_counted == 4 * (4 + SPARE_GAMES)  # However close the matches were.


def test_others_learn_each_result_and_pairing_only_as_it_is_shown(course, knockout):
    for shown in range(5):
        course.admin.post(f"{FINAL}/show", shown=shown)
        seen = course.visitor.get(FINAL)
        assert seen == course.user("s001").get(FINAL) and seen["progress"] is None
        matches = seen["matches"]
        assert [match["result"] for match in matches] == [
            match["result"] if match["number"] <= shown else None for match in knockout["matches"]
        ]
        teams = [team for match in matches for team in match["teams"] if team]
        assert len(teams) == 5 + min(shown, 3) and not any(team["seed"] for team in teams)
        for number in range(1, 6):
            for form in ("replay", "viewer"):
                course.visitor.get(f"{FINAL}/matches/{number}/{form}", 200 if number <= shown else 404)
    assert FINAL in course.visitor.http.get(f"{course.admin.url}/contest/stages/final").text
    id = course.visitor.get(f"{FINAL}/matches/1/replay")["id"]
    for path in (
        f"/games/{id}",
        f"/tournaments/{id.partition('-')[0]}/games",
        f"/contest/stages/final/games/{id}/replay",
    ):
        course.user("s001").get(path, 404)
    course.staff("publish", "final")
    assert course.visitor.get(FINAL)["matches"] == knockout["matches"]
    assert "showed up to match 4 of the knockout of final" in course.staff("log")


def open_show(page, course, key):
    page.emulate_media(reduced_motion="reduce")
    account = json.dumps({"name": "admin", "admin": True, "key": key})
    page.add_init_script(f"localStorage.setItem('trash-pandas-account', {account!r})" if key else "")
    page.goto(course.admin.url + FINAL)


def test_each_press_plays_a_match_and_its_result_is_public_only_once_it_has_been_seen(
    course, knockout, page, clock
):
    clock.install()
    open_show(page, course, ADMIN_KEY)
    expect(page.locator("#next")).to_contain_text("Show the draw")
    page.keyboard.press("Space")
    expect(page.locator(".slot.filled")).to_have_count(5)
    expect(page.locator(".seed, .wins")).to_have_count(0)
    for match in knockout["matches"]:
        page.keyboard.press("PageDown")
        expect(page.locator(".tp-table")).to_be_in_viewport(ratio=0.99)
        expect(page.locator("#result")).to_be_empty()
        assert course.visitor.get(FINAL)["shown"] == match["number"] - 1
        if match["number"] == 1:
            clock.run_for(90_000)  # It plays to its end by itself.
        else:
            page.keyboard.press("Space")
        expect(page.locator("#result bdi.winner")).to_have_text(winner_of(match))
        assert course.visitor.get(FINAL)["shown"] == match["number"]
        if match["number"] == 2:
            page.reload()
            expect(page.locator(".slot.filled")).to_have_count(7)
    expect(page.locator("#champion-name")).to_have_text(winner_of(match))
    page.keyboard.press("PageUp")
    expect(page.locator(".slot.filled")).to_have_count(8)
    assert course.visitor.get(FINAL)["shown"] == 3


def test_a_visitors_page_follows_the_show_and_cannot_run_it(course, knockout, page, console_errors):
    open_show(page, course, None)
    expect(page.locator("#subtitle")).to_contain_text("has not begun")
    page.keyboard.press("Space")
    course.admin.post(f"{FINAL}/show", shown=1)
    expect(page.locator("#result bdi.winner")).to_have_text(winner_of(knockout["matches"][0]))
    page.keyboard.press("Space")
    expect(page.locator(".slot.filled")).to_have_count(6)
    page.get_by_role("button", name="Watch the deciding game").click()
    expect(page.locator(".tp-table")).to_be_visible()
    assert console_errors and all("404" in error for error in console_errors)  # Before the show began.
    console_errors.clear()


def test_bots_that_always_forfeit_are_parted_by_their_seeds(course):
    [match] = course.staff("knockout", "broken", "--games", 2, "--json")["matches"]
    assert match["result"]["settled_by"] == "seed" and match["teams"][match["result"]["winner"]]["seed"] == 1
    assert "tp-viewer" in course.admin.get("/contest/stages/broken/knockout/matches/1/viewer")["html"]


def test_a_knockout_goes_on_by_itself_after_a_restart(course, commands, knockout):
    """This comes last, since it hands the store over to a new app and a real worker."""
    real_sandbox()
    course.staff("knockout", "broken", "--games", 2)
    course.admin.post("/contest/stages/broken/knockout/show", shown=1)
    course.arena.is_working = False
    course.admin.post(FINAL, top=3, games=2, again=True)
    course.admin.post(f"{FINAL}/show", 409, shown=0)

    visitor = open_arena(course.arena.redis_url, uploads=1)
    assert visitor.get("/contest/stages/broken/knockout")["shown"] == 1
    assert not visitor.admin().get(FINAL)["progress"]["finished"]
    worker = patched_worker(shortened(SPARE_GAMES=SPARE_GAMES))
    commands.run(*worker, **variables(course.arena.redis_url, uploads=1))
    wait_until(lambda: visitor.admin().get(FINAL)["progress"]["finished"], seconds=150)
    visitor.get(FINAL, 404)
