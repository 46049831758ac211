"""What a contest stores, and that nothing done later changes it."""

import io
import time

import pytest
import redis

from arena.contest.core.hand_ins import HandInCheck
from arena.contest.service import checks, scoring
from arena.contest.service.context import store_of
from arena.core import check_attempts
from arena.core.errors import NotFound
from arena.core.model import rfc3339
from arena.store import arrivals, keys
from arena.store.backup import back_up, restore
from sdk.cli.times import MOMENT
from tests.arena.contest.in_process import InProcessClass
from tests.uploads import FIRST, zip_of

PAIRS = {"a": "x", "b": "x", "c": "y", "d": "y", "e": ""}
NEW_PAIRS = {"a": "x", "c": "x", "b": "y", "d": "y", "e": ""}
WEEK1 = "/contest/stages/week1"


@pytest.fixture
def settings():
    return {"upload_mb": 1}


@pytest.fixture
def course(admin, short_games, instant_arrivals):
    """Three teams have handed in, and `week1` has just closed. `final` is open."""
    course = InProcessClass(admin, **PAIRS)
    course.stage("week1")
    course.stage("final", in_s=7200)
    for id in "ace":
        course.hand_in(id)
    course.close("week1")
    return course


def teams_in(grades):
    return {id: row["team"] for id, row in grades.items()}


def appeal(course, id, expect=None, **fields):
    return course.admin.post(
        f"{WEEK1}/appeals", expect, team=id, reason="Why.", **{"action": "replace"} | fields
    )


def test_a_grade_stays_with_those_who_were_in_the_team_through_regrouping_appeals_and_playing_again(course):
    def seen_by_b():
        return [course.users["b"].get(path) for path in (f"{WEEK1}/table", f"{WEEK1}/games")]

    course.play("week1")
    course.admin.post(f"{WEEK1}/publish", to="own")
    grades, seen, entry = (
        course.grades("week1"),
        seen_by_b(),
        course.users["b"].get("/contest/status")["stages"][0],
    )
    course.regroup(**NEW_PAIRS)
    assert (course.grades("week1"), seen_by_b()) == (grades, seen)
    assert course.users["b"].get("/contest/status")["stages"][0] == entry

    appeal(course, "b")
    assert course.log()[-1]["team"] == grades["b"]["team"] != course.team("b").name
    course.finish_games()
    assert teams_in(course.grades("week1")) == teams_in(grades)
    course.play("week1", again=True)
    assert teams_in(course.grades("week1")) == teams_in(grades)


def test_the_members_are_those_at_the_deadline_though_the_class_is_regrouped_before_the_play(course):
    before = {id: course.team(id).name for id in PAIRS}
    course.regroup(**NEW_PAIRS | {"e": "y", "newcomer": "x"})
    assert len(course.play("week1")["rows"]) == 3
    grades = course.grades("week1")
    newcomer = grades.pop("newcomer")
    assert teams_in(grades) == before and None not in [row["grade"] for row in grades.values()]
    assert newcomer["grade"] is None and "no team at the deadline" in newcomer["reason"]
    listed = course.admin.get("/contest/teams", stage="week1", members="stage")["items"]
    assert {member["id"]: team["team"] for team in listed for member in team["members"]} == before
    assert {stage["stage"] for team in listed for stage in team["stages"]} == {"week1"}


def test_someone_who_joins_during_their_teams_extension_is_one_of_its_members(course):
    course.admin.post(f"{WEEK1}/extensions", team="e", until=rfc3339(time.time() + 60))
    course.regroup(**PAIRS | {"e": "z", "newcomer": "z"})
    course.play("week1", force=True)
    grades = course.grades("week1")
    assert grades["newcomer"]["share"] == grades["e"]["share"] is not None


