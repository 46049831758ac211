"""A visitor's games against house bots."""

import io
import threading
from concurrent.futures import ThreadPoolExecutor
from random import Random

import pytest

from arena.service import practice
from arena.store import keys
from arena.store.backup import back_up, restore
from arena.store.hold import holding
from arena.store.practice import KEPT_S, StoredPracticeGame
from engine import Game
from engine.game import play_back
from sdk.bots import HOUSE_BOTS
from sdk.bots.judge import judge_view
from sdk.bots.self_play import SelfPlayGame
from sdk.review.game import correction
from tests.arena.api.client import open_arena, with_settings
from tests.waiting import wait_until

SEED = "a-seed-that-must-stay-secret"


def deal(visitor, opponents=("cautious",), seed=SEED):
    """Store a game with a known seed, and give its path."""
    id = Random(seed).randbytes(16).hex()
    visitor.arena.store.practice.create(id, StoredPracticeGame(list(opponents), seed))
    return f"/practice-games/{id}"


def stored(visitor, path):
    return visitor.arena.store.practice.get(path.rpartition("/")[2])


def play(visitor, path, choose):
    """Yield each reply of a game, to its end."""
    yield (game := visitor.get(path))
    while not game["result"]:
        action = choose(game["legal_actions"])
        yield (game := visitor.post(f"{path}/moves", number=game["number"], action=action))


def test_a_visitor_plays_every_house_bot_with_no_key_and_nothing_is_recorded(visitor):
    for names in (list(HOUSE_BOTS)[:3], list(HOUSE_BOTS)[-3:]):
        response = visitor.send("POST", "/practice-games", 201, json={"opponents": names})
        path = response.location.partition("/api/v1")[2]
        *_, last = play(visitor, path, lambda legal: legal[0])
        assert last["result"]["scores"][0] == 0 and last["legal_actions"] == []
        assert "over" in visitor.post(f"{path}/moves", 409, number=last["number"], action="roll")["detail"]
        assert "over" in visitor.get(f"{path}/hint", 409)["detail"]
    assert visitor.get("/tournaments")["items"] == visitor.get("/leaderboard")["items"] == []


@pytest.mark.parametrize("opponents", [["counting"], ["random", "cautious", "cautious"]])
def test_no_reply_depends_on_anything_that_the_visitors_seat_does_not_know(visitor, opponents, monkeypatch):
    """At each move, deal the hidden cards and the dice to come anew: the reply must stay the same."""
    path, random, frames, twins = deal(visitor, opponents), Random(1), [], 0
    for reply in play(visitor, path, random.choice):
        frames[reply["page"]["first_frame"] :] = reply["page"]["frames"]
        whole = visitor.send("GET", path)
        assert whole.json["page"]["frames"] == frames and whole.json["number"] == reply["number"]
        assert whole.json["page"]["menu"] == reply["page"]["menu"]
        assert SEED not in whole.text + str(reply) and whole.headers["Cache-Control"] == "no-store"
        if reply["result"]:
            break
        game = play_back(len(opponents) + 1, SEED, stored(visitor, path).actions)
        twin = SelfPlayGame(Game.sample(game.view(0), random))
        twin.game._answers[0] = reply["number"] - 1, 0
        twins += twin.game.view(1).hand != game.view(1).hand
        hint = visitor.get(f"{path}/hint")
        with monkeypatch.context() as patch:
            patch.setattr(practice, "_played_back", lambda _, twin=twin: twin)
            assert visitor.send("GET", path).text == whole.text
            assert visitor.get(f"{path}/hint") == hint
    assert twins > 5

    # Only the scoring shows more, and then only the stashes.
    for frame in frames:
        for pile, cards in frame["changes"].items():
            is_scored = frame is frames[-1] and pile.startswith("face_down")
            if pile.startswith(("hand", "face_down", "deck")) and pile[-1] != "0" and not is_scored:
                assert set(cards) <= {"hidden"}
    assert frames[-1]["changes"]["scores"] == reply["result"]["scores"]
    assert isinstance(frames[-1].pop("ties"), list)
    assert all(frame.keys() <= {"text", "type", "seat", "changes", "transfers"} for frame in frames)


def test_the_hints_and_the_three_costliest_moves_are_champions(visitor):
    path, random, costs = deal(visitor, ["cautious"] * 3), Random(2), {}
    game = visitor.get(path)
    while not game["result"]:
        assert (game["number"], game["costliest_moves"]) == (len(costs) + 1, [])
        real = play_back(4, SEED, stored(visitor, path).actions)
        judgement, hint = judge_view(real.view(0), real.legal_actions), visitor.get(f"{path}/hint")
        assert hint["action"] == judgement.best.action.id and "% to win" in hint["reason"]
        action = random.choice(game["legal_actions"])
        better = correction(judgement, judgement.of(action))  # As `panda review` judges it.
        costs[game["number"], action, better.action.id] = round(
            better.margin - judgement.of(action).margin, 2
        )
        game = visitor.post(f"{path}/moves", number=game["number"], action=action)
    assert [
        ((move["number"], move["played"], move["better"]), move["points_lost"])
        for move in game["costliest_moves"]
    ] == sorted(costs.items(), key=lambda cost: -cost[1])[:3]


