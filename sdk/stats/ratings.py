"""Bradley-Terry ratings on the Elo scale, with 95% intervals. docs/ratings.md has the method."""

import math
from collections.abc import Collection, Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sdk.stats.deal_ratings import variance_changes
from sdk.stats.deals import Deals
from sdk.stats.hessian import EXACT_UP_TO, Covariance, DenseHessian, SparseHessian
from sdk.stats.pairs import Floats, Pairs, pairs_of_matrix, pairs_of_totals
from sdk.stats.standings import Z95
from sdk.stats.tally import Totals

MEAN = 1500.0
PRIOR_SD = 1000.0

_ELO_PER_LOGIT = 400 / math.log(10)
_PRIOR_PRECISION = (_ELO_PER_LOGIT / PRIOR_SD) ** 2
_MAX_STEPS = 200
_CONVERGED = {DenseHessian: 1e-5, SparseHessian: 2e-4}
"""The length of the last step, in logits. It is still taken, and leaves a far smaller error."""
_REWEIGHINGS = 8


class FittedRating(NamedTuple):
    elo: float
    margin: float
    """Half the width of the 95% interval."""
    isolated: bool = False
    """No chain of games links its group to the main field. Its margin is then `UNRATED`'s, plus its margin
    within the group."""
    weight: float = 0.0
    """Its share in the mean that its group's ratings are measured from."""


UNRATED = FittedRating(MEAN, Z95 * PRIOR_SD)


class FittedLead(NamedTuple):
    """How far one bot is ahead of another."""

    elo: float
    margin: float
    isolated: bool = False
    """No chain of games links the two, so the lead says nothing."""


class Fit(NamedTuple):
    ratings: list[FittedRating]
    leads: dict[int, FittedLead]
    """Of each version over the one before it."""


def rate(
    totals: Mapping[str, Totals], table_size: int, deals: Deals | None = None
) -> dict[str, FittedRating]:
    """Rate every label of a tally. If its games are duplicate, the margins need their `deals`."""
    in_order = dict(sorted(totals.items()))  # Even the rounding errors must not depend on the order of games.
    pairs = pairs_of_totals(in_order)
    ratings = fit_pairs(pairs, table_size).ratings
    if deals:
        ratings = _with_margins_by_deal(ratings, list(in_order), pairs, deals)
    return dict(zip(in_order, ratings, strict=True))


def fit(wins: Floats, table_size: int) -> list[FittedRating]:
    """Rate bots from a table: `wins[a, b]` is the games in which `a` outranked `b`, a tie counting half."""
    return fit_pairs(pairs_of_matrix(wins), table_size).ratings


def fit_pairs(
    pairs: Pairs,
    table_size: int,
    before: Mapping[int, int] | None = None,
    retired: Collection[int] = (),
    exact_up_to: int = EXACT_UP_TO,
) -> Fit:
    """Rate bots, each connected group by itself. `before` gives a version the one that it replaced.

    Bots that are neither replaced nor retired are current, and only they weigh in the mean. The main field is
    the group with the most of them, and then the most games.
    """
    before = before or {}
    earlier = np.full(pairs.bots, -1)
    earlier[list(before)] = list(before.values())
    is_current = np.ones(pairs.bots, bool)
    is_current[[*before.values(), *retired]] = False
    groups = sorted(pairs.groups(), key=lambda group: (-is_current[group[0]].sum(), -group[1].games.sum()))
    ratings, margins_of_leads = [UNRATED] * pairs.bots, dict[int, float]()
    for number, (bots, own) in enumerate(groups):
        hessian = (DenseHessian if len(bots) <= exact_up_to else SparseHessian)(own, _PRIOR_PRECISION)
        strengths, information = _most_likely(own, table_size, hessian)
        covariance = hessian.covariance()
        weights, variances = _reference(covariance, information, is_current[bots])
        elos = MEAN + _ELO_PER_LOGIT * (strengths - weights @ strengths)
        margins = _margins(variances) + (UNRATED.margin if number else 0)
        columns = (column.tolist() for column in (bots, elos, margins, weights))
        for bot, elo, margin, weight in zip(*columns, strict=True):
            ratings[bot] = FittedRating(elo, margin, number > 0, weight)
        if before:
            places = np.searchsorted(bots, earlier[bots]).clip(max=len(bots) - 1)
            new = np.flatnonzero(bots[places] == earlier[bots])
            old = places[new]
            apart = covariance.variances[new] + covariance.variances[old] - 2 * covariance.between(new, old)
            margins_of_leads.update(zip(bots[new].tolist(), _margins(apart).tolist(), strict=True))
    leads = {}
    for later, former in before.items():
        margin = margins_of_leads.get(later, math.hypot(ratings[later].margin, ratings[former].margin))
        lead = ratings[later].elo - ratings[former].elo
        leads[later] = FittedLead(lead, margin, isolated=later not in margins_of_leads)
    return Fit(ratings, leads)


