"""`Batch`, and that the compiled games are the engine's."""

import os
import random
import subprocess
import sys

import numpy as np
import pytest

from engine import Card, Game, IllegalAction, Rules, Source
from engine.cards import CARDS, RANKED, TOKENS
from engine.rules import HAND_SIZES, MAX_COUNT, MAX_POINTS, STANDARD
from sdk.bots import action_values
from sdk.bots.judging.evaluation import best_choices
from sdk.bots.judging.situation import situation_of
from sdk.bots.self_play import SelfPlayGame
from sdk.learning import ACTIONS, Batch, action_mask, observation
from sdk.learning.compiled.games import CompiledGames
from sdk.learning.examples import outcome_of

TIMES = int(os.environ.get("BATCH_TEST_TIMES", "1"))
"""After changing the compiled rules, run these once with 50 times as many games."""


def chance_in(events):
    for event in events:
        if event.type == "roll":
            yield TOKENS.index(event.token)
        elif event.type == "draw":
            yield from map(CARDS.index, event.cards)
        elif event.type == "reveal" or (event.type == "steal" and event.source is not Source.FACE_UP):
            yield CARDS.index(event.card)


def play_side_by_side(players, rules, games, at_once, estimates=False):
    """Plays at random in both engines, with `engine`'s chance. Yields the compiled games and the decisions.

    It checks every seat, mask, observation and result. Games follow one another, as they do in a `Batch`.
    """
    compiled = CompiledGames(at_once, players, 0, rules, observes=True, estimates=estimates)
    given, given_counts = compiled.records["given"], compiled.records["given_count"]
    seeds = iter(range(games + at_once))

    def give(row, events):
        chance = list(chance_in(events))
        given[row, : len(chance)], given_counts[row] = chance[::-1], len(chance)

    tables = [SelfPlayGame(Game(players, next(seeds), rules)) for _ in range(at_once)]
    for row, table in enumerate(tables):
        give(row, table.game.events)
    compiled.deal()
    rows, dealt = compiled.every, at_once
    while len(rows):
        decisions = [tables[row].decision(tables[row].game.seat) for row in rows]
        assert not given_counts.any()
        assert compiled.seats[rows].tolist() == [decision.seat for decision in decisions]
        assert compiled.masks[rows].tolist() == list(map(action_mask, decisions))
        assert compiled.observations[rows].astype(int).tolist() == list(map(observation, decisions))
        yield compiled, rows, decisions

        actions, results, goes_on = compiled.random_actions(rows), [], []
        for row, action in zip(rows.tolist(), actions.tolist(), strict=True):
            game = tables[row].game
            before = len(game.events)
            game.apply(ACTIONS[action])
            events = game.events[before:]
            results.append(game.result)
            goes_on.append(not game.result or dealt < games)
            if game.result and dealt < games:
                tables[row], dealt = SelfPlayGame(Game(players, next(seeds), rules)), dealt + 1
                events += tables[row].game.events
            give(row, events)
        scores, outcomes, ended = compiled.step(rows, actions)
        assert ended.tolist() == [result is not None for result in results]
        assert not outcomes[~ended].any()
        for place in np.flatnonzero(ended):
            assert tuple(scores[place]) == results[place].scores
            expected = [np.float32(outcome_of(results[place].ranks, seat)) for seat in range(players)]
            assert outcomes[place].tolist() == expected
        rows = rows[goes_on]


def changed_rules(rng, cards):
    """A deck of so many cards, in which some kinds are common and others missing."""
    deck = rng.choices(CARDS, [rng.random() ** 2 for _ in CARDS], k=cards)
    changes = {card: {"count": min(deck.count(card), MAX_COUNT)} for card in CARDS}
    for card in RANKED:
        changes[card]["points"] = [rng.choice([0, 1, 2, 5, MAX_POINTS]) for _ in range(3)]
    return Rules(bonus_turn=rng.random() < 0.5, deck=changes)


@pytest.mark.parametrize("players", [2, 3, 4])
def test_standard_games_are_the_engines_move_by_move(players):
    steps = play_side_by_side(players, STANDARD, games=40 * TIMES, at_once=20)
    assert sum(len(rows) for _, rows, _ in steps) > 4000


@pytest.mark.parametrize("players", [2, 3, 4])
def test_two_thousand_games_under_changed_rules_are_the_engines_move_by_move(players):
    rng = random.Random(players)
    for _ in range(40 * TIMES):  # Small decks keep the games short.
        rules = changed_rules(rng, sum(HAND_SIZES[:players]) + rng.choice([1, 1, 1, 2, 2, 3, 4, 7]))
        assert list(play_side_by_side(players, rules, games=50, at_once=25))


