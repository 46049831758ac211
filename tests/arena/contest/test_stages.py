"""Stages from hand-in to table, with `panda`, on a real arena with a real sandbox."""

import re
import shutil
import zipfile
from pathlib import Path

import pytest

import sdk.bots
from arena.contest.core.results import bands
from sdk.bots import HOUSE_BOTS
from sdk.stats.standings import standings
from tests.arena.contest.class_bots import CLUMSY, STRONG
from tests.arena.contest.course import Course, in_days
from tests.arena_in_parts import ArenaInParts
from tests.arena_process import Commands
from tests.crowd import Crowd
from tests.uploads import FIRST, zip_of
from tests.waiting import wait_until
from tests.workers.sandbox.inside import real_sandbox

TWO_FAULTS = "It had 2 faults in the 2 games of its check. 3 in one game would forfeit it."


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    """`week1` has been played. Its tests change nothing of it but who may see it."""
    real_sandbox()
    with Commands(tmp_path_factory.mktemp("course")) as commands:
        brief = {"GAMES": 2}  # By which an entry is checked, and by which entries are compared.
        arena = ArenaInParts(commands, house_bots=True, constants=brief, ARENA_ALLOWED_NETWORKS="none")
        course = Course(commands.folder, arena)
        course.staff("stage", "week1", "--deadline", in_days(1), "--house-bots")
        course.staff("stage", "final", "--deadline", in_days(30), "--house-bots")
        course.receipts = {
            "old": course.hand_in("s001", FIRST),
            "s002": course.hand_in("s002", STRONG),
            "broken": course.hand_in("s001", "import no_such_package", status=1),
            "s003": course.hand_in("s003", FIRST),
            "s004": course.hand_in("s004", CLUMSY),
        }
        course.refusal = course.staff("play", "week1", status=1)
        course.staff("stage", "week1", "--deadline", "now")
        course.receipts["late"] = course.hand_in("s005", FIRST)
        course.receipts["after"] = course.hand_in("s003", STRONG)
        course.plan = course.staff("play", "week1", "--dry-run", "--games", 4, "--json")
        course.table = course.staff("play", "week1", "--games", 4, "--mark", "random", "--json")
        yield course


def test_the_entry_is_the_last_good_hand_in_in_time_by_either_partner_and_it_carries_forward(course):
    receipts = course.receipts
    assert receipts["s002"]["counts_for"] == ["week1", "final"]
    assert (receipts["broken"]["counts_for"], "no_such_package" in receipts["broken"]["message"]) == (
        [],
        True,
    )
    assert receipts["late"]["counts_for"] == receipts["after"]["counts_for"] == ["final"]
    played = {id: row["entry"]["sha256"] for id, row in course.rows(course.table).items()}
    assert played == {id: receipts[id]["sha256"] for id in ("s002", "s003", "s004")}
    status = course.panda("s003", "contest", "status")
    assert "played" in status and "29 days 23 hours left" in status


def test_play_refuses_an_open_deadline_and_a_dry_run_accounts_for_every_team(course):
    assert "The deadline is open" in course.refusal and "--force" in course.refusal
    assert {entry["team"]: entry["note"] for entry in course.plan["entries"]} == {
        course.team("s002"): "Hand-in 3 failed its check.",
        course.team("s003"): None,
        course.team("s004"): f"Hand-in 1 passed. {TWO_FAULTS}",
    }
    assert {team["team"]: team["reason"] for team in course.plan["left_out"]} == {
        course.team("s005"): "It handed in after the deadline.",
        course.team("s006"): "It handed nothing in.",
    }
    assert (course.plan["started"], course.plan["games"], course.plan["worst_s"]) == (False, 6, 6 * 11.5)
    assert "--again" in course.staff("play", "week1", status=1)
    assert re.search(r"open until \w{3} \d{4}-\d\d-\d\d \d\d:", course.refusal)
    assert re.search(r"\(s006\) +It handed nothing in", course.staff("play", "week1", "--dry-run"))


def test_each_entry_plays_its_games_and_a_marks_games_count_for_no_one(course):
    rows = course.rows(course.table)
    assert [(row["games"], row["faults"]) for row in map(rows.get, ("s002", "s003", "s004"))] == [
        (4, 0),
        (4, 0),
        (4, 4),
    ]
    assert (rows["s002"]["rank"], rows["s002"]["share"]) == (1, 1)
    assert [(mark["alias"], mark["games"]) for mark in course.table["marks"]] == [("random", 4)]


