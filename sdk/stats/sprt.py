"""Is a new bot better than an old one? A sequential test over pairs of games.

test = Sprt(margin=20, error=0.05)
while test.verdict == "undecided":
    test.add(*play_one_deal_from_both_seats())
test.verdict, test.gap
"""

import math
from collections import Counter
from statistics import NormalDist
from typing import Literal, NamedTuple

Verdict = Literal["better", "worse", "no difference", "undecided"]

DEFAULT_MARGIN = 20.0
DEFAULT_ERROR = 0.05
MAX_GAP = 2000.0
"""Where an interval ends that the games leave open, as when one side has won them all."""

_PAIRS_PER_LOOK = 5


class Gap(NamedTuple):
    """The new bot's lead in Elo, and an interval that holds the true lead with a chance of 1 - `error`."""

    elo: float
    low: float
    high: float


class Sprt:
    """Equal bots are called better or worse with a chance of at most `error`. Bots that are `margin` Elo or
    more apart get a wrong verdict with a chance of at most `error`. A smaller gap may go either way.
    """

    def __init__(self, margin: float = DEFAULT_MARGIN, error: float = DEFAULT_ERROR) -> None:
        if not 1 <= margin <= 400:
            raise ValueError(f"The margin must be from 1 to 400 Elo, not {margin}.")
        if not 0.0001 <= error <= 0.25:
            raise ValueError(f"The error rate must be from 0.0001 to 0.25, not {error}.")
        self.margin = margin
        self.error = error
        self.pairs = 0
        self.verdict: Verdict = "undecided"
        self._pairs_by_score: Counter[float] = Counter()

    def add(self, *results: float) -> Verdict:
        """Counts the new bot's results in one deal, from each seat: 1 for a win, 0.5 a draw and 0 a loss.

        At a larger table there is a result against each opponent, and the whole deal counts as one pair.
        Add pairs in the order that they began, since the quickest to end are not a fair sample.
        Those that come after the verdict are ignored.
        """
        if any(result not in (0, 0.5, 1) for result in results):
            raise ValueError(f"A game's result must be 0, 0.5 or 1, not {' and '.join(map(str, results))}.")
        if self.verdict == "undecided":
            self._pairs_by_score[sum(results) / len(results)] += 1
            self.pairs += 1
            if self.pairs % _PAIRS_PER_LOOK == 0:
                self.verdict = self._judge()
        return self.verdict

    @property
    def score(self) -> float:
        """The new bot's share of the points."""
        points = sum(score * pairs for score, pairs in self._pairs_by_score.items())
        return points / self.pairs if self.pairs else 0.5

    @property
    def gap(self) -> Gap:
        half_a_game = 1 / max(4 * self.pairs, 2)
        score = min(max(self.score, half_a_game), 1 - half_a_game)
        elo = 400 * math.log10(score / (1 - score))
        return Gap(elo, self._interval_end(elo, -MAX_GAP), self._interval_end(elo, MAX_GAP))

    @property
    def progress(self) -> float:
        """How near the evidence is to a verdict, from 0 to 1. It can fall as well as rise."""
        difference, sameness = self._evidence()
        return min(max(difference, sameness, 0), 1)

    def _judge(self) -> Verdict:
        difference, sameness = self._evidence()
        if difference >= 1:
            return "better" if self.score > 0.5 else "worse"
        return "no difference" if sameness >= 1 else "undecided"

    def _evidence(self) -> tuple[float, float]:
        """The log likelihood ratio of the nearer margin to no gap, as a share of each of its two bounds."""
        ratio = self._misfit(0) - min(self._misfit(self.margin), self._misfit(-self.margin))
        error = 0.8 * self.error  # Wald's bounds are for a known spread of scores, and this one is fitted.
        # Equal bots can be misjudged in two directions, which share the error.
        return ratio / math.log(2 / error), ratio / math.log(error)

    def _interval_end(self, inside: float, outside: float) -> float:
        # A test tends to stop on a run of luck, so this allows only a quarter of the error.
        limit = NormalDist().inv_cdf(self.error / 8) ** 2 / 2
        if self._misfit(outside) <= limit:
            return outside
        while abs(outside - inside) > 0.01:
            middle = (inside + outside) / 2
            inside, outside = (middle, outside) if self._misfit(middle) <= limit else (inside, middle)
        return outside

    def _misfit(self, elo: float) -> float:
        """The log likelihood lost by assuming this gap, with the spread of pair scores that suits it best.

        This is empirical likelihood, in its dual form: the most that a fixed stake on every pair could have
        won against that assumption. Stakes are limited to what a pair of wins or of losses could not
        bankrupt, so it allows for results not yet seen, and needs no variance, which may well be zero.
        """
        expected = 1 / (1 + 10 ** (-elo / 400))
        gains = [(score - expected, pairs) for score, pairs in self._pairs_by_score.items()]
        low, high, stake = -1 / (1 - expected), 1 / expected, 0.0
        while high - low > 1e-9:
            slope = curve = 0.0
            for gain, pairs in gains:
                share = gain / (1 + stake * gain)
                slope += pairs * share
                curve += pairs * share * share
            if slope * slope <= 1e-12 * curve:
                break
            low, high = (stake, high) if slope > 0 else (low, stake)
            newton = stake + slope / curve
            stake = newton if low + 1e-10 < newton < high - 1e-10 else (low + high) / 2
        return sum(pairs * math.log1p(stake * gain) for gain, pairs in gains)
