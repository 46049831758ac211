"""How often the sequential test is wrong, between bots whose true gap is known."""

from collections import Counter
from random import Random
from statistics import median
from typing import NamedTuple

from sdk.stats.sprt import DEFAULT_ERROR, DEFAULT_MARGIN, Sprt, Verdict


class Comparisons(NamedTuple):
    verdicts: dict[Verdict, float]
    """The share of the runs that ended in each."""
    coverage: float
    median_games: float


def compare(
    gap: float,
    runs: int,
    mirrored: float = 0.0,
    margin: float = DEFAULT_MARGIN,
    error: float = DEFAULT_ERROR,
) -> Comparisons:
    """In a `mirrored` share of the pairs the deal decides, and each bot wins once, as bots much alike do."""
    rng = Random(f"{gap} {mirrored}")
    chance = 0.5 + (1 / (1 + 10 ** (-gap / 400)) - 0.5) / (1 - mirrored)
    tests = [Sprt(margin, error) for _ in range(runs)]
    for test in tests:
        while test.verdict == "undecided":
            if rng.random() < mirrored:
                test.add(1, 0)
            else:
                test.add(rng.random() < chance, rng.random() < chance)
    verdicts = Counter(test.verdict for test in tests)
    return Comparisons(
        verdicts={verdict: verdicts[verdict] / runs for verdict in ("better", "no difference", "worse")},
        coverage=sum(low <= gap <= high for _, low, high in (test.gap for test in tests)) / runs,
        median_games=median(2 * test.pairs for test in tests),
    )
