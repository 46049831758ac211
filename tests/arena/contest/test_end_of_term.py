"""Erasing a person, and the replays and members that an archive is made from."""

import zlib
from contextlib import suppress

import pytest

from arena.contest.service import knockout, stages
from arena.core.errors import Conflict
from arena.service import uploads
from tests.arena.contest.in_process import InProcessClass
from tests.uploads import FIRST, zip_of

CLASS = {"7001": "", "7002": "x", "7003": "x", "7004": "", "7005": ""}
NAMES = {"7001": "Quillon Zébulon", "7002": "Sample Yarrowby"}
FINAL = "/contest/stages/final"


@pytest.fixture
def settings():
    return {"upload_mb": 1, "uploads": 1}


@pytest.fixture
def course(admin, short_games, instant_arrivals):
    """7001 works alone, and 7002 with 7003. Both have left their names wherever they can."""
    course = InProcessClass(admin, **CLASS)
    rows = "".join(f"{id},{NAMES.get(id, 'Sample Pupil')},{group}\n" for id, group in CLASS.items())
    admin.send("POST", "/contest/roster?team_column=group", data=f"id,name,group\n{rows}".encode())
    course.stage("final")
    course.users["7001"].post("/contest/alias", alias="Quillon")
    course.users["7002"].post("/contest/alias", alias="YarrowbyAndCo")
    course.hand_in("7001", source=f"# By Quillon\n{FIRST}", file_name="quillon.py")
    course.hand_in("7002", file_name="yarrowby_v2.py")
    for id in ("7004", "7005"):
        course.hand_in(id)
    course.close("final")
    course.play("final", games=6)
    return course


def erase(course, id, expect=200, reason="They asked."):
    reply = course.admin.post("/contest/erasure", expect, id=id, reason=reason)
    while course.arena.store.recount.is_due():
        course.arena.store.recount.step()
    return reply


def appeal(course, id, reason, action="replace"):
    course.admin.post(f"{FINAL}/appeals", team=id, action=action, reason=reason)
    course.finish_games()


def all_that_is_stored(course):
    redis = course.arena.store.database.redis
    read = {
        b"string": lambda key: [redis.get(key)],
        b"hash": lambda key: [*redis.hkeys(key), *redis.hvals(key)],
        b"list": lambda key: redis.lrange(key, 0, -1),
    }
    values = [value for key in redis.scan_iter() for value in read.get(redis.type(key), lambda _: [])(key)]
    for value in list(values):
        with suppress(zlib.error):
            values.append(zlib.decompress(value))
    return b"\n".join(values).decode(errors="replace").lower()


def shares(course):
    return {id: (row["share"], row["grade"], row["games"]) for id, row in course.grades("final").items()}


def test_someone_who_worked_alone_is_in_no_record_and_no_grade_changes(course):
    appeal(course, "7001", "Was in hospital")
    appeal(course, "7004", "Lent a laptop to zébulon, quillon (7001)")
    course.admin.post(f"{FINAL}/knockout", games=2, top=4)
    assert "is being played" in erase(course, "7001", 409)["detail"]
    for _ in range(2):
        course.finish_games()
        knockout.advance_all(course.arena)
    traces, before = ("quillon", "zébulon", '"7001"', "(7001)", "hospital"), shares(course)
    assert all(trace in all_that_is_stored(course) for trace in traces)

    assert erase(course, "7001", reason="Quillon (7001) asked")["own_teams"] == ["Quillon"]
    stored = all_that_is_stored(course)
    assert [trace for trace in traces if trace in stored] == []
    course.users["7001"].get("/me", 401)
    del before["7001"]
    assert shares(course) == before
    assert course.log()[-1]["reason"] == "(erased) ((erased)) asked"
    assert course.admin.get(f"{FINAL}/table")["reason"].startswith("Lent a laptop to (erased)")


