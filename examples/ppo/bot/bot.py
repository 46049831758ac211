"""Plays the policy that ../train.py writes to weights.npz, with numpy alone. It is for tables of two."""

from functools import cache
from pathlib import Path

import numpy as np

from sdk.learning import ACTIONS, action_mask, observation

WEIGHTS = Path(__file__).with_name("weights.npz")


def inputs(observations):
    """Scale rows of observations, with our own seat first, so that one lesson serves both seats."""
    is_second = observations[:, 1:2]
    first, second = observations[:, 93:128], observations[:, 128:163]
    ours, theirs = np.where(is_second, second, first), np.where(is_second, first, second)
    lead = np.clip(ours[:, 11:19] - theirs[:, 11:19], -3, 3)  # In the cards known to be stashed.
    turn, deck, cards = observations[:, 8:60], observations[:, 60:61], observations[:, 61:93]
    tokens = observations[:, 24:30].sum(1, keepdims=True) > np.arange(1, 5)
    parts = [turn, tokens, deck / 20, np.sqrt(cards), lead / 2, np.sqrt(ours[:, 1:3]), np.sqrt(theirs[:, 1:])]
    return np.hstack(parts, dtype=np.float32)


@cache
def layers():
    with np.load(WEIGHTS) as stored:
        arrays = [stored[name] for name in stored.files]
    return list(zip(arrays[::2], arrays[1::2], strict=True))


def decide(decision):
    numbers = inputs(np.array([observation(decision)], np.float32))[0]
    for matrix, biases in layers():
        scores = matrix @ numbers + biases
        numbers = np.maximum(scores, 0)
    return ACTIONS[np.where(action_mask(decision), scores, -np.inf).argmax()]