def test_staff_correct_a_persons_team_for_one_stage_and_no_one_elses_grade_moves(course):
    rows, before = course.play("week1")["rows"], course.grades("week1")
    course.admin.post(f"{WEEK1}/members", id="b", team="c", reason="The list was wrong.")
    assert course.grades("week1") == before | {"b": before["c"] | {"id": "b", "name": before["b"]["name"]}}
    assert course.admin.get(f"{WEEK1}/table")["rows"] == rows
    line = course.log()[-1]
    assert (line["person"]["id"], line["team"], line["reason"]) == (
        "b",
        before["c"]["team"],
        "The list was wrong.",
    )
    course.play("week1", again=True)
    assert course.grades("week1")["b"]["team"] == before["c"]["team"] != course.team("b").name
    course.users["b"].post(f"{WEEK1}/members", 403, id="b", team="a", reason="Please.")


def test_only_the_roster_says_who_a_person_is(course):
    course.regroup(**PAIRS | {"0070009": "x"})
    course.play("final", force=True)
    course.admin.post("/contest/people/key", id="0070009", reason="Lost.")
    assert course.log()[-1]["person"] == {"id": "0070009", "name": "Pupil 0070009"}
    course.arena.store.database.redis.hdel(keys.PEOPLE, "0070009")
    stored = course.arena.store.database.redis
    texts = [stored.lrange(keys.STAFF_LOG, 0, -1), stored.hgetall(keys.MEMBERS)]
    assert "0070009" not in repr([*texts, *map(stored.hgetall, stored.keys(keys.result("*")))])


def test_a_team_reads_only_its_own_notes_and_staff_read_both(course):
    course.play("week1")
    course.admin.post(f"{WEEK1}/publish", to="own")
    team = course.team("a")
    for game in course.users["a"].get(f"{WEEK1}/games")["items"]:
        path, seat = (
            f"{WEEK1}/games/{game['id']}/replay",
            [each["bot"] for each in game["players"]].index(team.alias),
        )
        own, whole = course.users["a"].get(path), course.admin.get(path, team=team.name)
        assert {move.get("note") for move in own["actions"]} == {None, f"Seat {seat}."}
        assert {move.get("note") for move in whole["actions"]} == {"Seat 0.", "Seat 1."}


def test_the_stores_ordinary_reads_give_no_private_tournament_or_game(course):
    course.play("week1")
    [game, *_], store = course.users["a"].admin().get(f"{WEEK1}/games", team="a")["items"], course.arena.store
    assert store.games.get([game["id"]]) == {} != store.games.get_any([game["id"]])
    assert store.bots.directory().bots == {}
    with pytest.raises(NotFound):
        store.tournaments.get(game["tournament"])


@pytest.mark.parametrize("start", ["play", "appeals", "knockout"])
def test_a_start_that_is_cut_short_leaves_nothing_behind(course, monkeypatch, start):
    def cut_short(pipe, *arguments, **options):
        if pipe.explicit_transaction and any(keys.QUEUE in command for command, _ in pipe.command_stack):
            writes.append({command[1] for command, _ in pipe.command_stack})
            raise redis.ConnectionError
        return execute(pipe, *arguments, **options)

    if start != "play":
        course.play("week1")
    body = {"team": "a", "action": "replace", "reason": "Why."} if start == "appeals" else {}
    before, writes, execute = (
        (course.admin.get("/contest")["stages"], course.log()),
        [],
        redis.client.Pipeline.execute,
    )
    monkeypatch.setattr(redis.client.Pipeline, "execute", cut_short)
    course.admin.post(f"{WEEK1}/{start}", 503, **body)
    [written] = writes
    assert written >= {keys.QUEUE, keys.STAFF_LOG, keys.KNOCKOUTS if start == "knockout" else keys.STAGES}
    assert (course.admin.get("/contest")["stages"], course.log()) == before and not course.games_queued()


def test_cancelling_leaves_the_stage_and_its_table_as_they_were(course):
    course.admin.post(f"{WEEK1}/play")
    assert not course.admin.post(f"{WEEK1}/cancel")["played"] and not course.games_queued()
    course.play("week1")
    course.admin.post(f"{WEEK1}/publish")
    table, grades = course.users["a"].get(f"{WEEK1}/table"), course.grades("week1")
    for start in (lambda: appeal(course, "a"), lambda: course.admin.post(f"{WEEK1}/play", again=True)):
        start()
        assert course.games_queued()
        course.admin.post(f"{WEEK1}/cancel")
        assert (course.users["a"].get(f"{WEEK1}/table"), course.grades("week1")) == (table, grades)
        assert not course.games_queued()
    course.admin.post(f"{WEEK1}/cancel", 409)


