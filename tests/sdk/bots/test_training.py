"""scripts/train-champion, and that its simulator plays the engine's game."""

import random
import shutil

import numpy as np
import pytest

from engine import Game, Source
from engine.cards import CARDS, TOKENS
from scripts.training.simulator import NONE, Simulator
from sdk.bots.judging.afterstates import move_number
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


@pytest.mark.parametrize("players", [2, 3, 4])
def test_the_simulator_agrees_with_the_engine_on_situations_legal_moves_and_scores(players):
    for seed in range(6):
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
