"""No cache outlives a restore."""

from io import BytesIO

from arena.store import keys
from arena.store.backup import back_up, restore
from tests.crowd import SHORT_GAMES


def backup_of(user):
    file = BytesIO()
    user.arena.store.open()
    back_up(user.arena.store.database, file)
    return file


def go_back_to(file, user):
    file.seek(0)
    restore(user.arena.store.database, file, may_replace=True)


def test_an_erased_tournament_is_gone_from_every_route_and_page(ann, pair, worker):
    before = backup_of(ann)
    id = ann.play(rounds=1, rules=SHORT_GAMES)["id"]
    paths = [f"/api/v1/tournaments/{id}{rest}" for rest in ("", "/standings", "/games", "/replays")]
    paths += [f"/api/v1/games/{id}-1", f"/api/v1/games/{id}-1/replay", f"/tournaments/{id}", f"/games/{id}-1"]

    def statuses():
        return {path: ann.http.get(path, buffered=True).status_code for path in paths}

    assert statuses() == dict.fromkeys(paths, 200)
    go_back_to(before, ann)
    assert statuses() == dict.fromkeys(paths, 404)
    ann.post(f"/tournaments/{id}/cancel", 404)
    assert ann.get("/tournaments")["items"] == ann.get("/bots/rocky/games")["items"] == []


def test_standings_are_not_those_of_other_games_with_the_same_count(ann, pair):
    id, redis = ann.start()["id"], ann.arena.store.database.redis

    def leader_after(winner, loser):
        tally = {f"{winner}|seat|0|win": 1, f"{loser}|seat|1|loss": 1, f"{winner}|beat|{loser}": 1}
        redis.hset(keys.tournament_tally(id), mapping=tally)
        redis.hset(keys.tournament(id), "played", 1)
        return ann.get(f"/tournaments/{id}/standings")["items"][0]["bot"]

    before = backup_of(ann)
    assert leader_after(1, 2) == "rocky"
    go_back_to(before, ann)
    assert leader_after(2, 1) == "bandit"