def test_playing_again_takes_the_place_of_a_play_that_goes_on(course):
    course.admin.post(f"{WEEK1}/play", games=100)
    course.admin.post(f"{WEEK1}/play", games=2, again=True)
    assert (course.games_queued(), course.admin.get(f"{WEEK1}/table")["tables"]) == (3, 1)


def test_a_result_is_stored_when_final_and_needs_its_games_no_more(course):
    course.admin.post(f"{WEEK1}/play", games=2)
    course.finish_games()
    scoring.score_stage(course.arena, "week1")
    stored = course.arena.store.database.redis
    stored.delete(*stored.keys(keys.games("*")))
    assert [row["games"] for row in course.admin.get(f"{WEEK1}/table")["rows"]] == [2] * 3
    assert not course.admin.get("/contest")["stages"][0]["playing"]


def test_after_a_restore_a_table_is_that_of_the_games_that_were_played_since(course):
    course.admin.post(f"{WEEK1}/play", games=2)
    back_up(course.arena.store.database, backup := io.BytesIO())
    course.finish_games()
    assert sum(row["forfeits"] for row in course.admin.get(f"{WEEK1}/table")["rows"]) == 0
    restore(course.arena.store.database, io.BytesIO(backup.getvalue()), may_replace=True)
    course.finish_games(forfeiting_seat=0)
    assert sum(row["forfeits"] for row in course.admin.get(f"{WEEK1}/table")["rows"]) == 3


def test_an_appeals_default_is_the_hand_in_made_for_it_which_counts_in_no_other_stage(course):
    course.play("week1")
    made = course.hand_in("a", course.admin, team="a", appeal_in="week1")
    later = course.hand_in("a")
    appeal(course, "a")
    stages = course.users["a"].get("/contest/status")["stages"]
    assert [stage["entry"]["id"] for stage in stages] == [made["id"], later["id"]]
    course.finish_games()
    course.send("a", course.admin, team="a", appeal_in="week1")
    assert "passed its check" in appeal(course, "a", 409)["detail"]


def test_a_hand_in_in_error_holds_up_play_until_the_arena_gives_up_and_may_pass_after_a_later_one(course):
    def fail_to_check(times):
        for _ in range(times):
            checks.begin(course.arena, course.team("a").account, id)
        plan = course.admin.post("/contest/stages/final/play", dry_run=True)
        return plan["checks_under_way"], plan["checks_in_error"]

    id = course.send("a")["id"]
    assert fail_to_check(1) == (1, 0)
    assert fail_to_check(check_attempts.MAX_ATTEMPTS) == (1, 1)
    assert fail_to_check(check_attempts.MAX_LATE_ATTEMPTS + 1) == (0, 0)

    id = course.send("a")["id"]
    fail_to_check(check_attempts.MAX_ATTEMPTS + 1)
    course.hand_in("a")
    stored = checks.begin(course.arena, course.team("a").account, id)
    checks.settle(course.arena, stored, HandInCheck(limits=stored.limits), built=None)
    assert course.users["a"].get(f"/contest/hand-ins/{id}")["status"] == "passed"


def test_an_arrival_in_time_holds_up_play_until_it_ends_or_its_process_has_gone(course, monkeypatch):
    store, in_time = course.arena.store.arrivals, arrivals.ArrivedRequest(time.time() - 60, "in time")
    store.note([in_time, arrivals.ArrivedRequest(time.time() + 1, "late")])
    assert "still being checked: 1" in course.admin.post(f"{WEEK1}/play", 409)["detail"]
    monkeypatch.setattr(arrivals, "ARRIVAL_LEASE_S", -1)
    store.note([in_time])
    course.admin.post(f"{WEEK1}/play")


