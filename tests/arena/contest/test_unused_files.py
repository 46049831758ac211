"""Deleting the files of hand-ins that no stage needs. No code is run: this passes the hand-ins itself."""

from datetime import UTC, datetime

from arena.contest.core.hand_ins import HandInCheck
from arena.contest.service import checks
from arena.contest.service.context import store_of
from tests.arena.api.client import open_arena
from tests.arena.api.test_storage import files_of, pretend_a_sandbox
from tests.uploads import zip_of


def test_staff_delete_only_what_no_stage_used_or_could_use_and_no_stage_then_plays_it(redis_url):
    admin = open_arena(redis_url, uploads=1).admin()
    arena, seeds = admin.arena, iter(range(100))
    people = admin.send("POST", "/contest/roster", data=b"id,name\ns1,Sample One\ns2,Sample Two\n").json[
        "people"
    ]
    one, other = (admin.with_key(person["key"]) for person in people)
    pretend_a_sandbox(arena)

    def hand_in(team):
        id = team.send("POST", "/contest/hand-ins", data=zip_of(files_of(next(seeds)))).json["id"]
        [waiting] = store_of(arena).hand_ins.awaiting_check()
        checks.settle(arena, waiting, HandInCheck(limits=waiting.limits), built=None)
        return id, datetime.now(UTC).isoformat()

    hand_in(other)
    (unused, early), (played, deadline) = hand_in(one), hand_in(one)
    admin.post("/contest/stages", name="first", deadline=deadline)
    late, last = hand_in(one)[0], hand_in(one)[0]
    one.delete("/contest/unused-files", 403)
    before = arena.store.files.used_bytes()
    assert (
        admin.get("/contest/unused-files")["hand_ins"]
        == admin.delete("/contest/unused-files")["hand_ins"]
        == 1
    )
    assert arena.store.files.used_bytes() == before - 1000 - 512
    assert "deleted" in one.get(f"/contest/hand-ins/{unused}/files", 404)["detail"]
    assert one.get(f"/contest/hand-ins/{unused}")["status"] == "passed"

    admin.post("/contest/stages", name="earlier", deadline=early)
    assert "deleted its files" in admin.post("/contest/stages/earlier/play", 409, games=2)["detail"]
    admin.post("/contest/stages/first/play", games=2)
    assert admin.delete("/contest/unused-files")["hand_ins"] == 0
    for id in (played, late, last):
        one.send("GET", f"/contest/hand-ins/{id}/files").close()
