"""The linear algebra of the ratings: solving with the Hessian of the fit, and reading its inverse.

The Hessian is H = D - A. A holds the information in each pair's games, and the diagonal D holds each bot's
sum of that, plus the prior's. Its inverse is the covariance of the strengths. A small group gets a dense
matrix and exact answers. A large one gets work that grows only with the number of pairs.
"""

from collections.abc import Callable, Iterator
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sdk.stats.pairs import Floats, Indexes, Pairs, connected_roots, merge_pairs

Columns = NDArray[np.floating[Any]]
"""A row for each bot. Single precision is used where it will do, because it halves time and memory."""

EXACT_UP_TO = 1000

_BOTS_PER_CLUSTER = 8
_MAX_CLUSTERS = 512
_ELEMENTS_PER_BLOCK = 8192
_ROWS_AT_ONCE = 256
_MAX_ITERATIONS = 500
_DRAWS_AT_ONCE = 32
_MAX_DRAWS = 256
_WANTED_NOISE = 0.01
"""The root mean square of the share by which margins may be off, at which no more draws are made."""
_WORK_FOR_DRAWS = 60_000_000
"""In elements of A multiplied. It is counted rather than timed, so that a fit is repeatable."""


class Covariance(NamedTuple):
    """The inverse of a Hessian, or what can be read of it without forming it."""

    variances: Floats
    times: Callable[[Floats], Floats]
    """Multiplies it by a vector."""
    between: Callable[[Indexes, Indexes], Floats]
    """Gives its elements for pairs of different bots."""


class DenseHessian:
    def __init__(self, pairs: Pairs, prior: float) -> None:
        self._prior = prior
        self._pairs = pairs

    def update(self, information: Floats) -> None:
        """Set the information in each pair's games."""
        bots, one, other = self._pairs[:3]
        self._matrix = _dense(bots, one, other, information, self._prior)

    def solve(self, slope: Floats) -> Floats:
        return np.linalg.solve(self._matrix, slope).astype(np.float64, copy=False)

    def covariance(self) -> Covariance:
        inverse = np.linalg.inv(self._matrix).astype(np.float64, copy=False)
        return Covariance(np.diag(inverse), inverse.__matmul__, lambda one, other: inverse[one, other])


