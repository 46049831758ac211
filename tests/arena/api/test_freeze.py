import io

import pytest

from arena.core import clock
from arena.core.model import StoredFreeze
from arena.service.freeze import freeze, in_force
from tests.arena.api.client import VISITORS_WRITES, filled

pytestmark = pytest.mark.usefixtures("pair")

THAWED = {"frozen": False, "reason": None, "at": None, "next_at": None}


def test_while_frozen_every_write_but_the_admins_is_refused_with_the_reason(admin, ann, visitor):
    assert visitor.get("/freeze") == THAWED
    assert admin.post("/freeze", reason="The final is on.")["frozen"] is True
    for method, path, _ in ann.operations():
        if method != "GET" and path not in (*VISITORS_WRITES, "/bots/{name}/review"):
            refusal = ann.send(method, filled(path, name="rocky", version=1), 403).json
            assert refusal["detail"].endswith("frozen the arena: The final is on.")
    visitor.post("/accounts", 403, name="late")
    assert ann.post("/bots/rocky/review")["status"] == "done"  # It changes nothing that counts.
    assert ann.get("/bots/rocky/faults")["items"] == []
    assert admin.start(one_per_owner=True)["bots"] == ["rocky", "bandit"]

    assert admin.delete("/freeze") == THAWED
    ann.post("/bots/rocky/versions", 201)


def test_a_deadline_is_announced_in_utc_and_holds_only_once_it_has_passed(admin, ann):
    admin.post("/freeze", at="2999-05-01T17:00:00+02:00", reason="Time.")
    assert ann.get("/freeze") == THAWED | {"reason": "Time.", "at": "2999-05-01T15:00:00.000Z"}
    ann.post("/bots/rocky/versions", 201)
    admin.post("/freeze", at="2001-01-01T00:00:00Z")
    ann.post("/bots/rocky/versions", 403)


def test_a_deadline_needs_a_time_and_its_zone(admin):
    for at in ("2030-05-01T17:00:00", "2030-05-01", "tomorrow", 1900000000, "0001-01-01T00:00:00+23:00", ""):
        assert list(admin.post("/freeze", 422, at=at)["errors"]) == ["at"]
    assert admin.get("/freeze") == THAWED


def test_a_write_whose_body_comes_after_the_deadline_is_late(admin, ann):
    class LateBody(io.BytesIO):
        def readinto(self, buffer):
            freeze(admin.arena, "Time.", at=None)
            return super().readinto(buffer)

    ann.send("PATCH", "/bots/rocky", 403, input_stream=LateBody(b'{"max_games": 1}'))


def test_next_weeks_deadline_does_not_thaw_the_arena_and_stands_after_the_thaw(admin, ann):
    frozen = admin.post("/freeze", reason="Week 1 is over.")
    later = "2999-05-01T15:00:00.000Z"
    assert admin.post("/freeze", at=later, reason="Week 2 is over.") == frozen | {"next_at": later}
    assert "Week 1" in ann.post("/bots/rocky/versions", 403)["detail"]
    assert admin.post("/freeze", reason="Grading.")["next_at"] == later

    assert admin.delete("/freeze") == THAWED | {"reason": "Week 2 is over.", "at": later}
    ann.post("/bots/rocky/versions", 201)
    assert admin.delete("/freeze") == THAWED


def test_a_thaw_ends_a_second_deadline_too_once_that_has_passed(admin):
    admin.arena.store.freeze.update(lambda _: StoredFreeze("Week 1.", 1, StoredFreeze("Week 2.", 2)))
    assert admin.get("/freeze")["reason"] == "Week 2."
    assert admin.delete("/freeze") == THAWED


@pytest.mark.parametrize("deadline", [1e9, 1e10], ids=["the machine is ahead", "the machine is behind"])
def test_a_worker_with_a_wrong_clock_finds_the_arena_frozen_from_the_deadline(admin, monkeypatch, deadline):
    freeze(admin.arena, "Time.", at=deadline)
    monkeypatch.setattr(clock, "now", lambda: deadline - 1)
    assert not in_force(admin.arena)
    monkeypatch.setattr(clock, "now", lambda: deadline)
    assert in_force(admin.arena)
