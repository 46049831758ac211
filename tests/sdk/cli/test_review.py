"""`panda review`, and the reviews behind it."""

import json
import shlex
from functools import cache
from itertools import product
from pathlib import Path
from statistics import fmean

import pytest
from msgspec.structs import replace

from benchmarks.planted_flaws import FLAWS, play, trial, with_flaw
from engine import Game
from sdk.bots import cautious, champion, counting, random
from sdk.protocol.wire import Fault
from sdk.review import HabitReview, review_game
from sdk.review.habits import describe
from tests.engine.tables import random_play
from tests.sdk.cli.terminal_session import panda, panda_json


@cache
def games():
    timid = with_flaw(champion, FLAWS["Stops at two tokens"])
    return [
        play({"cautious": cautious, "random": random}, "0"),
        play({"timid\x1b[2J": timid, "cautious": cautious}, "1"),
        play({"cautious": cautious, "random": random, "timid\x1b[2J": timid}, "2"),
        play({"cautious": cautious, "sound": champion}, "3"),
    ]


@pytest.fixture
def source(tmp_path):
    file = tmp_path / "games(1).jsonl"
    file.write_bytes(b"\n".join(replay.to_json() for replay in games()))
    return file


@pytest.mark.parametrize("title", ["Never stops", "Never saves a bust"])
def test_a_planted_flaw_is_named_first_at_about_its_real_cost(title):
    """benchmarks/planted_flaws.py has more flaws, and enough games to measure the small ones."""
    losses, review = trial(with_flaw(counting, FLAWS[title]), counting, games=4)
    first = review.habits()[0]
    assert first.description.startswith(FLAWS[title].habit)
    assert 0.5 < first.points_lost / fmean(losses) < 2


def test_the_json_ranks_habits_and_each_example_has_a_command_that_opens_it(source):
    report = panda_json("review", source, "--player", "TIMID\x1b[2J")
    first, costs = report["items"][0], [example["points_lost"] for example in report["worst"]]
    assert (report["games"], first["kind"], first["played"], first["better"]) == (2, "roll", "stop", "roll")
    assert first["count"] > 3 and 1 < first["points_lost"] <= report["points_lost"]
    assert costs == sorted(costs, reverse=True)
    assert {example["item"] for example in report["worst"]} == set(range(len(report["items"])))
    for example in report["worst"]:
        assert f'"{source}"' in example["command"]
        opened = panda_json(*shlex.split(example["command"])[1:])
        assert (opened["played"], opened["request"]["state"]) == (example["played"], example["state"])
        assert example["better"] in [action["id"] for action in opened["request"]["legal_actions"]]


def test_the_text_has_the_position_the_better_move_and_no_escape_from_a_name(source):
    told = panda("review", source, "--player", "cautious", "--games", 2)
    for part in ("In 2 games", "Deck: ", "It chose to ", "Better: ", "To open it: panda replay "):
        assert part in told.stdout
    assert "\x1b" not in told.output
    assert "Only 2 games were reviewed" in told.stderr


def test_a_sound_bot_has_no_habits(source):
    assert "No habit costs" in panda("review", source, "--player", "sound").stdout


def test_a_missing_or_unknown_player_is_told_the_names(source):
    assert "cautious and random" in panda("review", source, status=2).stderr
    assert "and sound" in panda("review", source, "--player", "nobody", status=1).stderr
    Path(source).write_text(json.dumps({"format": 1}))
    assert "can't be read" in panda("review", source, "--player", "sound", status=1).stderr


def test_defaults_played_after_faults_are_no_habit():
    replay, review = games()[0], HabitReview()
    review.add(replace(replay, actions=[replace(move, fault=Fault.TIMEOUT) for move in replay.actions]), [1])
    assert review.points_lost == 0
    review.add(replay, [1])
    assert review.points_lost > 0


def test_a_games_review_follows_each_seats_chance_to_the_result():
    replay = games()[2]
    review, winner = review_game(replay), replay.result.ranks.index(1)
    assert len(review.win_chances) == len(replay.actions) + 1
    assert all(sum(row) == pytest.approx(1, abs=0.001) and min(row) >= 0 for row in review.win_chances)
    assert max(review.win_chances[0]) < 0.7 < review.win_chances[-1][winner]
    assert {mistake.seat for mistake in review.mistakes} == {0, 1, 2}
    for mistake in review.mistakes:
        move = replay.actions[mistake.index]
        assert (move.seat, move.action) == (mistake.seat, mistake.played) and mistake.better != move.action


def test_every_pair_of_legal_actions_has_a_habit():
    game = Game(3, 5)
    for _ in random_play(game, 5):
        for played, better in product(game.legal_actions, repeat=2):
            assert played is better or "None" not in describe(game.kind, played, better)
