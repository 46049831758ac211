"""Starting, listing and cancelling. No worker runs here, so no game is played."""

import pytest

from arena.core.model import ADMIN, AtUrl
from engine.rules import STANDARD
from tests.arena.api.client import with_settings

pytestmark = pytest.mark.usefixtures("pair")


@pytest.fixture
def five(pair, bob, crowd):
    """With the pair, there are five bots."""
    for name in ("b2", "b3", "b4"):
        bob.register(name, crowd.url(name))


def test_with_no_body_every_active_bot_plays_on_the_default_terms(ann, visitor):
    response = ann.send("POST", "/tournaments", 202)
    assert visitor.http.get(response.location).json == response.json
    assert response.json | {"id": 0, "created_at": 0} == {
        "id": 0, "name": "Round robin of 2 bots", "owner": "ann", "status": "queued", "rated": True,
        "games_total": 20, "games_played": 0, "games_void": 0,
        "games_unplayed": 0, "games_rated": 0, "bots": ["rocky", "bandit"], "skipped": [],
        "withdrawn": [], "table_size": 2, "format": "round_robin", "rounds": 10, "timeout_ms": 1000,
        "reserve_ms": 5000, "grace_s": 60, "seed": None, "duplicate": False, "one_per_owner": False,
        "rules": STANDARD.to_dict(), "ladder": False, "created_at": 0, "finished_at": None,
        "unrated_reason": None,
        "waiting": ["No worker is running. The arena's admin can start one with `arena-worker`."],
    }  # fmt: skip


def test_settings_at_the_ends_of_their_ranges_are_kept(ann):
    least = {"rounds": 1, "timeout_ms": 50, "reserve_ms": 0, "grace_s": 0, "seed": 0, "name": "<b>"}
    most = {"timeout_ms": 30_000, "reserve_ms": 60_000, "grace_s": 600, "seed": 2**64 - 1, "name": "x" * 80}
    for settings in (least, most):
        made = ann.get(f"/tournaments/{ann.start(**settings)['id']}")
        assert made | settings == made


def test_rules_that_are_left_out_stay_standard(ann):
    deck = ann.start(rules={"deck": {"shiny": {"count": 5}}})["rules"]["deck"]
    assert deck == STANDARD.to_dict()["deck"] | {"shiny": {"count": 5, "points": [3, 0, 0]}}


def test_a_bad_setting_is_refused_by_field_and_never_defaulted(ann):
    tiny_deck = {card: {"count": 0} for card in STANDARD.to_dict()["deck"]}
    for field, values in {
        "timeout_ms": ["abc", 0, -5, 49, 30_001, "1000", 999.5, True, None, [1000]],
        "reserve_ms": [-1, 60_001],
        "grace_s": [-1, 601],
        "rounds": [0, 2.9, 10**30],
        "table_size": [1, 5],
        "format": ["swiss", "", None],
        "name": ["x" * 81, 5],
        "seed": [1.5, True, "", "x" * 201, 2**64, {}],
        "duplicate": [1, "true"],
        "one_per_owner": [0],
        "rules": [None, [], {"bonus": False}, {"deck": {"shiny": {"count": -1}}}, {"deck": tiny_deck}],
        "bots": [[], ["rocky"], "rocky", ["rocky", 5], ["rocky", "nobody"], [f"b{n}" for n in range(513)]],
        "rated": [True],
        "timeout": [1000],
    }.items():
        for value in values:
            assert list(ann.post("/tournaments", 422, **{field: value})["errors"]) == [field], value
    assert ann.get("/tournaments")["items"] == []


def test_a_bot_named_twice_in_any_spelling_is_refused(ann):
    assert "named twice" in ann.post("/tournaments", 422, bots=["rocky", "bandit", "ROCKY"])["detail"]


def test_a_table_needs_enough_bots(ann):
    assert "Tables of 3 need" in ann.post("/tournaments", 422, table_size=3)["detail"]


@pytest.mark.usefixtures("five")
def test_a_round_seats_each_of_the_formats_tables_in_every_rotation(admin):
    tables = {"round_robin": (10, 10, 5), "gauntlet": (4, 6, 4), "sampled": (2, 1, 1)}
    for format, counts in tables.items():
        for size, count in zip((2, 3, 4), counts, strict=True):
            assert admin.start(format=format, table_size=size, rounds=7)["games_total"] == 7 * count * size


def test_too_many_games_are_refused_with_the_count_and_how_to_lower_it(ann):
    assert ann.start(rounds=500_000)["games_total"] == 1_000_000
    detail = ann.post("/tournaments", 422, rounds=500_001)["detail"]
    assert "1,000,002 games" in detail and "ARENA_MAX_GAMES" in detail and "fewer rounds" in detail


def test_only_standard_terms_with_enough_time_are_rated(admin):
    rated = [{"timeout_ms": 1001}, {"rules": {"bonus_turn": True}}, {"format": "sampled"}, {"seed": None}]
    unrated = [
        *({"timeout_ms": 999}, {"reserve_ms": 4999}, {"grace_s": 59}),
        *({"seed": 0}, {"duplicate": True}, {"rules": {"bonus_turn": False}}),
    ]
    assert [settings for settings in rated + unrated if admin.start(**settings)["rated"]] == rated


