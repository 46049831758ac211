"""What one member of staff starts is refused if another has taken its code away meanwhile."""

import pytest

from arena.contest.service import games, unused_files
from arena.core.model import ADMIN
from tests.arena.contest.in_process import InProcessClass

FINAL = "/contest/stages/final"


@pytest.fixture
def settings():
    return {"upload_mb": 1}


@pytest.fixture
def course(admin, instant_arrivals):
    """`final` has been played, without the hand-in `course.unused`."""
    course = InProcessClass(admin, ann="", bob="", cy="")
    course.stage("final")
    course.unused, *_ = map(course.hand_in, ("ann", "ann", "bob", "cy"))
    course.close("final")
    course.play("final")
    return course


def before_the_write(monkeypatch, interfere):
    """Do this once, when the next tournament has been worked out but is not yet stored."""
    draft = games.Entrants.draft

    def interfere_and_draft(*arguments):
        monkeypatch.setattr(games.Entrants, "draft", draft)
        interfere()
        return draft(*arguments)

    monkeypatch.setattr(games.Entrants, "draft", interfere_and_draft)


def test_an_appeal_does_not_play_files_that_have_just_been_deleted(course, monkeypatch):
    before_the_write(monkeypatch, lambda: unused_files.delete(course.arena, ADMIN))
    appeal = {"team": "ann", "action": "replace", "hand_in": course.unused["id"], "reason": "Wrong file."}
    assert "just been erased" in course.admin.post(f"{FINAL}/appeals", 409, **appeal)["detail"]
    assert course.games_queued() == 0
    assert "deleted its files" in course.admin.post(f"{FINAL}/appeals", 409, **appeal)["detail"]


def test_a_knockout_does_not_keep_the_entry_of_someone_who_has_just_been_erased(course, monkeypatch):
    before_the_write(monkeypatch, lambda: course.admin.post("/contest/erasure", id="cy", reason="Asked."))
    assert "just been erased" in course.admin.post(f"{FINAL}/knockout", 409, games=2)["detail"]
    assert course.games_queued() == 0
    course.admin.post(f"{FINAL}/knockout", games=2)
    assert course.games_queued() > 0