def test_their_practice_bots_leave_no_name_in_the_tournaments_that_they_played_in(admin):
    course = InProcessClass(admin, **CLASS)
    for id, name in (("7001", "quillon"), ("7004", "other")):
        files = zip_of({f"{name}.py": FIRST})
        upload = course.users[id].send("POST", f"/bots/{name}/uploads?bot={name}.py", data=files).json
        uploads.accept(course.arena, uploads.begin_check(course.arena, upload["id"]), built=None)
    course.users["7001"].start(name="Quillon's test", bots=["quillon", "other"], rounds=1)
    theirs = course.users["7004"].start(bots=["quillon", "other"], rounds=1)
    course.finish_games()
    erase(course, "7001")
    assert "quillon" not in all_that_is_stored(course)
    assert admin.get(f"/tournaments/{theirs['id']}")["games_played"] == 2


def test_later_games_skip_erased_code_and_the_earlier_ones_still_count(course):
    erase(course, "7001")
    appeal(course, "7004", "Wrong file")
    assert {id: games for id, (_, _, games) in shares(course).items()} == {
        "7002": 6, "7003": 6, "7004": 4, "7005": 6,
    }  # fmt: skip
    assert course.admin.post(f"{FINAL}/knockout", games=2)["teams"] == 3
    assert len(course.play("final", again=True)["rows"]) == 3


def test_against_house_bots_neither_an_erasure_nor_a_later_appeal_moves_anyone_else(course):
    course.admin.post("/contest/stages", name="final", against=["cautious"])
    course.play("final", games=6, again=True, marks=["starter"])
    before = shares(course)
    erase(course, "7001")
    appeal(course, "7004", "Wrong file")
    assert all(shares(course)[id] == before[id] for id in ("7002", "7003", "7005"))
    replays = course.admin.get(f"{FINAL}/replays", cursor=12)["items"]
    assert all("cautious" in [player["bot"] for player in replay["players"]] for replay in replays)
    assert len(replays) == 4 * 6


def test_a_partner_keeps_the_code_and_the_grade_until_they_are_erased_too(course):
    course.admin.post("/contest/people/key", id="7002", reason="Had measles")
    before, receipt = shares(course), course.users["7003"].get("/contest/hand-ins")["items"][0]
    assert erase(course, "7002")["own_teams"] == []
    stored = all_that_is_stored(course)
    assert [trace for trace in ("yarrowby", '"7002"', "measles") if trace in stored] == []
    assert shares(course)["7003"] == before["7003"]
    course.users["7003"].send("GET", f"/contest/hand-ins/{receipt['id']}/files").close()
    assert len(erase(course, "7003")["own_teams"]) == 1


def test_an_excluded_leaver_is_erased_with_the_reason(course):
    appeal(course, "7001", "Admitted copying", "exclude")
    rows = b"id,name\n7002,Sample Yarrowby\n7003,Sample Pupil\n7004,Sample Pupil\n7005,Sample Pupil\n"
    course.admin.send("POST", "/contest/roster?remove_leavers=true", data=rows)
    erase(course, "7001")
    assert "copying" not in all_that_is_stored(course)
    erase(course, "7001", 404)


def test_a_change_that_was_worked_out_before_an_erasure_is_refused(course):
    seen = stages.find(course.arena, "final")
    erase(course, "7001")
    with pytest.raises(Conflict, match="erased"):
        stages.require_same_results(seen, stages.find(course.arena, "final"))


def test_erasing_everyone_leaves_no_files_and_sign_up_closed(course):
    for id in CLASS:
        erase(course, id)
    assert course.arena.store.files.used_bytes() == 0
    assert not course.admin.get("/contest/sign-up")["open"]


def test_an_archive_gets_each_replay_once_and_the_members_of_every_table(course):
    appeal(course, "7004", "Wrong file")
    old_team = course.team("7003").name
    course.regroup(**CLASS | {"7003": ""})
    ids, page = [], {"next": "cursor=0"}
    while page["next"]:
        page = course.admin.get(f"{FINAL}/replays", limit=5, cursor=page["next"].rpartition("cursor=")[2])
        ids += [replay["id"] for replay in page["items"]]
    assert len(ids) == len(set(ids)) == 12 + 6
    index = course.admin.get("/contest/archive")
    assert [sorted(table["members"][old_team]) for table in index["tables"]] == [["7002", "7003"]] * 2
    [members] = [team["members"] for team in index["teams"] if team["team"] == old_team]
    assert {each["id"]: bool(each["left_at"]) for each in members} == {"7002": False, "7003": True}
