"""Arenas with thousands of versions, well mixed or not, as lists of games between two."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from benchmarks.simulations.field import SPREAD
from sdk.stats.pairs import Floats, Indexes, Pairs, pairs_of_wins
from sdk.stats.ratings import fit_pairs

_VERSIONS_PER_BOT = 10
_STEP = 30.0
"""The SD of the change from one version to the next, in Elo."""


class History(NamedTuple):
    """Version `v` belongs to the bot `v % bots`, and replaces version `v - bots`."""

    bots: int
    elos: Floats
    winners: Indexes
    losers: Indexes

    @property
    def before(self) -> dict[int, int]:
        return {version: version - self.bots for version in range(self.bots, len(self.elos))}

    @property
    def pairs(self) -> Pairs:
        return pairs_of_wins(len(self.elos), self.winners, self.losers, np.ones(len(self.winners)))


Shape = Callable[[int, Generator], History]


def well_mixed(versions: int, rng: Generator) -> History:
    """Each version plays 200 games, every one against a version drawn from all."""
    one, other = rng.integers(versions, size=(2, 100 * versions))
    return _play(versions, versions // _VERSIONS_PER_BOT, one, other, rng)


def year_of_ladder(versions: int, rng: Generator) -> History:
    """Each version plays about 240 games, six at a time, against the versions of its own time."""
    return _among_contemporaries(versions, versions // _VERSIONS_PER_BOT, rng)


def long_chain(versions: int, rng: Generator) -> History:
    """The same among only 20 bots, so that the first and last versions are many steps apart."""
    return _among_contemporaries(versions, 20, rng)


def cliques(versions: int, rng: Generator, size: int = 40) -> History:
    """Each version plays 200 games in a clique. A clique has about six games with others."""
    one = rng.integers(versions, size=100 * versions)
    other = (one // size * size + rng.integers(size, size=len(one))) % versions
    between = 3 * versions // size
    other[:between] = rng.integers(versions, size=between)
    return _play(versions, versions // _VERSIONS_PER_BOT, one, other, rng)


def small_cliques(versions: int, rng: Generator) -> History:
    """Cliques of five are too many for the fit to give each a cluster, which is its hardest case."""
    return cliques(versions, rng, size=5)


SHAPES = well_mixed, year_of_ladder, long_chain, cliques, small_cliques


class Errors(NamedTuple):
    """How far the fit for large fields is from the exact one."""

    elo: float
    """The most that any version's lead is off, of those that games link to the version before."""
    margins: Floats
    """The share by which each rating's margin is off."""
    margins_of_leads: Floats


def errors(history: History) -> Errors:
    pairs, before = history.pairs, history.before
    ours, exact = (fit_pairs(pairs, 2, before, exact_up_to=limit) for limit in (100, pairs.bots))
    ratings, true_ratings = np.array(ours.ratings), np.array(exact.ratings)
    leads, true_leads = np.array(list(ours.leads.values())), np.array(list(exact.leads.values()))
    return Errors(
        np.abs(leads - true_leads)[true_leads[:, 2] == 0, 0].max(),
        np.abs(ratings[:, 1] / true_ratings[:, 1] - 1),
        np.abs(leads[:, 1] / true_leads[:, 1] - 1),
    )


def coverage_of_leads(shape: Shape, versions: int, rng: Generator) -> float:
    """Give the share of versions whose interval holds their true lead over the version before."""
    history = shape(versions, rng)
    leads, elos = fit_pairs(history.pairs, 2, history.before).leads, history.elos
    covered = [
        abs(elos[new] - elos[old] - leads[new].elo) <= leads[new].margin
        for new, old in history.before.items()
    ]
    return float(np.mean(covered))


def _among_contemporaries(versions: int, bots: int, rng: Generator) -> History:
    one = rng.integers(versions, size=20 * versions)
    other = one + rng.integers(1, bots, size=len(one))
    other[other >= versions] -= bots
    return _play(versions, bots, np.repeat(one, 6), np.repeat(other, 6), rng)


def _play(versions: int, bots: int, one: Indexes, other: Indexes, rng: Generator) -> History:
    steps = rng.normal(0, _STEP, (versions // bots, bots))
    steps[0] = rng.normal(0, SPREAD, bots)
    # A long line of versions is scaled back, or its bots would drift too far apart to be worth pairing.
    elos = steps.cumsum(axis=0)
    elos = (elos * SPREAD / elos.std(axis=1, keepdims=True)).ravel()
    one, other = one[one != other], other[one != other]
    has_won = rng.logistic(0, 400 / np.log(10), len(one)) < elos[one] - elos[other]
    return History(bots, elos, np.where(has_won, one, other), np.where(has_won, other, one))
