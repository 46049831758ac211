"""What the API shows as a real worker plays."""

import pytest

from tests.arena.api.client import with_settings
from tests.crowd import SHORT_GAMES
from tests.waiting import wait_until

pytestmark = pytest.mark.usefixtures("worker", "pair")


def leaders(client):
    return {row["bot"]: (row["version"], row["games"]) for row in client.get("/leaderboard")["items"]}


def test_a_new_version_starts_a_new_rating_and_the_old_one_stays_in_the_history(ann):
    ann.play(rounds=3)
    ann.post("/bots/rocky/versions", label="Bolder")
    assert leaders(ann) == {"rocky": (1, 6), "bandit": (1, 6)}

    ann.play(rounds=1)
    ann.play(rounds=1, seed=1)
    assert leaders(ann) == {"rocky": (2, 2), "bandit": (1, 8)}
    new, old = ann.get("/bots/rocky/versions")["items"]
    assert [(rating["table_size"], rating["games"]) for rating in new["ratings"] + old["ratings"]] == [
        (2, 2),
        (2, 6),
    ]


def test_the_leaderboard_keeps_down_bots_and_drops_retired_ones_whose_games_stay(ann, crowd):
    ann.play(rounds=1)
    crowd["bandit"].is_dead = True
    ann.put_down("bandit")
    ann.delete("/bots/rocky")
    assert [(row["bot"], row["rank"], row["status"]) for row in ann.get("/leaderboard")["items"]] == [
        ("bandit", 1, "down")
    ]
    assert len(ann.get("/bots/rocky/games")["items"]) == 2


def test_a_game_counts_for_the_version_that_began_it_and_the_standings_have_one_row_a_bot(ann, crowd):
    ann.patch("/bots/rocky", max_games=1)
    crowd.hold("rocky")
    tournament = ann.start(rounds=2, timeout_ms=30_000)
    wait_until(lambda: crowd["rocky"].calls)
    ann.post("/bots/rocky/versions")
    crowd.let_go("rocky")
    ann.finish(tournament)
    history = ann.get("/bots/rocky/versions")["items"]
    assert [(version["version"], version["ratings"][0]["games"]) for version in history] == [(2, 3), (1, 1)]
    rows = ann.get(f"/tournaments/{tournament['id']}/standings")["items"]
    assert sorted((row["bot"], row["version"], row["games"]) for row in rows) == [
        ("bandit", 1, 4),
        ("rocky", 2, 4),
    ]


def test_standings_are_live_but_duplicate_replays_wait_until_a_cancel_has_been_played_out(ann, crowd):
    ann.patch("/bots/rocky", max_games=1)
    tournament = ann.start(rounds=1000, timeout_ms=30_000, duplicate=True)
    path = f"/tournaments/{tournament['id']}"
    wait_until(lambda: ann.get(path)["games_played"])
    crowd.hold("rocky")
    wait_until(lambda: crowd["rocky"].held)
    running = ann.get(path)
    assert running["status"] == "running"
    assert ann.get(f"{path}/standings")["items"][0]["games"] == running["games_played"]

    cancelled = ann.post(f"{path}/cancel")
    assert (cancelled["status"], cancelled["finished_at"], cancelled["seed"]) == ("cancelled", None, None)
    replays = [f"{path}/replays", f"/games/{ann.get(f'{path}/games')['items'][0]['id']}/replay"]
    for replay in replays:
        assert "wait until it has ended" in ann.get(replay, 409)["detail"]
    assert "wait until it has ended" in ann.post(replays[1].replace("replay", "analysis"), 409)["detail"]

    crowd.let_go("rocky")
    ended = ann.finish(tournament)
    assert (ended["status"], ended["games_played"]) == ("cancelled", running["games_played"] + 1)
    for replay in replays:
        ann.send("GET", replay, 200).close()


def test_a_sampled_tournament_gives_each_bot_the_same_games_to_within_one_tables(ann, crowd):
    for name in ("a", "b", "c"):
        ann.register(name, crowd.url(name))
    tournament = ann.play(format="sampled", rounds=4, rules=SHORT_GAMES)
    rows = ann.get(f"/tournaments/{tournament['id']}/standings")["items"]
    assert sorted(row["games"] for row in rows) == [6, 6, 6, 6, 8]


def test_by_default_a_game_between_two_bots_of_one_owner_is_rated(ann, crowd):
    ann.register("stooge", crowd.url("stooge"))
    ann.play(bots=["rocky", "stooge"], rounds=1)
    assert leaders(ann) == {"rocky": (1, 2), "stooge": (1, 2)}


@with_settings(rated="admin")
def test_with_rated_admin_only_the_admins_games_between_different_owners_count(ann, admin, crowd):
    ann.register("stooge", crowd.url("stooge"))
    assert ann.play(rounds=1)["rated"] is False
    assert leaders(ann) == {}

    assert admin.play(rounds=1)["rated"] is True
    assert leaders(ann) == {"rocky": (1, 2), "stooge": (1, 2), "bandit": (1, 4)}
    assert not any(game["rated"] for game in ann.get("/bots/rocky/games", bot="stooge")["items"])

    for name in ("house1", "house2"):
        admin.register(name, crowd.url(name))
    admin.play(bots=["house1", "house2"], rounds=1)
    assert leaders(ann)["house1"] == (1, 2)


@with_settings(ladder=1, rated="admin")
def test_the_ladder_rates_only_willing_bots_and_keeps_its_tournaments_apart(admin, crowd):
    unwilling = {"shy": {"ladder": False}, "paid": {"entry": "owner"}, "slow": {"min_timeout_ms": 1001}}
    for name, fields in unwilling.items():
        admin.register(name, crowd.url(name), **fields)
    admin.register("keen", crowd.url("keen"))
    wait_until(lambda: "keen" in leaders(admin))
    ladders = admin.get("/tournaments", ladder="true")["items"]
    assert all(tournament["ladder"] and tournament["rated"] for tournament in ladders)
    assert not {bot for tournament in ladders for bot in tournament["bots"]} & unwilling.keys()
    assert admin.get("/tournaments")["items"] == []
