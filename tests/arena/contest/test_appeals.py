"""Appeals, with `panda`."""

from collections import Counter

import pytest

from tests.arena.contest.arena_in_threads import ArenaInThreads
from tests.arena.contest.class_bots import STRONG
from tests.arena.contest.course import PEOPLE, Course, in_days
from tests.uploads import FIRST, zip_of


@pytest.fixture
def course(tmp_path):
    """Four teams have entries, and `s003` has an earlier hand-in too. `final` is open."""
    with ArenaInThreads() as arena:
        course = Course(tmp_path, arena)
        course.staff("stage", "final", "--deadline", in_days(30), "--house-bots")
        course.first_receipt = course.hand_in("s003", FIRST)
        for id, source in {"s002": STRONG, "s003": STRONG, "s004": FIRST, "s005": FIRST}.items():
            course.hand_in(id, source)
        yield course


def test_an_appeal_plays_only_one_teams_games_again_and_keeps_the_old_table(course):
    def games_by_team():
        path = "/contest/stages/appealed/games"
        return {
            id: {game["id"] for game in course.admin.everything(path, team=course.team(id))} for id in PEOPLE
        }

    course.staff("stage", "appealed", "--deadline", "now", "--house-bots")
    first = course.staff("play", "appealed", "--games", 6, "--json")
    before = games_by_team()
    second = course.staff(
        "appeal", "appealed", "s003", "--hand-in", 1, "--reason", "The wrong file.", "--json"
    )
    after = games_by_team()
    assert not before["s003"] & after["s003"]
    assert all(before[id] - before["s003"] == after[id] - after["s003"] for id in PEOPLE)
    assert [row["games"] for row in second["rows"]] == [6] * 4
    assert course.rows(second)["s003"]["entry"]["sha256"] == course.first_receipt["sha256"]
    assert course.rows(second)["s002"]["share"] == 1

    third = course.staff("appeal", "appealed", "s004", "--exclude", "--reason", "Copied.", "--json")
    assert {id: row["games"] for id, row in course.rows(third).items()} == {"s002": 4, "s003": 4, "s005": 4}
    fourth = course.staff("appeal", "appealed", "s004", "--hand-in", 1, "--reason", "Cleared.", "--json")
    assert [row["games"] for row in fourth["rows"]] == [6] * 4
    assert course.staff("table", "appealed", "--number", 1, "--json") == first | {"tables": 4}
    assert Counter(one["reason"] for one in course.admin.everything("/contest/log"))["Copied."] == 1


def test_an_appeal_touches_no_other_stage_outlasts_playing_again_and_meets_a_disabled_team(course):
    def in_final():
        return course.staff("play", "final", "--dry-run", "--json")["entries"]

    course.staff("stage", "twice", "--deadline", "now", "--house-bots")
    course.staff("play", "twice", "--games", 2)
    course.staff("appeal", "twice", "s004", "--exclude", "--reason", "Caught.")
    before, disabled = in_final(), f"/accounts/{course.team('s002')}"
    course.admin.call("PATCH", disabled, {"disabled": True})
    fix = course.file(FIRST + "# Mended.")
    course.staff("appeal", "twice", "s005", "--replace", fix, "--reason", "Ours.")
    course.staff("appeal", "twice", "s003", "--replace", fix, "--reason", "Ours.")
    course.admin.call("PATCH", disabled, {"disabled": False})
    mended = course.rows(course.staff("table", "twice", "--json"))
    assert [row["forfeits"] for row in mended.values()] == [0] * 3
    assert in_final() == before
    again = course.rows(course.staff("play", "twice", "--games", 2, "--again", "--json"))
    assert {id: row["entry"] for id, row in again.items()} == {id: row["entry"] for id, row in mended.items()}
    assert "has been played" in course.staff("extend", "twice", "s003", "--until", in_days(1))
    course.user("s003").call(
        "POST", "/contest/hand-ins?appeal_in=twice", expect=403, data=zip_of({"bot.py": FIRST})
    )
