"""Bradley-Terry ratings on the Elo scale, with 95% intervals. docs/ratings.md has the method."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sdk.stats.tally import Totals

Floats = NDArray[np.float64]

MEAN = 1500.0
PRIOR_SD = 1000.0

_Z95 = 1.959964
_ELO_PER_LOGIT = 400 / math.log(10)
_PRIOR_PRECISION = (_ELO_PER_LOGIT / PRIOR_SD) ** 2
_MAX_STEPS = 200
_CONVERGED = 1e-5


class FittedRating(NamedTuple):
    elo: float
    margin: float
    """Half the width of the 95% interval."""


UNRATED = FittedRating(MEAN, _Z95 * PRIOR_SD)


def rate(totals: Mapping[str, Totals], table_size: int) -> dict[str, FittedRating]:
    """A rating for every label."""
    labels = sorted(totals)  # Even the rounding errors must not depend on the order of the games.
    place = {label: index for index, label in enumerate(labels)}
    wins = np.zeros((len(labels), len(labels)))
    for row, label in zip(wins, labels, strict=True):
        for games, worth in (totals[label].beat, 1.0), (totals[label].tied, 0.5):
            others = np.fromiter(map(place.__getitem__, games), np.intp, len(games))
            row[others] += worth * np.fromiter(games.values(), np.float64, len(games))
    np.fill_diagonal(wins, 0)
    return dict(zip(labels, fit(wins, table_size), strict=True))


def fit(wins: Floats, table_size: int) -> list[FittedRating]:
    """`wins[a, b]` is the games in which `a` outranked `b`, a tie counting half for each."""
    ratings = [UNRATED] * len(wins)
    played = np.flatnonzero(wins.sum(axis=0) + wins.sum(axis=1))
    if not played.size:
        return ratings
    # The pairs of one game are not independent, so they say less than as many separate games.
    wins = wins[np.ix_(played, played)] / ((table_size + 1) / 3)
    meetings = wins + wins.T
    strengths, hessian = _most_likely(wins, meetings)

    weights = meetings.sum(axis=1) / meetings.sum()
    covariance = np.linalg.inv(hessian)
    with_mean = covariance @ weights
    variances = np.diag(covariance) - 2 * with_mean + weights @ with_mean
    elos = MEAN + _ELO_PER_LOGIT * (strengths - weights @ strengths)
    margins = _Z95 * _ELO_PER_LOGIT * np.sqrt(np.maximum(variances, 0))
    for index, elo, margin in zip(played.tolist(), elos.tolist(), margins.tolist(), strict=True):
        ratings[index] = FittedRating(elo, margin)
    return ratings


def _most_likely(wins: Floats, meetings: Floats) -> tuple[Floats, Floats]:
    """Newton's method. Gives the strengths in logits, and the Hessian of the loss there."""
    strengths = np.zeros(len(wins))
    for _ in range(_MAX_STEPS):
        chances = _chances(strengths)
        information = meetings * chances * (1 - chances)
        hessian = np.diag(information.sum(axis=1) + _PRIOR_PRECISION) - information
        step = np.linalg.solve(hessian, _slope(strengths, chances, wins, meetings))
        if np.abs(step).max() < _CONVERGED:
            break
        # With lopsided results a long step can overshoot without bound. A short one can't.
        while np.ptp(step) > 1 and _overshoots(strengths, step, wins, meetings):
            step /= 2
        strengths += step
    return strengths + step, hessian


def _chances(strengths: Floats) -> Floats:
    halves = strengths / 2
    return 0.5 + 0.5 * np.tanh(halves[:, None] - halves)  # The logistic curve, in a form that can't overflow.


def _slope(strengths: Floats, chances: Floats, wins: Floats, meetings: Floats) -> Floats:
    surprise: Floats = (wins - meetings * chances).sum(axis=1)
    return surprise - _PRIOR_PRECISION * strengths


def _overshoots(strengths: Floats, step: Floats, wins: Floats, meetings: Floats) -> bool:
    there = strengths + step
    return bool(_slope(there, _chances(there), wins, meetings) @ step < 0)
