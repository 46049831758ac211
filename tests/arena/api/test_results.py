"""Standings, games, replays and faults, of tournaments that a real worker has played."""

import csv
import io
import json
from collections import Counter
from contextlib import ExitStack

import pytest

from arena.api.rows import text_cell
from sdk.referee.replay import Replay
from sdk.referee.replay_requests import requests_of

ROW = [
    *("rank", "bot", "version", "owner", "rating", "rating_low", "rating_high", "games", "wins", "draws"),
    *("losses", "points", "mean_score", "faults", "forfeits", "latency_ms", "isolated"),
]


@pytest.fixture
def visitor(played):
    return played.visitor


@pytest.fixture(params=["pairs", "trios"])
def path(request, played):
    return f"/tournaments/{getattr(played, request.param)['id']}"


def everything(client, path, **query):
    return [item for page in client.pages(path, **query) for item in page]


def seat_of(bot, game):
    bots = [player["bot"] for player in game["players"]]
    return bots.index(bot) if bot in bots else None


def result_of(bot, game):
    ranks = game["result"]["ranks"]
    return "loss" if ranks[seat_of(bot, game)] > 1 else "win" if ranks.count(1) == 1 else "draw"


def test_a_finished_tournament_shows_its_seed_and_cannot_be_cancelled(played, visitor, path):
    tournament = visitor.get(path)
    assert (tournament["status"], tournament["waiting"]) == ("finished", [])
    assert tournament["games_played"] == tournament["games_total"] and tournament["seed"]
    assert tournament in visitor.get("/tournaments", status="finished")["items"]
    played.ann.post(f"{path}/cancel", 409)


def test_the_standings_are_the_sum_of_the_games_in_order_of_points(visitor, path):
    rows, games = visitor.get(f"{path}/standings")["items"], everything(visitor, f"{path}/games")
    assert [row["points"] for row in rows] == sorted((row["points"] for row in rows), reverse=True)
    for row in rows:
        seats = [(game, seat) for game in games if (seat := seat_of(row["bot"], game)) is not None]
        results = Counter(result_of(row["bot"], game) for game, _ in seats)
        points = 0
        for game, seat in seats:
            others = game["result"]["ranks"].copy()
            own = others.pop(seat)
            points += sum((own < other) + (own == other) / 2 for other in others) / len(others)
        scores = [game["result"]["scores"][seat] for game, seat in seats]
        assert list(row) == [*ROW, "withdrawn", "share", "share_low", "share_high", "versions", "unplayed"]
        assert row["share_low"] <= row["share"] == pytest.approx(points / len(seats), abs=1e-4)
        assert [row[key] for key in ("wins", "draws", "losses")] == [
            results[r] for r in ("win", "draw", "loss")
        ]
        assert (row["games"], row["points"]) == (len(seats), pytest.approx(points, abs=0.01))
        assert row["mean_score"] == pytest.approx(sum(scores) / len(scores), abs=0.01)
        assert row["faults"] == (len(seats) if row["bot"] == "cheat" else 0)


def test_head_to_head_counts_who_outranked_whom(visitor, path):
    record = Counter(wins=0, draws=0, losses=0)
    for game in everything(visitor, f"{path}/games"):
        seats = [seat_of(bot, game) for bot in ("rocky", "Zoë")]
        if None not in seats:
            rocky, zoe = (game["result"]["ranks"][seat] for seat in seats)
            record["wins" if rocky < zoe else "draws" if rocky == zoe else "losses"] += 1
    assert visitor.get(f"{path}/standings")["head_to_head"]["rocky"]["Zoë"] == dict(record)


def test_each_table_size_has_a_leaderboard_ordered_by_the_intervals_lower_end(visitor):
    for query, games in (({}, 12), ({"table_size": 3}, 9)):
        rows = everything(visitor, "/leaderboard", limit=2, **query)
        assert [(row["rank"], row["games"]) for row in rows] == [(1, games), (2, games), (3, games)]
        assert rows == sorted(rows, key=lambda row: -row["rating_low"])
        assert all(row["rating_low"] < row["rating"] < row["rating_high"] for row in rows)
        assert min(row["rating"] for row in rows) < 1500 < max(row["rating"] for row in rows)
        assert list(rows[0]) == [*ROW, "status"]
    assert visitor.get("/leaderboard", table_size=4) == {"items": [], "next": None}


@pytest.mark.parametrize(("format", "start"), [("csv", "rank"), ("excel", "\N{BYTE ORDER MARK}rank")])
def test_csv_has_the_same_rows_as_json(played, visitor, format, start):
    for path in ("/leaderboard", f"/tournaments/{played.pairs['id']}/standings"):
        response = visitor.send("GET", f"{path}?format={format}")
        assert response.content_type == "text/csv; charset=utf-8" and response.text.startswith(start)
        rows = visitor.get(path)["items"]
        for row in rows:
            row |= {f"latency_{name}_ms": ms for name, ms in row.pop("latency_ms").items()}
            row |= {"versions": "1"} if "versions" in row else {}
        assert list(csv.DictReader(io.StringIO(response.data.decode("utf-8-sig")))) == [
            {name: "false" if value is False else str(value) for name, value in row.items()} for row in rows
        ]


