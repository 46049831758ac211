"""scripts/train-champion. tests/sdk/learning/test_batch.py holds its games to the engine's."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from scripts.training.td_learning import LAMBDA, returns
from sdk.bots.judging.network import ValueNetwork, trained_network
from sdk.learning.compiled.state import NONE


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
