"""Scales: their text, their lines, and the one that a stage keeps."""

from base64 import b64decode

import pytest

from arena.contest.core.scale import StatedScale
from arena.core.errors import Invalid
from tests.arena.contest.in_process import InProcessClass

SHARES = {"random": 0, "starter": 0.2, "cautious": 0.2, "counting": 0.5, "search": None, "champion": 0.8}


@pytest.mark.parametrize(
    ("text", "grades"),
    [
        ("4:7.5", {0: 4, 1 / 3: 5.17, 1: 7.5}),
        (
            "starter=40,counting=85,champion=100",
            {0: 0, 0.1: 20, 0.2: 40, 0.3: 55, 0.65: 92.5, 0.8: 100, 1: 100},
        ),
        (" Champion = 9.5, starter=4 ", {0.1: 2, 0.5: 6.75, 0.9: 9.5}),
        ("starter=50,cautious=50", {0.1: 25, 0.2: 50, 0.3: 50}),
    ],
)
def test_a_scale_runs_in_straight_lines(text, grades):
    scale = StatedScale.parse(text).fitted(SHARES)
    assert {share: scale.grade(share) for share in grades} == grades


def test_a_mark_may_have_won_every_game():
    assert list(map(StatedScale.parse("champion=100").fitted({"champion": 1}).grade, (0.5, 1))) == [50, 100]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        *((text, "as in 0:100") for text in ("100", "5:5", "9:1", "0:inf", "-1:5", "0:1000000", "4 0:100")),
        *((text, "as in starter=40") for text in ("starter", "starter=0", "starter=40,", "starter=4,5")),
        ("chanpion=100", "chanpion is no mark"),
        ("starter=1,starter=2", "starter twice"),
        ("0:" + "0" * 200, "200 characters"),
    ],
)
def test_a_mistyped_scale_is_refused(text, cause):
    with pytest.raises(ValueError, match=cause):
        StatedScale.parse(text)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("search=90", "search is no mark of this stage"),
        ("champion=50,counting=60", "counting is to give more than champion, but its share is 50.0%"),
        ("starter=40,cautious=50", "out of order"),
        ("random=10,champion=100", "random has a share of 0"),
    ],
)
def test_a_scale_that_does_not_fit_the_marks_is_refused(text, cause):
    with pytest.raises(Invalid, match=cause):
        StatedScale.parse(text).fitted(SHARES)


@pytest.fixture
def settings():
    return {}


def test_a_stages_scale_is_the_default_is_logged_and_can_change_after_the_play(admin):
    course, path = InProcessClass(admin, a="", b=""), "/contest/stages/final"

    def set_scale(text, expect=200):
        return admin.post("/contest/stages", expect, name="final", scale=text)

    def mean_grade(**query):
        """Give the grade for a share of a half, which is the two teams' mean."""
        return sum(row["grade"] for row in admin.get(f"{path}/grades", **query)["items"]) / 2

    def fill(maximum, expect):
        export = f"id,Bots [Total Pts: {maximum} Score] |1\na,\nb,\n"
        return admin.send("POST", f"{path}/gradebook?column=Bots", expect, data=export).json

    assert course.stage("final", scale="40:100")["scale"] == "40:100"
    assert course.users["a"].get("/contest")["stages"][0]["scale"] is None
    for id in "ab":
        course.hand_in(id)
    course.close("final")
    course.play("final")
    assert (mean_grade(scale="0:10"), mean_grade()) == (5, 70)
    assert "out of 20" in str(fill(20, 422))
    assert "champion is no mark of this stage" in str(set_scale("champion=100", 422))
    set_scale("10:20")
    assert (
        mean_grade() == 15
        and f"a,{course.grades('final')['a']['grade']:.2f}" in b64decode(fill(20, 200)["file"]).decode()
    )
    assert set_scale("")["scale"] is None and mean_grade() == 50
    assert all(
        words in str(course.log()) for words in ("the scale 40:100", "the scale 10:20", "with no scale")
    )