def test_a_move_is_made_once_and_never_taken_back(visitor):
    path = deal(visitor)
    visitor.post(f"{path}/moves", 200, number=1, action="roll")
    after = visitor.get(path)
    for number, action in [(1, "roll"), (1, "stop"), (3, after["legal_actions"][0])]:
        assert "page" not in visitor.post(f"{path}/moves", 409, number=number, action=action)
    assert "Legal: " in visitor.post(f"{path}/moves", 422, number=2, action="match")["errors"]["action"][0]
    assert visitor.get(path) == after


def test_of_two_moves_at_once_one_is_made_and_the_other_shows_nothing(visitor, redis_url, monkeypatch):
    path, other_process = deal(visitor), open_arena(redis_url)
    store = visitor.arena.store.practice
    replace = store.replace

    def overtaken(*arguments):
        other_process.post(f"{path}/moves", 200, number=1, action="stop")
        return replace(*arguments)

    monkeypatch.setattr(store, "replace", overtaken)
    visitor.post(f"{path}/moves", 409, number=1, action="roll")
    assert stored(visitor, path).actions[0] == "stop"


@pytest.mark.parametrize("opponents", [[], ["random"] * 4, ["rocky"], "random", [None]])
def test_the_opponents_are_one_to_three_house_bots(visitor, opponents):
    assert list(visitor.post("/practice-games", 422, opponents=opponents)["errors"]) == ["opponents"]


def test_a_game_expires_a_day_after_its_last_move(visitor):
    path, redis = deal(visitor), visitor.arena.store.database.redis
    key = keys.practice_game(path.rpartition("/")[2])
    assert KEPT_S - 60 < redis.ttl(key) <= KEPT_S
    redis.expire(key, 100)
    visitor.post(f"{path}/moves", number=1, action="roll")
    assert redis.ttl(key) > KEPT_S - 60
    redis.expire(key, 0)
    assert "a day" in visitor.get(path, 404)["detail"]
    assert visitor.http.get(path.replace("practice-games", "play")).status_code == 404


@with_settings(practice_games_per_hour=2)
def test_new_games_are_limited_for_each_address_and_in_all(visitor):
    def start(address, status):
        options = {"json": {"opponents": ["random"]}, "environ_base": {"REMOTE_ADDR": f"192.0.2.{address}"}}
        return visitor.send("POST", "/practice-games", status, **options)

    for address in range(20):
        game = [start(address, 201).json for _ in range(2)][-1]
        assert "2 practice games an hour from one address" in start(address, 429).json["detail"]
    assert "40 practice games an hour in all" in start(99, 429).json["detail"]
    visitor.post(f"/practice-games/{game['id']}/moves", 200, number=1, action="roll")
    visitor.sign_up("ann")


def test_play_goes_on_in_a_freeze_and_a_backup_and_a_restore_takes_no_move_back(visitor, admin):
    path, database, backup = deal(visitor), visitor.arena.store.database, io.BytesIO()
    database.check()
    admin.post("/freeze")
    back_up(database, backup)
    with holding(database):
        visitor.post("/practice-games", 201, opponents=["random"])
        visitor.post(f"{path}/moves", 200, number=1, action="roll")
    backup.seek(0)
    restore(database, backup, may_replace=True)
    assert visitor.get(path)["number"] == 2


def test_while_bots_think_a_few_requests_wait_and_the_rest_are_refused_at_once(visitor, monkeypatch):
    path, may_go_on, thinking = deal(visitor), threading.Event(), []
    played_back = practice._played_back

    def slowly(game):
        thinking.append(game)
        may_go_on.wait(60)
        return played_back(game)

    def look(address):
        environ = {"REMOTE_ADDR": f"192.0.2.{address}"}
        return visitor.app.test_client().get(f"/api/v1{path}", environ_base=environ).status_code

    monkeypatch.setattr(practice, "_played_back", slowly)
    with ThreadPoolExecutor(16) as threads:
        try:
            waiting = [threads.submit(look, 1) for _ in range(8)]
            wait_until(lambda: practice._REQUESTS._inside.total() == 8)
            assert look(1) == 429
            waiting += [threads.submit(look, 2) for _ in range(8)]
            wait_until(lambda: practice._REQUESTS._inside.total() == 16)
            assert (look(3), len(thinking)) == (429, 1)
            visitor.get("/bots", 200)
        finally:
            may_go_on.set()
    assert [request.result() for request in waiting] == [200] * 16
