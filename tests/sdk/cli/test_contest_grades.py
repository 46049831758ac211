"""`panda contest grades`, on a real arena where a stage has been played."""

import csv
import json
import stat
from datetime import UTC, datetime, timedelta
from pathlib import Path
from types import SimpleNamespace

import pytest
from click.testing import CliRunner

from sdk.api_replies.contest.similarity import ComparedEntry, Similarity, SimilarPair
from sdk.cli.contest import contest as group
from sdk.cli.contest import similar
from tests.arena.people.rosters import CANVAS, groups
from tests.arena_in_parts import ArenaInParts
from tests.arena_process import ADMIN_KEY, Commands, User
from tests.sdk.cli.terminal_session import write

# 0071 and 0072 are a pair, 0073 and 0074 work alone, and 0074 hands nothing in.
CLASS = {"0071": "x", "0072": "x", "0073": "", "0074": ""}


def read(path):
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return {row["id"]: row for row in csv.DictReader(file)}


@pytest.fixture(scope="module")
def course(tmp_path_factory, crowd):
    folder = tmp_path_factory.mktemp("course")
    with Commands(folder) as commands:
        admin = ArenaInParts(commands, ARENA_UPLOADS="0").admin()

        def contest(*args, status=0):
            environment = {"ARENA_URL": admin.url, "ARENA_KEY": ADMIN_KEY}
            result = CliRunner().invoke(group, list(map(str, args)), env=environment, catch_exceptions=False)
            assert result.exit_code == status, result.output
            return json.loads(result.stdout) if "--json" in args else result.output

        def regroup(by_id, *args):
            file = write(folder / "class.csv", groups(**by_id))
            return contest("roster", file, "--team", "group", "--keys", folder / "keys.csv", *args)

        regroup(CLASS)
        users = {id: User(admin.url, row["key"]) for id, row in read(folder / "keys.csv").items()}
        for stage in ("week1", "final"):
            contest("stage", stage, "--deadline", (datetime.now(UTC) + timedelta(1)).isoformat())
        for id in ("0072", "0073"):
            users[id].post("/contest/address-hand-ins", url=crowd.url(f"bot{id}"))
        table = contest("play", "week1", "--games", 6, "--force", "--json")
        rows = {row["team"]: row for row in table["rows"]}
        results = {id: rows.get(user.get("/me")["name"]) for id, user in users.items()}
        yield SimpleNamespace(contest=contest, regroup=regroup, users=users, results=results, folder=folder)


def test_every_person_has_a_row_with_their_teams_result_or_a_reason(course):
    told = course.contest("grades", "week1", "--scale", "40:100", "--out", "grades.csv")
    rows = read("grades.csv")
    assert list(rows) == list(CLASS)
    for id in ("0071", "0072", "0073"):
        result = course.results[id]
        assert float(rows[id]["grade"]) == round(40 + 60 * result["share"], 2)
        for name in ("share", "share_low", "share_high", "games", "faults"):
            assert float(rows[id][name]) == result[name]
        receipt = rows[id]["hand_in"], datetime.fromisoformat(rows[id]["arrived_at"])
        assert receipt == ("1", datetime.fromisoformat(result["entry"]["arrived_at"]))
    assert (rows["0074"]["grade"], rows["0074"]["reason"]) == (
        "",
        "Their team was left out. It handed nothing in.",
    )
    assert "0074" in told and "0074" in course.contest("grades", "week1")
    assert stat.S_IMODE(Path("grades.csv").stat().st_mode) == 0o600


def test_an_export_gets_its_grades_and_whoever_has_none_is_listed(course):
    arguments = "--into", write("export.csv", CANVAS), "--column", "Bots", "--out", "filled.csv"
    filled = course.contest("grades", "week1", *arguments, "--json")
    pair, alone = (f"{100 * course.results[id]['share']:.2f}" for id in ("0071", "0073"))
    expected = CANVAS.replace("9.00,,", f"9.00,{pair},").replace("EX,,", f"EX,{pair},")
    assert Path("filled.csv").read_bytes() == expected.replace("6.50,,", f"6.50,{alone},").encode()
    assert (filled["filled"], [blank["id"] for blank in filled["left_blank"]]) == (3, ["0074"])
    assert "out of 100, but" in course.contest("grades", "week1", *arguments, "--scale", "0:20")


def test_no_other_file_is_written_over_and_mistakes_are_named(course):
    keys, into = course.folder / "keys.csv", ("--into", write("export.csv", CANVAS))
    before = keys.read_bytes()
    for arguments, status, message in [
        (("week1", "--out", keys), 1, "left as it is"),
        (("week1", *into, "--column", "Bots", "--out", keys), 1, "left as it is"),
        (("week1", *into, "--column", "Bots", "--out", "export.csv"), 2, "another file"),
        (("week1", *into, "--column", "Essay", "--out", "out.csv"), 1, '"Bots (42)"'),
        (("week1", *into), 2, "needs --column"),
        (("week1", "--scale", "100", "--out", "out.csv"), 1, "as in 0:100"),
        (("final", "--out", "out.csv"), 1, "has not been played"),
    ]:
        assert message in course.contest("grades", *arguments, status=status)
    assert keys.read_bytes() == before
    assert {path.name: path.read_bytes() for path in Path().iterdir()} == {"export.csv": CANVAS.encode()}


def test_grades_are_for_staff_alone(course):
    course.users["0071"].get("/contest/stages/week1/grades", 403)
    course.users["0071"].post("/contest/stages/week1/gradebook?column=Bots", 403)


def test_regrouping_warns_of_hand_ins_left_behind_and_moves_no_grade(course):
    before = course.contest("grades", "week1", "--json")
    try:
        result = course.regroup({"0074": "y", "0073": "y", "0072": "x", "0071": ""}, "--json")
        [warning] = result["warnings"]
        assert warning.startswith("Pupil 0071 leaves behind") and warning.endswith("must hand in again.")
        assert course.contest("grades", "week1", "--json") == before
        assert course.users["0074"].get("/me")["name"] == course.results["0073"]["team"]
    finally:
        course.regroup(CLASS)


def test_similar_names_those_who_were_in_the_teams_and_not_those_who_joined_since(course, monkeypatch):
    teams = [course.results[id]["team"] for id in ("0071", "0073")]
    found = Similarity(
        stage="week1",
        caution="",
        status="finished",
        bots_total=2,
        bots_asked=2,
        pairs=[SimilarPair(teams, teams, "identical", None, 0, None, 0, explained=False)],
        entries=[ComparedEntry(team, team, 0, {}, None) for team in teams],
        not_compared=[],
    )
    monkeypatch.setattr(similar, "_compare", lambda *_: found)  # This arena takes no files to compare.
    try:
        course.regroup({"0074": "y", "0073": "y", "0072": "x", "0071": ""})
        told = course.contest("similar", "week1")
    finally:
        course.regroup(CLASS)
    assert [id for id in CLASS if id in told] == ["0071", "0072", "0073"]