def test_no_public_route_or_log_tells_of_an_entry_or_its_games(course):
    course.staff("publish", "week1", "--to", "staff")
    [game, *_] = course.staff("games", "week1", "--team", "s004", "--json")["items"]
    for user in (course.visitor, course.user("s004")):
        assert [bot["owner"] for bot in user.everything("/bots")] == ["admin"] * len(HOUSE_BOTS)
        assert user.everything("/tournaments") == user.everything("/tournaments", bot="random") == []
        assert user.everything("/bots/random/games") == user.everything("/leaderboard") == []
        for path in (
            "/games/{id}",
            "/games/{id}/replay",
            "/tournaments/{tournament}",
            "/tournaments/{tournament}/games",
        ):
            user.get(path.format(**game), 404)
        user.post(f"/games/{game['id']}/analysis", 404)
        user.get("/contest/stages/week1/table", 403)
    for page in ("/games/{id}", "/tournaments/{tournament}"):
        assert course.visitor.http.get(course.admin.url + page.format(**game)).status_code == 404
    for path in ("games", "faults", f"games/{game['id']}/replay"):
        course.user("s004").get(f"/contest/stages/week1/{path}", 403)
    course.user("s004").get("/contest/teams", 403)
    course.user("s004").get("/contest/hand-ins", 403, team=course.team("s003"))
    course.user("s004").get(f"/contest/hand-ins/{course.receipts['s003']['id']}/files", 404)
    assert course.user("s004").get("/contest/status")["members"] == []
    assert not any(secret in course.arena.output for secret in ("s00", "Person", "secret_name"))


def test_a_receipt_names_the_file_and_tells_of_lateness_and_of_faults(course):
    receipts = course.receipts
    assert re.fullmatch(r"secret_name_\d+\.py", receipts["s003"]["file_name"])
    assert [receipts[name]["late_for"] for name in ("s003", "late")] == [None, "week1"]
    assert (receipts["s003"]["faults"], receipts["s004"]["faults"]) == (0, 2)
    assert receipts["s004"]["message"].startswith(TWO_FAULTS) and "nonsense" in receipts["s004"]["message"]


def test_a_hand_in_is_no_bot_and_no_upload(course):
    user = course.user("s003")
    assert user.get("/me")["bots"] == user.everything("/uploads") == []


def test_a_bot_that_would_forfeit_fails_and_the_earlier_entry_stays(course):
    slow = "import time\ndef decide(decision):\n    time.sleep(0.3)\n    return decision.legal_actions[0]"
    assert "forfeited a game" in course.hand_in("s004", slow, status=1)["message"]
    [final] = [
        each for each in course.user("s004").get("/contest/status")["stages"] if each["stage"] == "final"
    ]
    assert final["entry"]["id"] == course.receipts["s004"]["id"]


def test_results_are_published_to_each_team_its_own_or_to_all(course):
    course.staff("publish", "week1", "--to", "own")
    course.visitor.get("/contest/stages/week1/table", 403)
    own = course.panda("s004", "contest", "table", "week1", "--json")
    assert (own["rows"], own["left_out"]) == ([course.rows(course.table)["s004"]], [])
    assert "Second thoughts." in course.panda("s004", "contest", "faults", "week1")
    replays = course.folder / "games.jsonl"
    course.panda("s001", "contest", "games", "week1", "--last", 2, "--replay", replays)
    assert course.rows(course.table)["s002"]["alias"] in course.panda("s001", "replay", replays)
    [others, *_] = [
        game["id"]
        for game in course.user("s003").everything("/contest/stages/week1/games")
        if game not in course.user("s001").everything("/contest/stages/week1/games")
    ]
    course.user("s001").get(f"/contest/stages/week1/games/{others}/replay", 404)

    course.staff("publish", "week1")
    public = course.visitor.get("/contest/stages/week1/table")
    assert public["rows"] == [
        row | dict.fromkeys(("team", "entry", "plays_like")) for row in course.table["rows"]
    ]
    assert public["left_out"] == []


def test_staff_see_code_and_the_log_says_so(course):
    key = course.admin.post("/contest/staff", name="assistant")["key"]
    course.panda(
        key, "contest", "code", "--team", "s003", "--hand-in", 1, "--out", course.folder / "code.zip"
    )
    with zipfile.ZipFile(course.folder / "code.zip") as files:
        assert [files.read(name).decode() for name in files.namelist()] == [FIRST]
    assert "Person Numbers001 (s001); Person Numbers002 (s002)" in course.panda(key, "contest", "teams")
    log = [(one["by"], one["action"], one["team"]) for one in course.admin.everything("/contest/log")]
    assert ("assistant", "read code", course.team("s003")) in log


