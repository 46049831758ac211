"""`panda contest similar`, on a simulated class."""

import pytest

from tests.arena.contest.arena_in_threads import ArenaInThreads
from tests.arena.contest.class_bots import (
    COPY,
    DISGUISED,
    FORFEITER,
    NEARLY_STRONG,
    ORIGINAL,
    STARTER,
    STRONG,
    starter_with,
    variation,
)
from tests.arena.contest.course import Course, in_days

HONEST = {f"variation{seed}": variation(seed) for seed in (2, 13, 16, 21, 26, 29, 38)} | {
    "starter": STARTER,
    "tuned-a-little": starter_with(0.45),
    "tuned": starter_with(0.55),
    "tuned-alike": starter_with(0.55) + "# Ours.",
}
COPIES = {"original": ORIGINAL, "copy": COPY, "disguised": DISGUISED, "house": STRONG, "noisy": NEARLY_STRONG}
SILENT = {"mute": FORFEITER, "silent": FORFEITER}


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    """Each person's id says what they have handed in for `final`, which has not been played."""
    bots = HONEST | COPIES | SILENT
    with ArenaInThreads() as arena:
        course = Course(tmp_path_factory.mktemp("similar"), arena, dict.fromkeys(bots, ""))
        course.staff("stage", "final", "--deadline", in_days(1))
        for id, source in bots.items():
            course.hand_in(id, source)
        course.id_of = {course.team(id): id for id in bots}
        arena.is_working = False  # On a slow machine, this much work would outlast a request.
        assert course.admin.post("/contest/stages/final/similarity")["status"] == "running"
        arena.work()
        course.found = course.staff("similar", "final", "--json")
        yield course


def pairs_in(course):
    return {tuple(sorted(map(course.id_of.get, pair["teams"]))): pair for pair in course.found["pairs"]}


def test_copies_stand_out_however_disguised_and_no_independent_variation_on_the_starter_does(course):
    pairs = pairs_in(course)
    assert {teams: pair["files"] for teams, pair in pairs.items() if not pair["explained"]} == {
        ("copy", "original"): "same_code",
        ("copy", "disguised"): None,
        ("disguised", "original"): None,
        ("house", "noisy"): None,
        ("mute", "silent"): "same_code",
    }
    assert sum(pair["explained"] for pair in pairs.values()) > 10
    assert pairs["copy", "original"]["agreement"] == 1
    assert pairs["starter", "tuned-a-little"]["nearest"] == "starter"


def test_each_entry_that_answers_is_compared_with_the_bots_that_everyone_was_given(course):
    entries = {course.id_of[entry["team"]]: entry for entry in course.found["entries"]}
    starter, varied = entries["starter"]["agreement"], entries["variation2"]["agreement"]
    assert list(starter) == ["starter", "random", "cautious", "counting", "search", "champion"]
    assert starter["starter"] == 1 > varied["starter"] and course.found["positions"] == 400
    assert {id: entry["plays_like"] for id, entry in entries.items() if entry["plays_like"]} == {
        "house": "cautious",
        "noisy": "cautious",
    }
    assert sorted(course.id_of[team["team"]] for team in course.found["not_compared"]) == list(SILENT)


def test_only_staff_are_told_and_as_a_hint_and_no_bot_is_asked_twice(course):
    printed, pairs = course.staff("similar", "final"), pairs_in(course).values()
    assert "Person Numberdisguised (disguised)" in printed and "never a verdict" in printed
    near_starter = sum(pair["explained"] and pair["nearest"] == "starter" for pair in pairs)
    assert f"close to starter: {near_starter}." in printed
    assert course.admin.post("/contest/stages/final/similarity")["status"] == "finished"
    course.user("original").get("/contest/stages/final/similarity", 403)
