"""Results say what happened: ranks by share, versions kept apart, and unplayed games told as that."""

import re

import pytest

from arena.service import leaderboard, standings, tournaments
from tests.arena.api.client import variables, with_settings
from tests.crowd import SHORT_GAMES
from tests.waiting import wait_until

pytestmark = pytest.mark.usefixtures("pair")


def rows_of(user, tournament):
    return {row["bot"]: row for row in user.get(f"/tournaments/{tournament['id']}/standings")["items"]}


def winners_of(user, tournament):
    return standings.lead_of(user.arena, tournaments.find(user.arena, tournament["id"])).first


def test_a_bot_that_changes_in_mid_tournament_has_its_versions_kept_apart(ann, crowd, worker):
    ann.patch("/bots/rocky", max_games=1)
    crowd.hold("rocky")
    tournament = ann.start(rounds=2, rules=SHORT_GAMES, timeout_ms=30_000)
    wait_until(lambda: crowd["rocky"].held)
    ann.post("/bots/rocky/versions", 201)
    crowd.let_go("rocky")
    ann.finish(tournament)

    row = rows_of(ann, tournament)["rocky"]
    assert (row["version"], row["versions"], row["games"]) == (2, [1, 2], 4)
    rocky = ann.arena.store.bots.directory().named("rocky")
    for version, games in ((1, 1), (2, 3)):
        listed = ann.get("/bots/rocky/games", version=version)["items"]
        assert [{"bot": "rocky", "version": version} in game["players"] for game in listed] == [True] * games
        assert leaderboard.profile_of(ann.arena, rocky, version).by_opponent["bandit"].games == games
    assert len(ann.get("/bots/rocky/games")["items"]) == 4
    assert "no version 3" in ann.get("/bots/rocky/games", 404, version=3)["detail"]


def test_a_withdrawn_bots_games_are_unplayed_and_count_in_no_mean_score(ann, crowd, redis_url, commands):
    for name in ("gone", "lost"):
        ann.register(name, crowd.url(name))
    tournament = ann.start(rounds=1)
    for name in ("gone", "lost"):
        ann.delete(f"/bots/{name}")
    commands.run("arena-worker", **variables(redis_url))
    ann.finish(tournament)

    games = ann.get("/bots/rocky/games")["items"]
    played = [game for game in games if not game["unplayed"]]
    assert (len(games), [game["unrated_reason"] for game in played]) == (6, [None, None])
    assert {game["unrated_reason"] for game in games if game["unplayed"]} == {"A bot had been withdrawn."}
    scores = [
        game["result"]["scores"][game["players"].index({"bot": "rocky", "version": 1})] for game in played
    ]
    rows = rows_of(ann, tournament)
    assert rows["rocky"]["mean_score"] == sum(scores) / 2 > 0
    assert [rows["gone"][name] for name in ("wins", "draws", "losses", "points")] == [0, 0, 6, 0]
    assert winners_of(ann, tournament) == sorted(bot for bot, row in rows.items() if row["rank"] == 1)


def test_a_gauntlet_has_no_winner(ann, worker):
    assert winners_of(ann, ann.play(format="gauntlet", rounds=1, rules=SHORT_GAMES)) == []


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"rules": {"bonus_turn": False}}, "rules"),
        ({"seed": 1}, "seed"),
        ({"duplicate": True}, "each deal"),
        ({"timeout_ms": 999}, "1000 ms"),
        ({"reserve_ms": 0}, "5000 ms"),
        ({"grace_s": 1}, "60 s"),
    ],
)
def test_an_unrated_tournament_says_why(ann, options, reason):
    assert reason in ann.start(**options)["unrated_reason"]


@with_settings(rated="admin")
def test_where_only_the_admin_rates_others_are_told_so(ann, admin):
    assert "Only the admin's" in ann.start()["unrated_reason"]
    assert admin.start()["unrated_reason"] is None


def test_tournaments_are_found_by_a_bot_and_by_part_of_a_name(ann, bob, crowd):
    ann.register("Zoë", crowd.url("zoe"))
    cup = ann.start(name="Winter Cup", bots=["rocky", "bandit"])
    ann.start(name="Spring", bots=["rocky", "Zoë"])
    bob.start(name="Summer", bots=["bandit", "Zoë"])
    ann.post(f"/tournaments/{cup['id']}/cancel")
    assert ann.names("/tournaments", bot="rocky") == ["Spring", "Winter Cup"]
    assert ann.names("/tournaments", bot="rocky", status="cancelled") == ["Winter Cup"]
    assert [ann.names("/tournaments", q=q) for q in ("CUP", "zoË", "bob", "none")] == [
        ["Winter Cup"],
        ["Summer", "Spring"],
        ["Summer"],
        [],
    ]
    pages = ann.pages("/tournaments", bot="bandit", limit=1)
    assert [[found["name"] for found in page] for page in pages] == [["Summer"], ["Winter Cup"]]


def test_a_first_version_can_have_a_label(ann, crowd):
    ann.register("labelled", crowd.url("labelled"), label="First try")
    assert [version["label"] for version in ann.get("/bots/labelled/versions")["items"]] == ["First try"]


def test_a_request_for_a_version_that_is_sent_again_makes_no_second_one(ann):
    def send(key, label, expect=201):
        return ann.send(
            "POST", "/bots/rocky/versions", expect, json={"label": label}, headers={"Idempotency-Key": key}
        )

    assert [send(key, "New").json["version"] for key in ("a", "a", "b", "a")] == [2, 2, 3, 2]
    send("a", "Another", 422)
    assert ann.get("/bots/rocky")["version"] == 3


def test_private_replies_are_never_stored_and_public_ones_are_checked_again(ann, visitor):
    private = [
        ann.send("GET", "/me"),
        ann.send("GET", "/bots"),
        visitor.send("POST", "/accounts", json={"name": "c"}),
    ]
    assert [reply.headers["Cache-Control"] for reply in private] == ["no-store"] * 3
    assert visitor.send("GET", "/bots").headers["Cache-Control"] == "no-cache"


def test_a_refusal_names_its_field_and_its_limit_in_words_that_a_page_can_show(ann, bob, visitor, crowd):
    url = crowd.url("rocky")
    for refusal, field, words in (
        (ann.post("/bots", 409, name="rocky", url=url), "name", "already have"),
        (bob.post("/bots", 409, name="rocky", url=url), "name", "another account's"),
        (visitor.post("/accounts", 409, name="ann"), "name", "already an account"),
        (ann.post("/bots", 422, name="a\N{GRINNING FACE}", url=url), "name", "not '\N{GRINNING FACE}'"),
        (ann.post("/bots", 422, name="a\u202eb", url=url), "name", "invisible character U+202E"),
        (ann.post("/tournaments", 422, rounds=10**7), "rounds", "the most is 1,000,000"),
        (ann.post("/tournaments", 422, bots=["rocky", "nobody"]), "bots", "named nobody."),
    ):
        [message] = refusal["errors"][field]
        assert words in message
        assert not re.search(r"GET|POST|PATCH|/api|`|\\", message)
