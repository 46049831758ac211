"""A roster, its keys and its staff, through the API."""

import logging
from concurrent.futures import ThreadPoolExecutor

import pytest

from arena.contest.service import people
from arena.core.errors import NotFound
from arena.service import accounts, connections, staff_log
from arena.store.connections import ConnectionStore
from tests.arena.people.rosters import BY_HAND, CANVAS, MOODLE, groups
from tests.redis_contents import contents


def send(admin, file, expect=None, **query):
    return admin.send("POST", "/contest/roster", expect, data=file.encode(), query_string=query).json


def imported(admin, file, **query):
    return {person["id"]: person for person in send(admin, file, **query)["people"]}


def regrouped(admin, remove_leavers="false", **by_id):
    return imported(admin, groups(**by_id), team_column="group", remove_leavers=remove_leavers)


def team_of(admin, person):
    return admin.with_key(person["key"]).get("/me")["name"]


def changes(people):
    return {id: person["change"] for id, person in people.items()}


@pytest.fixture
def lab(admin):
    """0071 and 0072 are a pair, and 0073 works alone."""
    return imported(admin, BY_HAND, team_column="Group")


@pytest.fixture
def assistant(admin):
    return admin.with_key(admin.post("/contest/staff", 201, name="assistant")["key"])


def test_partners_have_their_own_keys_to_one_account(admin, lab, bot):
    one, two, three = (admin.with_key(person["key"]) for person in lab.values())
    assert one.key != two.key
    one.register("rocky", bot.url)
    two.patch("/bots/rocky", description="Ours.")
    three.patch("/bots/rocky", 403, description="Mine.")
    assert two.get("/me")["name"] == two.get("/me")["alias"] == lab["0071"]["team"]


def test_a_dry_run_shows_the_changes_and_makes_none(admin, lab):
    file, before = (
        BY_HAND.replace("Twö;pair 1", "Twö;") + "0074;Pupil Four;",
        contents(admin.arena.store.database.redis),
    )
    preview = imported(admin, file, team_column="Group", dry_run="true")
    assert contents(admin.arena.store.database.redis) == before
    assert [(one["team"], one["key"]) for one in (preview["0072"], preview["0074"])] == [(None, None)] * 2
    assert changes(preview) == changes(imported(admin, file, team_column="Group"))
    assert changes(preview) == {"0071": "unchanged", "0072": "moved", "0073": "unchanged", "0074": "added"}


def test_a_refused_file_changes_nothing(admin, lab):
    before = contents(admin.arena.store.database.redis)
    assert "Rows 2 and 3" in send(admin, "id,name\n9,A\n9,B\n", 422, remove_leavers="true")["detail"]
    assert "5 MB" in send(admin, "x" * 5_000_001, 413)["detail"]
    assert contents(admin.arena.store.database.redis) == before


def test_other_exports_of_one_class_change_no_key_and_no_team(admin, lab):
    as_an_assistant_gets_it = CANVAS.replace("SIS User ID", "Notes")
    without_zeros = BY_HAND.replace("\n00", "\n")
    for file in (without_zeros, CANVAS, as_an_assistant_gets_it, CANVAS.replace(",007", ",7"), BY_HAND):
        assert changes(imported(admin, file)) == dict.fromkeys(lab, "unchanged")
    assert [team_of(admin, person) for person in lab.values()] == [one["team"] for one in lab.values()]
    assert people.find_team(admin.arena, "PUPIL3").name == lab["0073"]["team"]


def test_a_newcomer_with_no_id_number_does_not_make_everyone_new(admin):
    imported(admin, MOODLE.replace("Twö,,", "Twö,0072,"))
    again = imported(admin, MOODLE + "Pupil,Four,,four@example.edu,-,-\n")
    assert changes(again) == dict.fromkeys(["0071", "0072", "0073"], "unchanged") | {
        "four@example.edu": "added"
    }


def test_a_newcomer_with_a_missing_persons_name_is_warned_of(admin, lab):
    [warning] = send(admin, MOODLE, dry_run="true")["warnings"]
    assert "two@example.edu has the name of 0072" in warning


def test_a_reused_running_number_does_not_hand_a_leavers_key_to_a_newcomer(admin):
    imported(admin, "id,student number,name\n1,0071,Pupil One\n")
    assert changes(imported(admin, "id,student number,name\n1,0074,Pupil Four\n")) == {
        "0074": "added",
        "0071": "missing",
    }


