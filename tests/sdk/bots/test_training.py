"""scripts/train-champion, and that its simulator plays the engine's game."""

import random
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from engine import Game, Source
from engine.cards import CARDS, TOKENS
from scripts.training.simulator import NONE, Simulator
from scripts.training.td_learning import LAMBDA, returns
from sdk.bots.judging.afterstates import move_number
from sdk.bots.judging.network import ValueNetwork, trained_network
from sdk.bots.judging.situation import situation_of

pytestmark = pytest.mark.skipif(not shutil.which("cc"), reason="Training needs a C compiler.")


def outcomes_of_chance(events):
    for event in events:
        if event.type == "roll":
            yield TOKENS.index(event.token)
        elif event.type == "draw":
            yield from map(CARDS.index, event.cards)
        elif event.type == "reveal" or (event.type == "steal" and event.source is not Source.FACE_UP):
            yield CARDS.index(event.card)


@pytest.mark.process
@pytest.mark.parametrize("players", [2, 3, 4])
def test_the_simulator_agrees_with_the_engine_on_situations_legal_moves_and_scores(players):
    for seed in range(3):
        game, rng, steps = Game(players, seed), random.Random(seed), []
        while not game.result:
            legal = [move_number(action, game.seat, players) for action in game.legal_actions]
            place = rng.randrange(len(legal))
            steps.append((game.seat, situation_of(game.view(game.seat)), sorted(legal), legal[place]))
            game.apply(game.legal_actions[place])

        simulator = Simulator(1, players, np.random.default_rng(0), list(outcomes_of_chance(game.events)))
        scores = [NONE] * players
        for seat, situation, legal, move in steps:
            seats, situations, _, moves = simulator.observe()
            assert (scores, seats[0], moves.tolist()) == ([NONE] * players, seat, legal)
            assert np.abs(situations[0] - situation).max() < 1e-4
            [scores] = simulator.step([move]).tolist()
        assert tuple(scores) == game.result.scores


def test_a_target_comes_from_the_seats_next_move_and_ignores_what_exploring_cost():
    def step(seat, best, chosen, scores=(NONE, NONE)):
        return np.array([seat]), np.array([best]), np.array([chosen]), np.array([scores])

    even = (0.5, 0.0)
    steps = [
        step(0, even, even),
        step(0, (0.8, 4.0), (0.6, 1.0)),
        step(1, even, even, (9, 7)),
        step(0, even, even),
    ]
    first, second, last, next_game = (target[0] for target in returns(steps))
    assert (second.tolist(), last.tolist()) == ([1, 2], [0, -2])
    assert first == pytest.approx([0.8 + LAMBDA * (1 - 0.6), 4 + LAMBDA * (2 - 1)])
    assert np.isnan(next_game).all()


@pytest.mark.process
def test_the_script_writes_weights_of_the_shape_that_is_shipped(tmp_path):
    script, file = Path(__file__).parents[3] / "scripts" / "train-champion", tmp_path / "weights.npz"
    assert b"Round 1: " in subprocess.check_output([sys.executable, script, "1", "--out", file])
    weights = ValueNetwork.load(file).weights
    assert [each.shape for each in weights] == [each.shape for each in trained_network().weights]
    assert all(np.isfinite(each).all() and each.any() for each in weights)