def test_the_largest_deck_overflows_nothing():
    deck = {
        card: {"count": MAX_COUNT} | ({"points": [MAX_POINTS] * 3} if card in RANKED else {}) for card in Card
    }
    assert list(play_side_by_side(4, Rules(deck=deck), games=2 * TIMES, at_once=2))


@pytest.mark.parametrize(
    ("players", "rules"),
    [(2, STANDARD), (3, STANDARD), (4, STANDARD), (3, changed_rules(random.Random(1), 30))],
)
def test_champion_sees_the_same_situations_and_makes_the_same_choices(players, rules):
    steps = play_side_by_side(players, rules, games=3 * TIMES, at_once=2, estimates=True)
    for step, (compiled, rows, decisions) in enumerate(steps):
        situations = compiled.situations(rows)
        assert np.abs(situations - [situation_of(decision.state) for decision in decisions]).max() < 1e-4
        if step % 10 == 0:
            places, actions, moves = compiled.choices(rows)
            chosen = actions[best_choices(situations, places, moves, players, rules)]
            for number, values in zip(chosen, action_values(decisions), strict=True):
                # Sums that are taken in another order may break a tie the other way.
                assert values[ACTIONS[number]] == pytest.approx(next(iter(values.values())), abs=1e-3)


def test_its_own_dice_and_shuffle_are_fair():
    batch = Batch(60_000, seed=1)
    rolls, hands = batch.observations[:, 18:24].sum(0), batch.observations[:, 61:69].sum(0)
    counts = np.array([rule.count for rule in STANDARD.deck.values()])
    for seen, expected in (rolls, 10_000), (hands, 180_000 * counts / counts.sum()):
        assert ((seen - expected) ** 2 / expected).sum() < 25  # Chi-squared passes this once in 1,000.


def history(batch, steps=200):
    seen = []
    for _ in range(steps):
        outcomes, ended = batch.step(batch.random_actions())
        seen.append([array[:1500].tobytes() for array in (batch.seats, batch.masks, outcomes, ended)])
    return seen, batch.observations[:1500].tobytes()


def test_a_seed_fixes_each_game_whatever_the_threads_and_the_other_games():
    alone = history(Batch(1500, 3, seed=1))
    assert history(Batch(1600, 3, seed=1, threads=3)) == alone
    assert history(Batch(1500, 3, seed=1, threads=None)) == alone
    assert history(Batch(1500, 3, seed=2)) != alone
    assert history(Batch(10), 1) != history(Batch(10), 1)


@pytest.mark.parametrize(
    ("actions", "message"),
    [
        ([0, 0, 2], r"Action 2 \(bust\) is not legal in game 2\. Legal: 0 \(stop\), 1 \(roll\)"),
        ([0, 256, 0], "Action 256 is not legal in game 1"),
        ([0, -1, 0], "Action -1 is not legal"),
        ([0, 0], r"each of the 3 games.* shape \(2,\)"),
        ([0.0, 1.0, 0.5], "type float64"),
        (["stop"] * 3, "one whole number"),
        (None, "one whole number"),
    ],
)
def test_an_illegal_action_changes_nothing(actions, message):
    batch = Batch(3, seed=1)
    with pytest.raises(IllegalAction, match=message):
        batch.step(actions)
    assert history(batch) == history(Batch(3, seed=1))


def test_writing_into_the_arrays_changes_no_game_and_no_later_observation():
    batch = Batch(3, seed=1)
    batch.observations[:], batch.masks[:], batch.seats[:] = 7, True, 9
    with pytest.raises(IllegalAction):
        batch.step([2, 2, 2])
    assert history(batch) == history(Batch(3, seed=1))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"count": 0}, "count must be a whole number from 1 to 1,000,000"),
        ({"count": 2.5}, "count must be"),
        ({"players": 5}, "2 to 4 players"),
        ({"seed": -1}, "seed must be"),
        ({"rules": {}}, "must be an sdk.Rules"),
        ({"threads": 0}, "threads must be"),
    ],
)
def test_a_bad_option_is_named(options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        Batch(**{"count": 1} | options)


@pytest.mark.process
def test_compiling_is_announced_and_done_once(tmp_path):
    code = """
import numpy as np
from sdk.learning.compiled import kernels, state
kernels.first_illegal(np.zeros(0, int), np.zeros(0, int), np.zeros(0, state.GAME))
"""
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    first, second = (
        subprocess.run([sys.executable, "-c", code], env=environment, capture_output=True, check=True).stderr
        for _ in range(2)
    )
    assert (first.startswith(b"Compiling the batched engine"), second) == (True, b"")


@pytest.mark.process
def test_without_numba_a_trained_bot_works_and_the_batch_names_the_extra():
    code = "import sys; sys.modules['numba'] = None; from sdk.learning import *; print('loaded'); Batch(1)"
    run = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert run.stdout == "loaded\n"
    assert "pip install 'trash-pandas-arena[learning]'" in run.stderr