def test_an_extension_is_for_one_team_and_holds_up_play(course):
    course.staff("stage", "resit", "--deadline", "2001-01-01 12:00", "--house-bots")
    assert "before the stage's own" in course.staff(
        "extend", "resit", "s003", "--until", "2000-06-01 12:00", status=1
    )
    course.staff("extend", "resit", "s003", "--until", in_days(1), "--reason", "Illness.")
    plan = course.staff("play", "resit", "--dry-run", "--json")
    assert [entry["sha256"] for entry in plan["entries"]] == [course.receipts["after"]["sha256"]]
    assert plan["obstacles"][0].startswith("An extension is open")


def test_similar_asks_each_entry_in_the_sandbox_and_logs_no_files_name(course):
    entries = {entry["team"]: entry for entry in course.staff("similar", "week1", "--json")["entries"]}
    strong, first = entries[course.team("s002")], entries[course.team("s003")]
    assert strong["agreement"]["cautious"] == 1 > first["agreement"]["cautious"]
    assert (strong["plays_like"], first["plays_like"]) == ("cautious", None)
    assert "secret_name" not in course.arena.output


def copy_of_house_bots(folder, bot):
    """As by `cp -r sdk/bots brain` and one `sed`."""
    shutil.copytree(Path(sdk.bots.__file__).parent, folder / "brain", ignore=shutil.ignore_patterns("*.pyc"))
    for path in folder.rglob("*.py"):
        path.write_text(path.read_text().replace("sdk.bots", "brain"))
    (folder / "bot.py").write_text(
        f"from brain import {bot}\n\ndef decide(decision):\n    return {bot}(decision)\n"
    )
    return folder


def test_a_stricter_stage_refuses_what_breaks_its_limits_and_checks_older_entries_again(course):
    course.staff("stage", "unaided", "--deadline", in_days(0.01))
    try:
        assert "sdk.bots" in course.hand_in("s006", STRONG, status=1)["message"]
        warning = "Hand-in 2 is the entry, but failed a check under this stage's limits."
        wait_until(lambda: f"unaided: {warning}" in course.panda("s001", "contest", "status"))
        plan = course.staff("play", "unaided", "--dry-run", "--json")
        [note] = [each["note"] for each in plan["entries"] if each["team"] == course.team("s001")]
        assert warning in note and "sdk.bots" in note
        notes = {each["stage"]: each["note"] for each in course.user("s001").get("/contest/status")["stages"]}
        assert notes["final"] is None
    finally:
        course.staff("stage", "unaided", "--deadline", "2001-01-01 12:00")


def test_a_copy_of_a_house_bot_fails_with_weights_and_is_recognised_without(course, tmp_path):
    course.staff("stage", "unaided", "--deadline", in_days(0.01))
    try:
        refusal = course.panda("s005", "hand-in", copy_of_house_bots(tmp_path / "a", "champion"), status=1)
        assert "brain/judging/weights.npz has the weights of the house bot champion" in refusal
        copy = copy_of_house_bots(tmp_path / "b", "counting")
        for weights in list(copy.rglob("weights.*")):
            weights.unlink()
        assert "counting" not in str(course.panda("s005", "hand-in", copy, "--json"))
        plan = course.staff("play", "unaided", "--dry-run", "--json")
        assert {each["team"]: each["plays_like"] for each in plan["entries"]}[
            course.team("s005")
        ] == "counting"
    finally:
        course.staff("stage", "unaided", "--deadline", "2001-01-01 12:00")


def test_staff_cancel_a_play_assign_a_person_and_remove_a_stage(course):
    course.staff("stage", "slip", "--deadline", "now", "--house-bots")
    course.admin.post("/contest/stages/slip/play", games=10_000)
    assert "It has not been played" in course.staff("cancel", "slip")
    assert "nothing to cancel" in course.staff("cancel", "slip", status=1)
    moved = course.staff("assign", "slip", "s006", "--team", "s003", "--reason", "A pair.", "--json")
    assert moved["team"] == course.team("s003")
    assert "Person Numbers006 (s006)" in course.staff("log")
    assert "has been removed" in course.staff("stage", "slip", "--remove")
    assert "has been played" in course.staff("stage", "week1", "--remove", status=1)


