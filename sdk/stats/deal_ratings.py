"""Fits the margins of ratings to duplicate games, by a sandwich estimate whose unit is the deal."""

from collections.abc import Sequence

import numpy as np

from sdk.stats.deals import Deals, variance_ratio
from sdk.stats.pairs import Floats, Pairs, connected_roots


def variance_changes(
    deals: Deals, labels: Sequence[str], pairs: Pairs, strengths: Floats, weights: Floats, prior: float
) -> Floats:
    """Give what each rating's variance gains when deals are the unit, in logits squared. It is mostly a loss.

    `labels` names the bots of `pairs`. The rest is from the fit: their strengths in logits, their weights in
    their group's mean, and the prior's precision.
    """
    place = {label: index for index, label in enumerate(labels)}
    tables = np.array([[place[bot] for bot in deal.bots] for deal in deals])
    points = np.array([deal.half_points for deal in deals]) / 2
    counts, size = np.array(list(deals.values()), float), tables.shape[1]
    worth = 3 / (size + 1)  # As in the fit.
    chances = 0.5 + 0.5 * np.tanh((strengths[:, None] - strengths) / 2)

    # A game that all forfeited gives no points, and the fit doesn't see it.
    games = points.sum(axis=1) / (size * (size - 1) / 2)
    rows, columns = tables[:, :, None], tables[:, None, :]
    surprises = worth * (points - games[:, None] * (chances[rows, columns].sum(axis=2) - 0.5))
    observed, met = np.zeros_like(chances), np.zeros_like(chances)
    np.add.at(
        observed, (rows, columns), counts[:, None, None] * surprises[:, :, None] * surprises[:, None, :]
    )
    np.add.at(met, (rows, columns), (counts * games)[:, None, None])
    expected = _information(worth * met, chances)

    information = _information(worth * _games_between(pairs), chances)
    groups = connected_roots(pairs.bots, pairs.one, pairs.other)
    from_mean = np.eye(pairs.bots) - weights[:, None] * (groups[:, None] == groups)
    # Column i says how far a surprise in each bot's points moves rating i.
    effects = np.linalg.solve(information + prior * np.eye(pairs.bots), from_mean)

    def variances(of_points: Floats) -> Floats:
        each: Floats = (effects * (of_points @ effects)).sum(axis=0)
        return each

    even_deals = expected.diagonal() / (worth * size * (size - 1) / 4)
    freedom = max(0, 1 - (len(np.unique(tables)) - 1) / (counts.sum() * (size - 1)))
    measured = zip(variances(observed), variances(expected), even_deals, strict=True)
    ratios = np.array([variance_ratio(seen, usual, even, freedom) for seen, usual, even in measured])
    changes: Floats = (ratios - 1) * variances(information)
    return changes


def _games_between(pairs: Pairs) -> Floats:
    games = np.zeros((pairs.bots, pairs.bots))
    games[pairs.one, pairs.other] = games[pairs.other, pairs.one] = pairs.games
    return games


def _information(games: Floats, chances: Floats) -> Floats:
    """Give the covariance of the bots' points, were these games between each two independent."""
    spreads = games * chances * (1 - chances)
    covariance: Floats = np.diag(spreads.sum(axis=1)) - spreads
    return covariance