def _with_margins_by_deal(
    ratings: list[FittedRating], labels: list[str], pairs: Pairs, deals: Deals
) -> list[FittedRating]:
    elos, margins, isolated, weights = np.array(ratings).T
    for_isolation = isolated * UNRATED.margin
    variances = ((margins - for_isolation) / Z95 / _ELO_PER_LOGIT) ** 2
    variances += variance_changes(deals, labels, pairs, elos / _ELO_PER_LOGIT, weights, _PRIOR_PRECISION)
    margins = _margins(variances) + for_isolation
    return [rating._replace(margin=margin) for rating, margin in zip(ratings, margins.tolist(), strict=True)]


def _most_likely(
    pairs: Pairs, table_size: int, hessian: DenseHessian | SparseHessian
) -> tuple[Floats, Floats]:
    """Find the strengths, in logits, by Newton's method. Also gives the Fisher information on each bot."""
    # The pairs of one game are not independent, so they say less than as many separate games.
    worth = 3 / (table_size + 1)

    def slope_and_information(strengths: Floats) -> tuple[Floats, Floats]:
        # This is the logistic curve, in a form that can't overflow.
        chances = 0.5 + 0.5 * np.tanh((strengths[pairs.one] - strengths[pairs.other]) / 2)
        expected = pairs.games * chances
        surprise = pairs.wins - expected
        slope = worth * pairs.sum_by_bot(surprise, -surprise) - _PRIOR_PRECISION * strengths
        return slope, worth * expected * (1 - chances)

    won = pairs.sum_by_bot(pairs.wins, pairs.games - pairs.wins)
    strengths = np.log((won + 1) / (pairs.sum_by_bot(pairs.games, pairs.games) - won + 1)).clip(-3, 3)
    slope, information = slope_and_information(strengths)
    for _ in range(_MAX_STEPS):
        hessian.update(information)
        step = hessian.solve(slope)
        if np.abs(step).max() < _CONVERGED[type(hessian)]:
            break
        slope, information = slope_and_information(strengths + step)
        # With lopsided results a long step can overshoot without bound. A short one can't.
        while np.ptp(step) > 1 and slope @ step < 0:
            step /= 2
            slope, information = slope_and_information(strengths + step)
        strengths += step
    return strengths + step, pairs.sum_by_bot(information, information)


def _reference(
    covariance: Covariance, information: Floats, is_current: NDArray[np.bool_]
) -> tuple[Floats, Floats]:
    """Weigh the bots in the mean that ratings are measured from, and give each one's variance from that mean.

    A bot weighs as much as is known of its place. Its information alone would overrate a few bots that know
    each other well but the rest hardly at all, so its variance counts too, and the two are found by turns.
    """
    members = is_current if is_current.sum() > 1 else np.ones_like(is_current)

    def variances_from(weights: Floats) -> Floats:
        with_mean = covariance.times(weights)
        variances: Floats = np.maximum(covariance.variances - 2 * with_mean + weights @ with_mean, 0)
        return variances

    weights = members / members.sum()
    for _ in range(_REWEIGHINGS):
        weights = members / (1 / (information + _PRIOR_PRECISION) + variances_from(weights))
        weights /= weights.sum()
    return weights, variances_from(weights)


def _margins(variances: Floats) -> Floats:
    margins: Floats = Z95 * _ELO_PER_LOGIT * np.sqrt(np.maximum(variances, 0))
    return margins
