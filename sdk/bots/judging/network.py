"""The neural network that values an afterstate: its chance of winning, and its final margin in points."""

from functools import cache
from pathlib import Path
from typing import Self

import numpy as np

from sdk.bots.judging.situation import Floats

WEIGHTS_FILE = Path(__file__).with_name("weights.npz")
POINTS_SCALE = 10
"""The second output is the margin divided by this."""
WINS_PER_POINT = 0.015
"""What a point of margin counts for beside the chance of winning. It keeps a decided game played well."""


class ValueNetwork:
    """Layers of rectified linear units. `weights` has each layer's matrix, and then its biases."""

    def __init__(self, weights: list[Floats]) -> None:
        self.weights = weights

    @classmethod
    def load(cls, file: Path) -> Self:
        with np.load(file) as stored:
            return cls([stored[name] for name in stored.files])

    def layers(self, inputs: Floats) -> list[Floats]:
        """Return the inputs, each hidden layer's values and the outputs, with a row for each afterstate."""
        layers = [inputs]
        for matrix, biases in zip(self.weights[::2], self.weights[1::2], strict=True):
            if len(layers) > 1:
                np.maximum(layers[-1], 0, out=layers[-1])
            layers.append(layers[-1] @ matrix)
            layers[-1] += biases
        return layers

    def values(self, inputs: Floats) -> Floats:
        """Return a row of two numbers for each row of inputs: the chance of winning, and the margin."""
        return values_of(self.layers(inputs)[-1])


def values_of(outputs: Floats) -> Floats:
    return np.stack([(1 + np.tanh(outputs[..., 0] / 2)) / 2, outputs[..., 1] * POINTS_SCALE], axis=-1)


def merit(values: Floats) -> Floats:
    """Combine the two values into the one by which actions are chosen."""
    merits: Floats = values[..., 0] + WINS_PER_POINT * values[..., 1]
    return merits


@cache
def trained_network() -> ValueNetwork:
    return ValueNetwork.load(WEIGHTS_FILE)