def test_a_csv_cell_never_starts_a_formula_and_a_number_stays_one():
    assert [text_cell(f"{start}A1") for start in "=+-@\t\r"] == [f"'{start}A1" for start in "=+-@\t\r"]
    assert text_cell(-460.5) == -460.5


def test_every_game_is_listed_once_whatever_the_page_size(visitor, path):
    games, tournament = everything(visitor, f"{path}/games", limit=4), visitor.get(path)
    numbers = range(1, tournament["games_total"] + 1)
    assert sorted(game["id"] for game in games) == sorted(f"{tournament['id']}-{n}" for n in numbers)
    assert games == everything(visitor, f"{path}/games")
    game = visitor.get(f"/games/{games[0]['id']}")
    assert game == games[0] and game["started_at"] <= game["finished_at"]
    assert (game["tournament"], game["rated"], game["players"][0]["version"]) == (tournament["id"], True, 1)
    visitor.get(f"/games/{tournament['id']}-{len(games) + 1}", 404)


def test_a_tournaments_games_are_filtered_by_bot_and_result(visitor, path):
    games = everything(visitor, f"{path}/games")
    own = [game for game in games if seat_of("Zoë", game) is not None]
    assert everything(visitor, f"{path}/games", bot="ZOË") == own
    for result in ("win", "draw", "loss"):
        found = everything(visitor, f"{path}/games", bot="Zoë", result=result, limit=2)
        assert found == [game for game in own if result_of("Zoë", game) == result]
    assert everything(visitor, f"{path}/games", result="fault") == [g for g in games if any(g["faults"])]
    assert everything(visitor, f"{path}/games", bot="Zoë", result="fault") == []
    assert "name a bot" in visitor.get(f"{path}/games", 422, result="win")["detail"]
    visitor.get(f"{path}/games", 404, bot="nobody")


@pytest.mark.parametrize("limit", [1, 4, 50])
def test_a_bots_games_span_tournaments_and_are_filtered_by_opponent_and_result(played, visitor, limit):
    games = everything(visitor, "/bots/rocky/games", limit=limit)
    assert [game["tournament"] for game in games] == [played.trios["id"]] * 9 + [played.pairs["id"]] * 12
    against = [game for game in games if seat_of("cheat", game) is not None]
    assert everything(visitor, "/bots/rocky/games", bot="cheat", limit=limit) == against
    won = everything(visitor, "/bots/rocky/games", bot="cheat", result="win", limit=limit)
    assert won == [game for game in against if result_of("rocky", game) == "win"]


def test_a_replay_plays_back_and_has_each_note_and_fault(visitor):
    game = visitor.get("/bots/cheat/games")["items"][0]
    response = visitor.send("GET", f"/games/{game['id']}/replay")
    replay = response.json
    assert [replay[key] for key in ("id", "players", "result")] == [
        game["id"],
        game["players"],
        game["result"],
    ]
    assert len(list(requests_of(Replay.from_json(response.data)))) == len(replay["actions"])
    first, *rest = [move for move in replay["actions"] if move["seat"] == seat_of("cheat", game)]
    assert (first["fault"], {move["note"] for move in rest}) == ("illegal_action", {"Safety first."})


def test_a_tournaments_replays_stream_one_a_line_the_oldest_first(visitor, path, monkeypatch):
    monkeypatch.setattr("arena.service.games._BATCH", 4)
    with visitor.send("GET", f"{path}/replays") as response:
        assert response.mimetype == "application/x-ndjson" and response.content_length is None
        replays = [json.loads(line) for line in response.data.splitlines()]
    games = reversed(everything(visitor, f"{path}/games"))
    assert replays == [visitor.get(f"/games/{game['id']}/replay") for game in games]


def test_an_address_has_four_downloads_at_once_and_hanging_up_frees_one(played, visitor):
    path = f"/tournaments/{played.pairs['id']}/replays"
    with ExitStack() as downloads:
        first, *_ = [downloads.enter_context(visitor.send("GET", path)) for _ in range(4)]
        visitor.get(path, 429)
        first.close()
        downloads.enter_context(visitor.send("GET", path, 200))


def test_an_owner_reads_each_faults_request_and_reply_the_newest_first(played):
    faults = everything(played.ann, "/bots/cheat/faults", limit=5)
    games = everything(played.ann, "/bots/cheat/games")
    assert [fault["game"] for fault in faults] == [game["id"] for game in games]
    [fault] = played.ann.get("/bots/cheat/faults", game=games[3]["id"])["items"]
    assert (fault["fault"], fault["decision"], fault["reply"]) == ("illegal_action", 1, '{"action": "cheat"}')
    assert (fault["request"]["game"]["id"], fault["seat"]) == (games[3]["id"], seat_of("cheat", games[3]))
    assert "cheat" in fault["detail"]


def test_monitors_see_the_worker_and_its_games(visitor):
    assert visitor.http.get("/readyz").json == {"status": "ok", "workers": 1}
    lines = visitor.http.get("/metrics").text.splitlines()
    assert {"arena_games_total 27.0", 'arena_faults_total{kind="illegal_action"} 21.0'} <= set(lines)