def test_an_entry_is_checked_again_once_for_each_other_set_of_limits_and_a_failure_only_warns(course):
    def settle_rechecks(**outcome):
        made = 0
        while due := checks.next_recheck(course.arena, course.team("a").account):
            checks.record_recheck(course.arena, due[0], HandInCheck(limits=due[1], **outcome))
            made += 1
        return made

    assert settle_rechecks() == 0
    course.stage("final", reserve_ms=20)
    course.stage("resit", in_s=9000, reserve_ms=20)
    checks.enqueue_rechecks(course.arena)
    assert len(store_of(course.arena).hand_ins.teams_to_recheck(10)) == 3
    assert "being checked again" in course.users["a"].get("/contest/status")["stages"][1]["note"]
    assert settle_rechecks(failure="Too slow.") == 1
    final = course.users["a"].get("/contest/status")["stages"][1]
    assert final["entry"]["status"] == "passed" and "Too slow." in final["note"]
    checks.enqueue_rechecks(course.arena)
    assert len(store_of(course.arena).hand_ins.teams_to_recheck(10)) == 2


def test_practice_takes_neither_the_room_nor_the_turn_of_a_hand_in(course):
    def big(number):
        return b"".join((b"%d %d" % (number, part)).ljust(100_000) for part in range(40))

    def upload(source, expect):
        course.users["a"].send("POST", "/bots/rocky/uploads", expect, data=zip_of({"bot.py": source}))

    for number, expect in enumerate((202, 202, 409)):
        upload(big(number), expect)
    for expect in (*[202] * 6, 429):
        upload(FIRST, expect)
    course.arena.store.workers.leave("test")
    for expect in (*[202] * 8, 429):
        course.send("a", source=big(2), expect=expect)


def test_a_hand_in_that_is_sent_twice_with_one_key_is_stored_once(course):
    options = {"data": zip_of({"bot.py": FIRST}), "headers": {"Idempotency-Key": "a"}}
    assert [course.users["a"].send("POST", "/contest/hand-ins", **options).json["number"] for _ in "12"] == [
        2,
        2,
    ]


def test_a_hand_in_is_late_unless_it_is_plainly_for_the_next_stage(course):
    assert course.send("a")["late_for"] == "week1"
    course.play("week1")
    assert course.send("a")["late_for"] == "week1"
    course.stage("week1", in_s=-2 * 24 * 3600)
    assert course.send("a")["late_for"] is None
    course.admin.delete("/contest/stages/final")
    assert course.send("a")["late_for"] == "week1"


def test_an_open_extension_is_named_and_one_that_is_taken_away_is_logged_and_never_comes_back(course):
    deadline = course.admin.get("/contest")["stages"][0]["deadline"]
    until = course.admin.post(f"{WEEK1}/extensions", team="e", until=rfc3339(time.time() + 60))["stages"][0][
        "deadline"
    ]
    plan = course.admin.post(f"{WEEK1}/play", force=True)
    assert plan["obstacles"] == [
        f"An extension is open until {until}, for {course.team('e').alias} (Pupil e)."
    ]
    assert "Pupil" not in str(course.log())
    assert [
        user.get("/contest")["stages"][0]["last_deadline"] for user in (course.admin, course.users["a"])
    ] == [until, None]
    course.admin.post(f"{WEEK1}/extensions", team="e", until=deadline)
    assert course.log()[-1]["action"] == "took away the extension of week1"
    course.stage("week1", in_s=-3600)
    assert not course.users["e"].get("/contest/status")["stages"][0]["extended"]


@pytest.mark.parametrize(
    ("typed", "closes"),
    [("2030-05-01T23:59+02:00", "21:59:59.999Z"), ("2030-05-01T23:59:00+02:00", "21:59:00.000Z")],
)
def test_a_deadline_without_seconds_takes_in_its_whole_minute(admin, typed, closes):
    for sent in (
        typed,
        MOMENT.convert(typed, None, None),
        MOMENT.convert(typed.replace("T", " "), None, None),
    ):
        assert (
            admin.post("/contest/stages", name="final", deadline=sent)["deadline"] == f"2030-05-01T{closes}"
        )


@pytest.mark.parametrize("alias", ["champion", "Cautious", "starter"])
def test_an_alias_is_no_house_bots_name(course, alias):
    assert "house bot" in course.users["a"].post("/contest/alias", 409, alias=alias)["detail"]