@pytest.mark.parametrize(
    ("steps", "teams"),
    [
        pytest.param(["a:x b:x", "a:y b:y"], "a a", id="renamed"),
        pytest.param(["a:x b:x c:y d:y", "a:y b:y c:x d:x"], "a a c c", id="renumbered"),
        pytest.param(["a:x b:x", "a: b:x"], "new a", id="one leaves a pair"),
        pytest.param(["a:x b:x c:x", "a: b:y c:y"], "new a a", id="most members"),
        pytest.param(["a: b:x c:x", "a:x b:x c:x"], "b b b", id="one joins a pair"),
        pytest.param(["a: b:x c:x", "a:x b:x c:x", "a: b:x c:x"], "a b b", id="and goes back"),
        pytest.param(["a: b:", "a:x b:x", "b: a:"], "a b", id="two join up and part"),
        pytest.param(["a:x b:", "a: b:x"], "a b", id="a name passes to a stranger"),
    ],
)
def test_who_keeps_a_team_when_groups_change(admin, steps, teams):
    """`teams` says whose first team each person ends up in, with their first key."""
    first, *_ = [regrouped(admin, **dict(one.split(":") for one in step.split())) for step in steps]
    owners = {person["team"]: id for id, person in reversed(first.items())}
    assert [owners.get(team_of(admin, first[id]), "new") for id in sorted(first)] == teams.split()


def test_a_leaver_keeps_their_key_until_that_is_confirmed_and_may_come_back(admin):
    first = regrouped(admin, a="", b="")
    assert regrouped(admin, a="")["b"]["change"] == "missing"
    assert team_of(admin, first["b"])
    assert regrouped(admin, "true", a="")["b"]["change"] == "removed"
    admin.with_key(first["b"]["key"]).get("/me", 401)
    admin.post("/contest/people/key", 404, id="b", reason="Lost.")
    assert admin.names("/contest/aliases") == [first["a"]["team"]]
    assert len(people.all_teams(admin.arena)) == 2

    back = regrouped(admin, a="", b="")["b"]
    assert (back["change"], team_of(admin, back)) == ("returned", first["b"]["team"])
    admin.with_key(first["b"]["key"]).get("/me", 401)


@pytest.mark.parametrize(
    ("group", "remove_leavers", "keeps_the_team"),
    [("x", "false", True), ("y", "false", False), ("y", "true", True)],
)
def test_someone_missing_from_the_file_is_not_taken_into_their_partners_new_group(
    admin, group, remove_leavers, keeps_the_team
):
    first = regrouped(admin, a="x", b="x", c="")
    now = regrouped(admin, remove_leavers, a=group, c="")
    assert now["b"]["team"] == first["b"]["team"]
    assert (now["a"]["team"] == first["b"]["team"]) == keeps_the_team


def test_imports_at_the_same_time_give_each_person_one_key(admin):
    with ThreadPoolExecutor(4) as pool:
        replies = list(pool.map(lambda _: imported(admin.admin(), CANVAS), range(4)))
    keyed = [person for reply in replies for person in reply.values() if person["key"]]
    assert (
        len({team_of(admin, person) for person in keyed}) == len(keyed) == len(admin.names("/accounts")) == 3
    )


def test_teams_have_names_of_their_own_in_an_order_of_their_own(admin):
    everyone = imported(admin, groups(**{f"p{number:04}": "" for number in range(1000)}))
    numbers = {team.name: account for account, team in people.teams(admin.arena).items()}
    in_roster_order = [numbers[person["team"]] for person in everyone.values()]
    assert len(numbers) == 1000
    assert sorted(in_roster_order) not in (in_roster_order, in_roster_order[::-1])


def test_a_new_key_ends_only_its_holders_old_one(admin, assistant, lab):
    one, two = admin.with_key(lab["0071"]["key"]), admin.with_key(lab["0072"]["key"])
    own = admin.with_key(one.post("/me/key")["key"])
    one.get("/me", 401)
    assert own.get("/me") == two.get("/me")
    reset = assistant.post("/contest/people/key", id="0071", reason="Lost.")
    own.get("/me", 401)
    assert team_of(admin, reset) == two.get("/me")["name"]
    admin.post(f"/accounts/{reset['team']}/key", 409)
    admin.patch(f"/accounts/{reset['team']}", disabled=True)
    two.get("/me", 403)


def test_an_alias_is_unique_and_cannot_capture_anothers_id(admin, assistant, lab):
    one, three = admin.with_key(lab["0071"]["key"]), admin.with_key(lab["0073"]["key"])
    assert one.post("/contest/alias", alias=" Bin  There ")["alias"] == "Bin There"
    for taken in ("bin-there", lab["0071"]["team"], "Admin", "assistant"):
        three.post("/contest/alias", 409, alias=taken)
    for bad in ("", "=1+1", "<b>", "x" * 41):
        three.post("/contest/alias", 422, alias=bad)
    three.post("/contest/alias", 403, alias="Losers", team="Bin There")
    three.post("/contest/alias", alias="0071")
    for text in ("0071", "BIN THERE", lab["0071"]["team"]):
        assert people.find_team(admin.arena, text).alias == "Bin There"
    with pytest.raises(NotFound):
        people.find_team(admin.arena, "71")
    assistant.post("/contest/alias", 403, alias="Staff")
    assert assistant.post("/contest/alias", alias="Third", team="0073")["name"] == lab["0073"]["team"]


