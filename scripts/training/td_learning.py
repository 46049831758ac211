"""Learns the value network by self-play and TD(lambda), in rounds of playing and then fitting."""

from collections import deque
from itertools import cycle, pairwise

import numpy as np

from engine.rules import STANDARD
from sdk.bots.judging.afterstates import afterstates
from sdk.bots.judging.evaluation import best_of_each
from sdk.bots.judging.features import features
from sdk.bots.judging.move_order import can_wait
from sdk.bots.judging.network import POINTS_SCALE, ValueNetwork, merit, values_of
from sdk.learning.compiled.games import CompiledGames
from sdk.learning.compiled.state import NONE

HIDDEN_UNITS = (128, 64)
TABLES = (2, 2, 2, 3, 2, 2, 2, 4)
"""The size of the table in each round, over and over. The samples of one such cycle are kept to fit to."""
GAMES_AT_ONCE = 256
STEPS_A_ROUND = 128
BATCHES_A_ROUND = 64
LAMBDA = 0.6
RANDOM_MOVES = 0.03
"""Without them, nothing would be learned of bad moves, and a review must put a price on those."""
MERIT_NOISE = 0.002
"""Makes close rivals to the best move get played too."""
BATCH = 512
AVERAGED_BATCHES = 300
LEARNING_RATE = 1e-3
WEIGHT_DECAY = 0.01
MARGIN_WEIGHT = 2.0


class Learner:
    def __init__(self, seed, network=None):
        self.rng = np.random.default_rng(seed)
        self.batches = {
            players: CompiledGames(
                GAMES_AT_ONCE, players, int(self.rng.integers(2**63)), STANDARD, estimates=True
            )
            for players in (2, 3, 4)
        }
        self._tables, self._samples = cycle(TABLES), deque(maxlen=len(TABLES))
        self.network = network or self._untrained()
        self.average = ValueNetwork([each.copy() for each in self.network.weights])
        """The network's running average, which is less noisy. It plays the games, and is the result."""
        self.games_played = self._updates = 0
        self._moments = [(np.zeros_like(each), np.zeros_like(each)) for each in self.network.weights]

    def _untrained(self):
        batch = self.batches[2]
        games, _, moves = batch.choices(batch.every)
        inputs = len(features(afterstates(batch.situations(batch.every)[games], moves, 2), STANDARD))
        weights = []
        for before, after in pairwise((inputs, *HIDDEN_UNITS, 2)):
            weights += [self.rng.normal(0, before**-0.5, (before, after)), np.zeros(after)]
        weights[-2] /= 10
        return ValueNetwork([each.astype(np.float32) for each in weights])

    def learn_a_round(self, rate):
        """Play, and fit to the latest games. `rate` is from 0 to 1. Returns the margin's RMS error."""
        self._samples.append(self._play(self.batches[next(self._tables)]))
        return np.mean([self._fit(*self._batch(), rate) for _ in range(BATCHES_A_ROUND)]) ** 0.5

    def _batch(self):
        parts = []
        for inputs, targets in self._samples:
            rows = self.rng.integers(len(inputs), size=BATCH // len(self._samples))
            parts.append((inputs[rows], targets[rows]))
        return [np.concatenate(part) for part in zip(*parts, strict=True)]

    def _play(self, batch):
        """Play some steps of every game. Return the inputs of the afterstates reached, and their targets."""
        steps, reached = [], []
        for _ in range(STEPS_A_ROUND):
            seats, situations = batch.seats.copy(), batch.situations(batch.every)
            games, actions, moves = batch.choices(batch.every)
            is_due = ~can_wait(situations[games], moves)
            is_random = self._random_moves(np.bincount(games))
            games, actions, moves, is_due, is_random = np.compress(
                is_due | is_random, [games, actions, moves, is_due, is_random], 1
            )
            inputs = features(afterstates(situations[games], moves, batch.players), STANDARD).T
            values = self.average.values(inputs)
            merits = np.where(is_due, merit(values), -100)
            noise = MERIT_NOISE * self.rng.standard_normal(len(merits))
            best, chosen = (
                best_of_each(games, merits),
                best_of_each(games, merits + noise + 1000 * is_random),
            )
            scores, _, ended = batch.step(batch.every, actions[chosen])
            steps.append((seats, values[best], values[chosen], np.where(ended[:, None], scores, NONE)))
            reached.append(inputs[chosen])
        self.games_played += sum((scores[:, 0] != NONE).sum() for *_, scores in steps)
        targets = np.concatenate(returns(steps))
        is_known = ~np.isnan(targets[:, 0])
        return np.concatenate(reached)[is_known], targets[is_known]

    def _random_moves(self, choices):
        """Mark one of the legal moves in a few of the games."""
        places = choices.cumsum() - choices + self.rng.integers(choices)
        is_random = np.zeros(choices.sum(), bool)
        is_random[places] = self.rng.random(len(choices)) < RANDOM_MOVES
        return is_random

    def _fit(self, inputs, targets, rate):
        """Take one step of AdamW: on cross-entropy for the win, and squared error for the margin."""
        weights, (*layers, outputs) = self.network.weights, self.network.layers(inputs)
        errors = values_of(outputs) - targets
        slope, gradients = errors * np.float32([1, MARGIN_WEIGHT / POINTS_SCALE]) / len(inputs), []
        for layer, matrix in zip(layers[::-1], weights[-2::-2], strict=True):
            gradients = [layer.T @ slope, slope.sum(0), *gradients]
            if layer is not inputs:
                slope = (slope @ matrix.T) * (layer > 0)
        self._updates += 1
        size = LEARNING_RATE * rate * min(1, self._updates / 300)
        for each, gradient, (mean, square) in zip(weights, gradients, self._moments, strict=True):
            gradient += 1e-12  # Keeps the averages of an idle unit from becoming subnormal, which is slow.
            mean += 0.1 * (gradient - mean)
            square += max(0.002, 1 / self._updates) * (gradient * gradient - square)
            each -= size * (mean / (np.sqrt(square) + 1e-7) + WEIGHT_DECAY * each)
        for average, each in zip(self.average.weights, weights, strict=True):
            average += (each - average) / AVERAGED_BATCHES
        return np.mean(errors[:, 1] ** 2)


def returns(steps):
    """Work back through the steps for each one's TD(lambda) targets: NaN if its seat did not move again.

    A seat's afterstate is worth what its best next move is. When it explored instead, the difference
    between the two is added back, so that the values are those of a seat that makes no random moves.
    """
    games, players = steps[0][-1].shape
    ahead, every, targets = np.full((games, players, 2), np.nan, np.float32), np.arange(games), []
    for seats, best, chosen, scores in reversed(steps):
        is_over = scores[:, 0] != NONE
        ahead[is_over] = outcomes(scores[is_over])
        targets.append(ahead[every, seats])
        ahead[every, seats] = best + LAMBDA * np.nan_to_num(targets[-1] - chosen)
    return targets[::-1]


def outcomes(scores):
    """By game and seat: the share of the win, and the margin over the mean of the others' scores."""
    wins = scores == scores.max(1, keepdims=True)
    others = (scores.sum(1, keepdims=True) - scores) / (scores.shape[1] - 1)
    return np.stack([wins / wins.sum(1, keepdims=True), scores - others], axis=-1)
