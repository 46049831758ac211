import json
from pathlib import Path

import pytest

from engine import Card
from tests.sdk.cli.terminal_session import SHORT, panda, panda_json


@pytest.mark.process
def test_a_stronger_bot_is_better_by_the_same_games_on_any_number_of_cores(no_pool):
    command = ["compare", "cautious", "random", *SHORT, "--seed", 1, "--margin", 200]
    one, two = (panda_json(*command, "--jobs", jobs) for jobs in (1, 2))
    assert one["verdict"] == "better"
    assert 0 < one["elo_low"] < one["elo"] < one["elo_high"]
    assert [row["bot"] for row in one["items"]] == ["cautious", "random"]
    assert one | {"items": None} == two | {"items": None}


def test_a_weaker_bot_is_worse(no_pool):
    told = panda("compare", "random", "cautious", *SHORT, "--seed", 1, "--margin", 200).stdout
    assert told.startswith("random is worse than cautious.\nElo gap: -")


def test_swapping_seats_cancels_the_luck_between_a_bot_and_itself(no_pool):
    result = panda_json("compare", "cautious", "cautious", *SHORT, "--margin", 100)
    assert (result["verdict"], result["score"]) == ("no difference", 0.5)


def test_running_out_of_games_is_no_verdict_and_ends_on_a_whole_pair(no_pool):
    result = panda_json("compare", "cautious", "random", *SHORT, "--games", 5)
    assert (result["verdict"], result["games"]) == ("undecided", 4)


@pytest.mark.parametrize("args", [["random", "--margin", "nan"], ["random", "--error", 0.9], ["human"]])
def test_what_cannot_be_tested_is_refused(args):
    assert "Error" in panda("compare", "random", *args, status=2).stderr


def test_at_a_larger_table_the_new_bot_has_each_seat_of_a_deal_under_the_given_rules(no_pool):
    table = "--table-size", 3, "--rules", '{"bonus_turn": false}', "--replay", "games.jsonl"
    result = panda_json("compare", "cautious", "random", *table, "--games", 8, "--seed", 1)
    games = [json.loads(line) for line in Path("games.jsonl").read_text().splitlines()]
    seats = [[player["bot"] for player in game["players"]].index("cautious") for game in games]
    assert (sorted(seats[:3]), len({game["seed"] for game in games}), len(games)) == ([0, 1, 2], 2, 6)
    assert not any(game["rules"]["bonus_turn"] for game in games)
    assert (result["score"], result["games"]) == (1, 6)
    assert panda_json("compare", "cautious", "cautious", *table, "--games", 6)["score"] == 0.5


@pytest.mark.parametrize("command", [["compare"], ["play"], ["tune", "--param", "a=1:2", "--vs"]])
@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ("[]", "must be a JSON object"),
        ('{"bonus": false}', "rules has no 'bonus'"),
        (json.dumps({"deck": {card: {"count": 1} for card in Card}}), "3 players are dealt 12"),
    ],
)
def test_rules_that_cannot_be_played_are_refused(command, rules, message):
    told = panda(
        *command,
        "random",
        "cautious",
        "--table-size",
        3,
        "--rules",
        rules,
        *["random"] * (command == ["play"]),
        status=2,
    )
    assert message in told.stderr
