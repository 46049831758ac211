"""`panda play` with more bots than a table holds, and paired deals."""

import json
from collections import Counter
from itertools import islice
from pathlib import Path

import pytest

from sdk.local.seating import new_setup, rotations
from tests.sdk.cli.terminal_session import SHORT, TINY, panda, panda_json

pytestmark = pytest.mark.usefixtures("no_pool")

FIVE = ["cautious", "random", "random", "random", "random"]


def seatings(file):
    replays = map(json.loads, Path(file).read_text().splitlines())
    return [(replay["seed"], tuple(player["bot"] for player in replay["players"])) for replay in replays]


def test_a_round_robin_seats_everyone_everywhere_equally():
    options = "--round-robin", "--table-size", 3, "--games", 30, *SHORT, "--replay", "games.jsonl"
    rows = panda_json("play", *FIVE, *options)["items"]
    games = seatings("games.jsonl")
    assert [row["games"] for row in rows] == [18] * 5
    assert sum(row["points"] for row in rows) == pytest.approx(30 * 1.5)
    assert set(Counter(frozenset(bots) for _, bots in games).values()) == {3}
    assert set(Counter(place for _, bots in games for place in enumerate(bots)).values()) == {6}
    assert len({seed for seed, _ in games}) == 30


def test_a_duplicate_gauntlet_plays_each_deal_from_both_seats():
    played = panda_json("play", *FIVE, "--gauntlet", "--duplicate", *TINY, "--replay", "games.jsonl")
    games = seatings("games.jsonl")
    assert played["games"] == len(games) == 80
    assert {row["bot"]: row["games"] for row in played["items"]}["cautious"] == 80
    assert games[1::2] == [(seed, bots[::-1]) for seed, bots in games[::2]]
    assert len({seed for seed, _ in games}) == 40


def test_a_seed_still_deals_and_seats_one_table_as_it_always_has():
    games = [(game.setup.seed, game.order) for game in islice(rotations(new_setup("s", 1000, 0), 3), 7)]
    orders = [(0, 1, 2), (1, 2, 0), (2, 0, 1), (0, 2, 1), (2, 1, 0), (1, 0, 2), (0, 1, 2)]
    assert games == [(f"s-{number}", order) for number, order in enumerate(orders, start=1)]


def test_a_comparison_writes_the_games_that_it_counted():
    options = "--seed", "s", "--margin", 200, "--replay", "games.jsonl"
    compared = panda_json("compare", "cautious", "random", *SHORT, *options)
    games = seatings("games.jsonl")
    assert len(games) == compared["games"]
    assert games[:3] == [
        ("s-1", ("cautious", "random")),
        ("s-1", ("random", "cautious")),
        ("s-2", ("cautious", "random")),
    ]


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (FIVE, "add --gauntlet or --round-robin"),
        ([*FIVE, "--gauntlet", "--round-robin"], "Choose one"),
        (["random", "random", "--table-size", 3], "take 3 to 64 bots, not 2"),
        ([*["random"] * 65, "--gauntlet"], "take 2 to 64 bots, not 65"),
        ([*["random"] * 40, "--table-size", 4], "Say how many to play"),
    ],
)
def test_an_impossible_format_is_refused(args, message):
    assert message in panda("play", *args, status=2).stderr


def test_duplicate_games_between_copies_of_one_bot_have_hardly_any_luck_left():
    command = "play", "cautious", "cautious", "--games", 101, "--seed", 1, *TINY
    [by_deal, _], [by_game, _] = (panda_json(*command, *more)["items"] for more in (["--duplicate"], []))
    for low, high in (("share_low", "share_high"), ("rating_low", "rating_high")):
        assert by_deal[high] - by_deal[low] < 0.4 * (by_game[high] - by_game[low])


def test_a_game_is_played_by_the_rules_given():
    told = panda("play", "cautious", "random", "--rules", '{"deck": {"blammo": {"count": 0}}}', "--seed", 1)
    assert "play:nanners" in told.stdout
    assert "play:blammo" not in told.stdout