def test_opening_sign_up_stops_strangers_uploads_and_not_the_hand_ins(course):
    def account_page_takes_uploads():
        return '<section id="upload">' in course.visitor.http.get(f"{course.admin.url}/account").text

    assert account_page_takes_uploads()
    course.staff("sign-up", "open")
    try:
        stranger, files = course.visitor.sign_up("stranger"), zip_of({"bot.py": FIRST})
        for path in ("/bots/strange/uploads", "/contest/hand-ins"):
            stranger.call("POST", path, expect=403, data=files)
        assert not account_page_takes_uploads()
        assert course.hand_in("s005", FIRST)["hosting"] == "uploaded"
    finally:
        course.staff("sign-up", "closed")


def test_with_no_sandbox_teams_hand_in_urls_which_are_checked_before_play(commands):
    course = Course(commands.folder, ArenaInParts(commands, ARENA_UPLOADS="0"))
    course.staff("stage", "final", "--deadline", in_days(1))
    assert "panda connect" in course.panda("s001", "hand-in", course.file(FIRST), status=1)
    connected = commands.run(
        "panda",
        "connect",
        "dialler",
        course.file(FIRST),
        ARENA_URL=course.admin.url,
        ARENA_KEY=course.keys["s005"],
    )
    with Crowd() as crowd:
        for id in ("s001", "s003", "s004"):
            assert course.panda(id, "hand-in", crowd.url(id), "--json")["counts_for"] == ["final"]
        wait_until(lambda: "is connected" in connected.output)
        course.panda("s005", "hand-in", "dialler")
        course.staff("stage", "final", "--deadline", "now")
        crowd["s004"].is_dead = True
        assert "don't answer: 1" in course.staff("play", "final", status=1)
        table = course.staff("play", "final", "--games", 4, "--force", "--json")

        # An appeal meets the URLs that were handed in for its own stage, and only while they answer.
        course.staff("stage", "later", "--deadline", in_days(1))
        course.panda("s003", "hand-in", crowd.url("newer"))
        course.staff("play", "later", "--games", 2, "--force")
        appeal, calls = (
            ("appeal", "final", "s001", "--hand-in", 1, "--reason", "It slept."),
            crowd["newer"].calls,
        )
        crowd["s003"].is_dead = True
        assert f"don't answer: {course.team('s003')}." in course.staff(*appeal, status=1)
        crowd["s003"].is_dead = False
        assert [row["forfeits"] for row in course.staff(*appeal, "--json")["rows"]] == [0] * 3
        assert crowd["newer"].calls == calls > 0
    assert {id: (row["games"], row["faults"]) for id, row in course.rows(table).items()} == dict.fromkeys(
        ("s002", "s003", "s005"), (4, 0)
    )
    assert table["left_out"][-1]["reason"].startswith("It didn't answer.")
    assert course.admin.everything("/bots/dialler/games") == [], connected.output


def test_a_running_stage_keeps_its_url_whatever_starts_beside_it_and_waits_for_it_by_its_alias(commands):
    hasty = {"MAX_OUTAGE_MS": 0, "FIRST_PROBES_S": (), "PROBE_EVERY_S": 0.2}
    course = Course(commands.folder, ArenaInParts(commands, constants=hasty, ARENA_UPLOADS="0"))
    with Crowd() as crowd:
        for stage, url in (("final", "old"), ("later", "new")):
            course.staff("stage", stage, "--deadline", in_days(1))
            course.panda("s001", "hand-in", crowd.url("rival"))
            course.panda("s003", "hand-in", crowd.url(url))
            course.staff("stage", stage, "--deadline", "now")
        course.admin.post("/contest/stages/final/play", games=10_000)
        crowd["old"].is_dead = True
        waits = f"{course.team('s003')} is down."
        wait_until(lambda: waits in str(course.admin.get("/contest/stages/final/table")["waiting"]))
        assert [row["forfeits"] for row in course.staff("play", "later", "--games", 2, "--json")["rows"]] == [
            0,
            0,
        ]
        new_calls, old_calls, crowd["old"].is_dead = crowd["new"].calls, crowd["old"].calls, False
        wait_until(lambda: crowd["old"].calls > old_calls + 100)
        course.staff("cancel", "final")
        assert crowd["new"].calls == new_calls


def test_a_band_ends_where_the_games_show_that_its_best_is_better():
    wins = {"a": 700, "b": 680, "c": 650, "d": 640, "e": 400}
    tally = {f"{bot}|beat|rest": won for bot, won in wins.items()}
    tally |= {f"{bot}|seat|0|win": 1000 for bot in wins}
    assert bands([row for row in standings(tally, 2) if row.bot in wins]) == [1, 1, 2, 2, 3]
