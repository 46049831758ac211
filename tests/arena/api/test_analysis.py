"""A game's chances and mistakes, which an RQ job works out when someone asks."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from msgspec import to_builtins
from rq import SimpleWorker
from rq.serializers import JSONSerializer

from arena.service import analysis, games, rate_limits, reviews
from arena.store.jobs import ANALYSES, REVIEWS
from sdk.referee.replay import Replay
from sdk.review.analysis import analyse
from sdk.review.habits import HabitReview
from tests.arena.api.client import variables
from workers import jobs


@pytest.fixture
def asker(played, monkeypatch):
    """A visitor to an arena whose only worker is the test, with nothing analysed, waiting or counted."""
    played.worker.stop()
    visitor = played.visitor
    redis = visitor.arena.store.database.redis
    redis.delete(
        "none",
        *(key for kind in ("rq:*", "*:analysis:*", "*:review*", "*:limits*") for key in redis.keys(kind)),
    )
    for name, value in variables(visitor.arena.settings.redis_url).items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr(visitor.arena.store.workers, "alive", lambda: ["the test"])
    worker = SimpleWorker([ANALYSES, REVIEWS], connection=redis, serializer=JSONSerializer)
    worker._install_signal_handlers = worker.subscribe = lambda: None
    visitor.work = lambda: worker.work(burst=True, logging_level="CRITICAL")
    visitor.waiting = visitor.arena.store.workers.jobs.count_waiting_analyses
    visitor.games = [f"/games/{played.pairs['id']}-{number}" for number in range(1, 5)]
    return visitor


def test_a_game_is_analysed_once_however_many_ask(asker):
    game = asker.games[0]

    def ask(_):
        return asker.with_key(None).post(f"{game}/analysis", 202)

    with ThreadPoolExecutor(8) as threads:
        assert list(threads.map(ask, range(8))) == [{"status": "pending", "chances": [], "mistakes": []}] * 8
    assert asker.waiting() == 1
    asker.work()
    done, replay = (
        asker.post(f"{game}/analysis", 200),
        Replay.from_json(asker.send("GET", f"{game}/replay").data),
    )
    assert done == {"status": "done"} | to_builtins(analyse(replay))
    assert len(done["chances"]) == len(replay.actions) + 1 and done["mistakes"]
    assert all(replay.actions[each["move"]].action == each["played"] for each in done["mistakes"])
    assert asker.waiting() == 0


def test_only_new_analyses_count_towards_the_limits(asker, monkeypatch):
    first, second, third, _ = (f"{game}/analysis" for game in asker.games)
    monkeypatch.setattr(rate_limits, "ANALYSES_PER_HOUR", 1)
    monkeypatch.setattr(analysis, "MAX_WAITING", 2)
    for _ in range(2):
        asker.post(first, 202)
    assert "an hour from one address" in asker.post(second, 429)["detail"]
    asker.send("POST", second, 202, environ_base={"REMOTE_ADDR": "192.0.2.1"})
    crowded = asker.send("POST", third, 429, environ_base={"REMOTE_ADDR": "192.0.2.2"})
    assert "2 games are waiting" in crowded.json["detail"]
    monkeypatch.setattr(analysis, "MAX_MOVES", 10)
    assert "over 10 moves" in asker.post(third, 409)["detail"]
    assert asker.waiting() == 2


def test_a_failed_analysis_and_a_missing_worker_are_named(asker, monkeypatch):
    monkeypatch.setattr(jobs, "analyse", lambda _: 1 / 0)
    asker.post(f"{asker.games[0]}/analysis", 202)
    asker.work()
    assert "failed" in asker.post(f"{asker.games[0]}/analysis", 409)["detail"]
    monkeypatch.setattr(asker.arena.store.workers, "alive", list)
    assert "No worker" in asker.post(f"{asker.games[1]}/analysis", 503)["detail"]
    assert asker.waiting() == 0


def test_a_review_is_its_owners_and_has_the_items_of_panda_review(asker, played, monkeypatch):
    latest_games, sample = reviews._latest_games, slice(-13, None, 6)  # One game of three, and two of two.
    monkeypatch.setattr(reviews, "_latest_games", lambda *arguments: latest_games(*arguments)[sample])
    ann, path = played.ann, "/bots/rocky/review"
    asker.post(path, 401)
    asker.sign_up("stranger").post(path, 403)
    ann.post(path, 404, version=2)
    assert ann.post(path, 202)["status"] == "pending"
    asker.work()
    asker.admin().post("/freeze")
    done = ann.post(path, 200, version=1)
    asker.admin().delete("/freeze")

    expected = HabitReview()
    for game in ann.get("/bots/rocky/games")["items"][sample]:
        seat = [player["bot"] for player in game["players"]].index("rocky")
        expected.add(Replay.from_json(asker.send("GET", f"/games/{game['id']}/replay").data), [seat])
    assert done["items"] == to_builtins([habit.as_item() for habit in expected.habits()]) != []
    assert (done["games"], done["table_size"]) == (3, 2)
    assert ann.post(path, 200) == done


def test_a_review_is_made_again_only_for_new_games_and_within_a_limit(asker, played, monkeypatch):
    ann, path, held_back = played.ann, "/bots/rocky/review", {played.pairs["id"], played.trios["id"]}
    monkeypatch.setattr(games, "are_replays_held_back", lambda _, tournament: tournament in held_back)
    monkeypatch.setattr(rate_limits, "REVIEWS_PER_HOUR", 2)
    monkeypatch.setattr(reviews, "MOST_GAMES", 3)
    assert (ann.post(path, 200)["games"], ann.post(path, 200)["status"]) == (0, "done")

    held_back.remove(played.pairs["id"])
    ann.post(path, 202)
    asker.work()
    held_back.clear()
    assert ann.post(path, 200)["table_size"] == 2  # Whoever waited gets it, though there are newer games.
    ann.post(path, 202)
    asker.work()
    assert [(done["games"], done["table_size"]) for done in (ann.post(path, 200), ann.post(path, 200))] == [
        (3, 3)
    ] * 2
    assert "2 new reviews an hour" in ann.post("/bots/cheat/review", 429)["detail"]


def test_faults_can_be_had_for_one_version(played):
    assert played.ann.get("/bots/cheat/faults?version=1")["items"]
    assert played.ann.get("/bots/cheat/faults?version=2")["items"] == []