class SparseHessian:
    """Solves by conjugate gradients, helped by an exact solution for clusters of bots that move as one.

    Without the clusters, a year's chain of versions or cliques with few games between them would take
    hundreds of iterations, and the doubt that a whole clique shares would be left to random draws.
    """

    def __init__(self, pairs: Pairs, prior: float) -> None:
        self._prior = prior
        self._pairs = pairs
        self._cluster = _clusters(pairs, min(pairs.bots // _BOTS_PER_CLUSTER, _MAX_CLUSTERS))
        self._sizes = np.bincount(self._cluster)
        self._by_cluster = np.argsort(self._cluster, kind="stable")
        self._blocks = list(_blocks(pairs))
        self._work = 0

    def update(self, information: Floats) -> None:
        """Set the information in each pair's games."""
        pairs, cluster = self._pairs, self._cluster
        self._information = information
        self._diagonal = pairs.sum_by_bot(information, information) + self._prior
        self._elements = self._by_block(information)
        ends = cluster[pairs.one], cluster[pairs.other]
        self._of_clusters = np.linalg.inv(
            _dense(len(self._sizes), *ends, information, self._sizes.astype(np.float64) * self._prior)
        )

    def solve(self, slope: Floats) -> Floats:
        """Solve roughly, since the next of Newton's steps mends what is left."""
        return self._solve(slope[:, None], tolerance=0.03)[:, 0].astype(np.float64, copy=False)

    def covariance(self) -> Covariance:
        """Estimate the inverse S, from the identity S = 1/D + (1/D) A (1/D) + M S M', where M = (1/D) A.

        The first two terms are exact, and nearly all of it in a well-mixed field. The last is held as F F'.
        Some columns of F are the clusters' part of S, also exact. The others are random draws of the rest.
        """
        pairs, diagonal = self._pairs, self._diagonal
        self._elements = [elements.astype(np.float32) for elements in self._elements]
        of_clusters = self._factor_of_clusters()
        factors = of_clusters, self._factor_of_the_rest(1 / diagonal + _spread(of_clusters))

        def times(vector: Floats) -> Floats:
            near = self._product(self._elements, (vector / diagonal)[:, None].astype(np.float32))[:, 0]
            far = sum(factor @ (vector.astype(np.float32) @ factor) for factor in factors)
            result: Floats = (vector + near) / diagonal + far
            return result

        def between(one: Indexes, other: Indexes) -> Floats:
            codes = pairs.one * pairs.bots + pairs.other
            wanted = np.minimum(one, other) * pairs.bots + np.maximum(one, other)
            place = np.searchsorted(codes, wanted).clip(max=len(codes) - 1)
            elements: Floats = self._information[place] * (codes[place] == wanted)
            elements /= diagonal[one] * diagonal[other]
            for start, factor in product(range(0, len(one), _ROWS_AT_ONCE), factors):
                some = slice(start, start + _ROWS_AT_ONCE)
                elements[some] += _dot_rows(factor[one[some]], factor[other[some]])
            return elements

        return Covariance(1 / diagonal + sum(_dot_rows(factor, factor) for factor in factors), times, between)

    def _factor_of_clusters(self) -> Columns:
        count = len(self._sizes)
        root = np.linalg.cholesky((self._of_clusters + self._of_clusters.T) / 2).astype(np.float32)
        factor = np.empty((self._pairs.bots, count), np.float32)
        for block, elements in zip(self._blocks, self._elements, strict=True):
            cells = np.arange(len(block.bots))[:, None] * count + self._cluster[block.opponents]
            to_clusters = np.bincount(cells.ravel(), elements.ravel(), len(block.bots) * count)
            shares = to_clusters.reshape(-1, count) / self._diagonal[block.bots, None]
            factor[block.bots] = shares.astype(np.float32) @ root
        return factor

    def _factor_of_the_rest(self, known: Floats) -> Columns:
        """Draw errors that the clusters don't explain, until they add little noise to what is `known`."""
        rng, bots = np.random.default_rng(0), self._pairs.bots

        def signs(*shape: int) -> Columns:
            return (2 * rng.integers(2, size=shape, dtype=np.int8) - 1).astype(np.float32)

        # A slope whose covariance is H needs a random sign for each pair in each draw. The product of its two
        # bots' signs will do, since no two pairs' products are correlated, and that is one product with A.
        roots = self._by_block(np.sqrt(self._information, dtype=np.float32) * signs(len(self._information)))
        for block, elements in zip(self._blocks, roots, strict=True):
            elements[block.opponents < block.bots[:, None]] *= -1
        draws: list[Columns] = []
        squares, self._work = np.zeros(bots), 0
        while True:
            of_bots = signs(bots, _DRAWS_AT_ONCE)
            slopes = of_bots * self._product(roots, of_bots) + self._prior**0.5 * signs(bots, _DRAWS_AT_ONCE)
            rest = self._solve(slopes, tolerance=0.002) - self._solve_for_clusters(slopes)
            draws.append((self._product(self._elements, rest) / self._diagonal[:, None]).astype(np.float32))
            squares += np.square(draws[-1]).sum(axis=1)
            count = len(draws) * _DRAWS_AT_ONCE
            noise = np.sqrt(np.mean((squares / (squares + count * known)) ** 2) / (2 * count))
            if noise < _WANTED_NOISE or count >= _MAX_DRAWS or self._work > _WORK_FOR_DRAWS:
                return np.hstack(draws) / np.float32(count**0.5)

    def _solve(self, slopes: Columns, tolerance: float) -> Columns:
        """Run conjugate gradients on every column at once, until the residual has shrunk to `tolerance`."""
        diagonal = self._diagonal[:, None].astype(slopes.dtype)
        solution, residual, direction = np.zeros_like(slopes), slopes.copy(), np.zeros_like(slopes)
        size = np.ones(slopes.shape[1], slopes.dtype)
        for iteration in range(_MAX_ITERATIONS):
            guess = residual / diagonal + self._solve_for_clusters(residual)
            size, last_size = np.einsum("ij,ij->j", residual, guess), size
            if not iteration:
                enough = tolerance**2 * size.sum()
            if size.sum() <= enough:
                break
            direction = guess + size / last_size * direction
            change = diagonal * direction - self._product(self._elements, direction)
            length = size / np.einsum("ij,ij->j", direction, change)
            solution += length * direction
            residual -= length * change
        return solution

    def _solve_for_clusters(self, slopes: Columns) -> Columns:
        sums = np.add.reduceat(slopes[self._by_cluster], np.cumsum(self._sizes) - self._sizes)
        solution: Columns = (self._of_clusters @ sums).astype(slopes.dtype)[self._cluster]
        return solution

    def _by_block(self, of_pairs: Columns) -> list[Columns]:
        padded = np.append(of_pairs, of_pairs.dtype.type(0))
        return [padded.take(block.pairs) for block in self._blocks]

    def _product(self, elements: list[Columns], columns: Columns) -> Columns:
        """Multiply columns by the matrix that has these elements where A has its own."""
        result = np.empty_like(columns)
        for block, own in zip(self._blocks, elements, strict=True):
            result[block.bots] = (own[:, None, :] @ columns.take(block.opponents, axis=0))[:, 0]
        self._work += 2 * len(self._pairs.one) + 40 * len(columns)  # The work on whole columns counts too.
        return result


class _Block(NamedTuple):
    """Rows of A for bots with about as many opponents each, padded to a rectangle that fits a CPU's cache."""

    bots: Indexes
    opponents: NDArray[np.int32]
    pairs: NDArray[np.int32]
    """Each element's place among the pairs. Padding points just past the last."""


def _blocks(pairs: Pairs) -> Iterator[_Block]:
    count = len(pairs.one)
    ends = np.concatenate([pairs.one, pairs.other]).astype(np.min_scalar_type(pairs.bots))  # Sorts faster.
    order, degrees = np.argsort(ends, kind="stable"), np.bincount(ends)
    starts, waiting = np.cumsum(degrees) - degrees, np.argsort(-degrees, kind="stable")
    while waiting.size:
        width = degrees[waiting[0]]
        bots, waiting = np.split(waiting, [max(1, _ELEMENTS_PER_BLOCK // width)])
        elements = order.take(starts[bots, None] + np.arange(width), mode="clip")
        places = np.where(np.arange(width) < degrees[bots, None], elements % count, count)
        yield _Block(bots, ends[(elements + count) % (2 * count)].astype(np.int32), places.astype(np.int32))


def _clusters(pairs: Pairs, wanted: int) -> Indexes:
    """Number each bot's cluster, by merging clusters into their closest neighbours until few enough are left.

    Those that play mostly among themselves are merged last, since they are the ones that move as one.
    """
    share = (pairs.wins + 0.5) / (pairs.games + 1)
    one, other, links = pairs.one, pairs.other, pairs.games * share * (1 - share)
    cluster, count, volumes = np.arange(pairs.bots), pairs.bots, pairs.sum_by_bot(links, links)
    rng = np.random.default_rng(0)
    while count > wanted:
        closeness = links / np.sqrt(volumes[one] * volumes[other])
        closeness *= rng.uniform(1, 1.01, len(links))  # With ties, all would choose the same neighbour.
        best, closest = np.zeros(count), np.arange(count)
        for own in one, other:
            np.maximum.at(best, own, closeness)
        for own, theirs in (one, other), (other, one):
            is_best = closeness == best[own]
            closest[own[is_best]] = theirs[is_best]
        outward = (np.bincount(one, links, count) + np.bincount(other, links, count)) / volumes
        merging = np.argsort(-outward, kind="stable")[: min(count * 4 // 5, count - wanted * 9 // 10)]
        roots, merged = np.unique(connected_roots(count, merging, closest[merging]), return_inverse=True)
        cluster, count, volumes = merged[cluster], len(roots), np.bincount(merged, volumes).astype(float)
        if count > wanted:
            one, other, (links,) = merge_pairs(count, merged[one], merged[other], links)
    return cluster


def _dense(size: int, one: Indexes, other: Indexes, information: Floats, prior: float | Floats) -> Floats:
    links = np.bincount(one * size + other, information, size * size).reshape(size, size)
    np.fill_diagonal(links, 0)
    matrix: Floats = np.negative(links + links.T, dtype=np.float64)
    np.fill_diagonal(matrix, prior - matrix.sum(axis=1))
    return matrix


def _dot_rows(one: Columns, other: Columns) -> Columns:
    dots: Columns = np.einsum("ij,ij->i", one, other)
    return dots


def _spread(factor: Columns) -> Floats:
    """Give each row's squared distance from the mean row."""
    mean = factor.mean(axis=0)
    squares: Floats = _dot_rows(factor, factor) - 2 * (factor @ mean) + mean @ mean
    return squares