def test_a_roster_closes_sign_up_until_the_admin_opens_it(visitor, admin):
    visitor.sign_up("early")
    imported(admin, CANVAS)
    assert "closed" in visitor.post("/accounts", 403, name="late")["detail"]
    admin.post("/accounts", 201, name="guest")
    admin.post("/contest/sign-up", open=True)
    imported(admin, CANVAS)
    assert visitor.get("/contest/sign-up") == {"open": True}
    assert visitor.sign_up("late").get("/me")["alias"] is None


def test_who_may_use_each_route(admin, assistant, lab):
    student = admin.with_key(lab["0071"]["key"])
    for path in ("/contest/roster", "/contest/staff", "/contest/sign-up"):
        assistant.post(path, 403)
    assistant.delete("/contest/staff/assistant", 403)
    for path in ("/contest/people", "/contest/staff", "/contest/log"):
        assistant.get(path)
        student.get(path, 403)
    student.post("/contest/people/key", 403, id="0072", reason="Mine now.")
    assert [one.get("/me")["staff"] for one in (admin, assistant, student)] == [True, True, False]


def test_staff_work_through_a_freeze_and_lose_their_key_when_removed(admin, assistant, lab):
    admin.post("/freeze")
    assistant.post("/contest/people/key", id="0073", reason="Lost.")
    admin.with_key(lab["0071"]["key"]).post("/contest/alias", 403, alias="Late")
    admin.delete("/contest/staff/Assistant")
    assistant.get("/me", 401)
    assert admin.names("/contest/staff") == []
    again = admin.with_key(admin.post("/contest/staff", 201, name="assistant")["key"])
    assert again.names("/contest/staff") == ["assistant"]
    for name in ("assistant", lab["0071"]["team"]):
        admin.post("/contest/staff", 409, name=name)


def test_the_log_says_who_did_what_to_which_team_and_why(admin, lab, assistant):
    assistant.post("/contest/people/key", id="0073", reason="Left on a train.")
    team = people.find_team(admin.arena, "0073")
    for reader in (assistant, assistant, admin.with_key(lab["0071"]["key"]), admin):
        staff_log.record_reading(
            admin.arena, accounts.authenticate(admin.arena, reader.key), team.account, "faults"
        )
    entries = [entry for page in admin.pages("/contest/log", limit=2) for entry in page]
    assert [(one["by"], one["action"], one["team"], one["reason"]) for one in entries] == [
        ("admin", "imported a roster: 3 added", None, ""),
        ("admin", "added assistant to the staff", None, ""),
        ("assistant", "reset a member's key", team.name, "Left on a train."),
        ("assistant", "read faults", team.name, ""),
        ("admin", "read faults", team.name, ""),
    ]


def test_what_the_roster_says_is_in_no_public_reply_key_name_or_log(visitor, admin, bot, caplog):
    caplog.set_level(logging.DEBUG)
    [person] = imported(
        admin, "id,name,group\nsecret-id,Secret Name,Secret Group\n", team_column="group"
    ).values()
    key = admin.post("/contest/people/key", id="secret-id", reason="Lost.")["key"]
    student, redis = admin.with_key(key), admin.arena.store.database.redis
    student.register("rocky", bot.url)
    seen = [student.get(path) for path in ("/me", "/contest/aliases", "/bots", "/bots/rocky")]
    seen += [visitor.http.get(page).text for page in ("/bots", "/bots/rocky")]
    seen += [
        redis.lrange("arena:staff-log", 0, -1),
        redis.keys(),
        caplog.text,
        redis.hgetall("arena:accounts"),
    ]
    assert person["team"] in str(seen) and "reset a member" in str(seen)
    assert not [text for text in ("secret-id", "secret name", "secret group") if text in str(seen).lower()]
    assert key not in str(contents(redis))


@pytest.mark.parametrize("change", ["key", "move", "leave", "newcomer"])
def test_a_change_to_one_member_ends_only_their_own_connections(admin, change):
    arena, pair = admin.arena, regrouped(admin, a="1", b="1", c="2")
    admin.with_key(pair["a"]["key"]).post("/bots", 201, name="rocky", hosting="connected")
    admitted = {
        id: connections.admit(arena, "rocky", accounts.authenticate(arena, pair[id]["key"])) for id in "ab"
    }
    if change == "key":
        admin.with_key(pair["a"]["key"]).post("/me/key")
    elif change == "move":
        regrouped(admin, a="2", b="1", c="2")
    elif change == "leave":
        regrouped(admin, "true", b="1", c="2")
    else:
        regrouped(admin, a="1", b="1", c="2", d="1")

    stored = ConnectionStore(arena.store.database).members([its.account.member for its in admitted.values()])
    members = {id: stored[its.account.member] for id, its in admitted.items()}
    team = arena.store.accounts.get(admitted["a"].account.id)
    ended = [id for id, its in admitted.items() if connections.revocation(its, team, members[id], its.bot)]
    assert ended == ([] if change == "newcomer" else ["a"])