def test_a_chosen_seed_is_kept_from_others_and_a_random_one_from_all_until_the_end(ann, bob, admin):
    chosen, random = (f"/tournaments/{ann.start(seed=seed)['id']}" for seed in ("lucky", None))
    assert [user.get(chosen)["seed"] for user in (ann, admin, bob)] == ["lucky", "lucky", None]
    assert [user.get(random)["seed"] for user in (ann, admin, bob)] == [None, None, None]
    assert "lucky" not in bob.send("GET", "/tournaments").text


@pytest.mark.usefixtures("five")
def test_an_owners_only_bot_is_entered_by_its_owner_and_the_admin_alone(ann, bob, admin):
    ann.patch("/bots/rocky", entry="owner")
    assert bob.start()["skipped"] == [{"bot": "rocky", "reason": "only its owner may enter it"}]
    for format in ("round_robin", "gauntlet", "sampled"):
        refusal = bob.post("/tournaments", 422, bots=["ROCKY", "bandit"], format=format, one_per_owner=True)
        assert refusal["errors"] == {"bots": ["rocky can't be entered: only its owner may enter it."]}
    assert "rocky" in ann.start()["bots"] and "rocky" in admin.start()["bots"]


@pytest.mark.usefixtures("five")
def test_no_one_enters_a_bot_with_less_time_than_it_needs(ann, bob, admin):
    ann.patch("/bots/rocky", min_timeout_ms=2000)
    for user in (ann, bob, admin):
        assert user.start()["skipped"] == [
            {"bot": "rocky", "reason": "it needs a timeout_ms of at least 2000"}
        ]
        user.post("/tournaments", 422, bots=["rocky", "bandit"], timeout_ms=1999, reserve_ms=60_000)
        assert "rocky" in user.start(timeout_ms=2000)["bots"]


@pytest.mark.usefixtures("five")
def test_a_down_bot_is_skipped_but_may_be_named_and_a_retired_one_may_not(ann, bob):
    ann.put_down("rocky")
    bob.delete("/bots/b4")
    made = ann.start()
    assert (made["bots"], made["skipped"]) == (
        ["bandit", "b2", "b3"],
        [{"bot": "rocky", "reason": "it is down"}],
    )
    assert ann.start(bots=["bandit", "rocky"])["bots"] == ["bandit", "rocky"]
    assert "it is retired" in ann.post("/tournaments", 422, bots=["bandit", "b4"])["detail"]


@pytest.mark.usefixtures("five")
def test_one_per_owner_enters_each_accounts_newest_bot(admin, bob):
    bob.delete("/bots/b4")
    made = admin.start(one_per_owner=True)
    assert made["bots"] == ["rocky", "b3"]
    assert made["skipped"] == [
        {"bot": bot, "reason": "its owner has a newer bot"} for bot in ("bandit", "b2")
    ]
    assert admin.start(one_per_owner=True, bots=["b2", "bandit", "rocky"])["bots"] == ["b2", "rocky"]


@pytest.mark.usefixtures("five")
def test_one_per_owner_never_hands_a_gauntlet_to_another_bot(admin):
    settings = {"format": "gauntlet", "one_per_owner": True, "bots": ["bandit", "rocky", "b2"]}
    assert "bandit can't run the gauntlet" in admin.post("/tournaments", 422, **settings)["detail"]


@with_settings(tournaments_per_account=1)
def test_an_idempotency_key_gives_its_account_the_same_tournament_for_the_same_body(ann, bob):
    def post(user, expect=202, key="once", **body):
        return user.send("POST", "/tournaments", expect, json=body, headers={"Idempotency-Key": key}).json

    first = post(ann, rounds=3)
    assert post(bob, rounds=3)["id"] != first["id"]
    bob.delete("/bots/bandit")
    assert post(ann, rounds=3) == first
    assert "another body" in post(ann, 422, rounds=4)["detail"]
    assert "255 characters" in post(ann, 422, key="x" * 256)["detail"]
    assert len(ann.get("/tournaments")["items"]) == 2


def test_tournaments_are_listed_by_status_the_newest_first(ann, visitor):
    made = [ann.start(name=name) for name in "abc"]
    for _ in range(2):
        assert ann.post(f"/tournaments/{made[1]['id']}/cancel")["status"] == "cancelled"
    assert visitor.names("/tournaments") == ["c", "b", "a"]
    assert visitor.names("/tournaments", status="queued") == ["c", "a"]
    assert visitor.names("/tournaments", status="cancelled") == ["b"]
    assert visitor.names("/tournaments", status="running") == []


def test_a_new_tournament_does_not_shift_the_pages(ann):
    for name in "abc":
        ann.start(name=name)
    pages = ann.pages("/tournaments", limit=2)
    next(pages)
    ann.start(name="d")
    assert [[item["name"] for item in page] for page in pages] == [["a"]]


def test_512_bots_may_play_and_with_more_they_must_be_named(admin, crowd):
    for number in range(511):
        admin.arena.store.bots.create(ADMIN, f"b{number}", {"hosting": AtUrl(crowd.url("b"))}, quota=None)
    assert "512 is the most" in admin.post("/tournaments", 422, format="sampled")["detail"]
    admin.delete("/bots/rocky")
    assert admin.start(format="sampled", rounds=1)["games_total"] == 512
