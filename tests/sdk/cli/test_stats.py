"""`panda stats`, `play --stats`, and the position and points in a retelling."""

import re
from collections import Counter
from random import Random

import pytest

from engine import Card, Game
from sdk.referee.game import GameResult, Move
from sdk.referee.replay import ReplayPlayer, make_replay
from sdk.referee.seat import GameSetup
from sdk.stats.game_counts import MEASURES, count_seats
from sdk.stats.play_styles import PlayStyles
from sdk.viewer.narration import CARD_NAMES
from tests.sdk.cli.terminal_session import panda, panda_json, write

FUSSY = """
import random
def decide(decision):
    return random.choice([action for action in decision.legal_actions if action.card != "feesh"])
"""


def random_game(players, seed):
    """A replay, and the game at its end."""
    game, chance, moves = Game(players, seed), Random(seed), []
    while game.result is None:
        moves.append(Move(game.seat, chance.choice(game.legal_actions).id))
        game.apply(moves[-1].action)
    result = GameResult(game.result.scores, game.result.ranks)
    bots = [ReplayPlayer(f"bot{seat}") for seat in range(players)]
    return make_replay(GameSetup("game", str(seed)), bots, moves, result), game


@pytest.mark.parametrize("players", [2, 3, 4])
def test_the_counts_agree_with_the_table_at_the_end(players):
    for seed in range(30):
        replay, game = random_game(players, seed)
        counts = count_seats(replay)
        dealt = sum(event.count for event in replay.events[:players])
        by_name = [Counter() for _ in counts]
        for own, totals in zip(counts, by_name, strict=True):
            assert own.keys() <= set(MEASURES)
            for (name, _), count in own.items():
                totals[name] += count
        assert tuple(own["points"] for own in by_name) == game.result.scores
        assert sum(own["drawn"] for own in by_name) == len(game.rules.cards) - dealt
        for seat, own in enumerate(by_name):
            gained = (
                replay.events[seat].count + own["drawn"] + own["steals"] + counts[seat]["played", Card.FEESH]
            )
            robbed = sum(event.source == "hand" and event.target == seat for event in game.events)
            assert gained - own["played"] - own["stashed"] - robbed == game.view(seat).players[seat].hand


def test_the_tokens_kept_are_those_spent_less_those_from_recycling_and_pies():
    for seed in range(30):
        replay, game = random_game(2, seed)
        for seat, own in enumerate(count_seats(replay)):
            spent = [
                event for event in game.events if event.seat == seat and event.type in ("resolve", "skip")
            ]
            recycled = sum(event.take is not None for event in spent)
            assert own["tokens_kept", None] == len(spent) - recycled - own["played", Card.MMM_PIE]


def test_bots_that_play_alike_seldom_differ_even_when_deals_repeat():
    games = [count_seats(random_game(2, seed)[0]) for seed in range(60)]
    chance, alarms = Random(1), 0
    for _ in range(40):
        styles = PlayStyles()
        for deal, counts in enumerate(games):
            bots = chance.sample("ab", 2)
            for _ in range(3):
                styles.add(str(deal), bots, counts)
        alarms += bool(styles.differences(["a"]))
    assert alarms <= 4


@pytest.mark.process
def test_a_card_that_is_never_played_is_pointed_out_first(no_pool):
    bots = write("fussy.py", FUSSY), "random"
    played = panda_json("play", *bots, "--games", 20, "--seed", 1, "--stats", "--replay", "games.jsonl")
    stats = panda_json("stats", "games.jsonl")
    assert stats == played["stats"]
    assert {row["bot"]: round(row["score"], 2) for row in stats["items"]} == {
        row["bot"]: pytest.approx(row["mean_score"], abs=0.011) for row in played["items"]
    }
    first = stats["differences"][0]
    assert (first["bot"], first["measure"], first["card"], first["mean"]) == ("fussy", "played", "feesh", 0)
    assert first["opponents_mean"] == stats["items"][1]["played"]["feesh"] > 1
    told = panda("stats", "games.jsonl", "--player", "Random").stdout
    assert re.search(r"random: [\d.]+ Feesh played, against 0 for fussy\.", told)
    assert "They are: fussy, random" in panda("stats", "games.jsonl", "--player", "x", status=1).stderr
    assert "No difference is beyond noise" in panda("stats", "games.jsonl", "--games", 5).stdout


def test_a_retelling_shows_the_position_and_the_points_by_card():
    replay, game = random_game(2, 3)
    write("game.json", replay.to_json())
    told = panda("replay", "game.json").stdout
    for card in (Card.SHINY, Card.BLAMMO):
        held = [
            view.face_down.get(card, 0) + view.players[view.seat].face_up.get(card, 0)
            for view in map(game.view, (0, 1))
        ]
        assert re.search(rf"^{CARD_NAMES[card]} +\d+ \({held[0]}\) +\d+ \({held[1]}\)$", told, re.MULTILINE)

    state = panda_json("replay", "game.json", "--seat", 1, "--decision", 20)["request"]["state"]
    hand = ", ".join(f"{count} {CARD_NAMES[card]}" for card, count in state["hand"].items() if count)
    decision = panda("replay", "game.json", "--seat", 1, "--decision", 20).stdout
    assert f"bot1. Hand: {hand}." in decision
    assert f"bot0. Hand: {state['players'][0]['hand']}." in decision
    assert f"Deck: {state['deck']}." in decision
    *_, position, _, _ = panda("replay", "game.json", "--seat", 1).stdout.partition("#20 ")[0].split("\n")
    assert f"Hand: {hand}." in position
    assert f"Deck: {state['deck']}." in position
