"""How each bot plays, as averages over games, and where it differs from its opponents beyond noise."""

from collections import Counter, OrderedDict, defaultdict
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sdk.stats.game_counts import MEASURES, Measure

FALSE_ALARM_CHANCE = 0.05
"""That any difference at all is reported among bots that play alike."""

_OPEN_DEALS = 5000
"""Games on one deal count as one sample, if no more than this many deals lie between them."""

_Vector = NDArray[np.float64]


class Difference(NamedTuple):
    bot: str
    measure: Measure
    mean: float
    opponents_mean: float
    """In the same games, for one opponent."""


def _zeros() -> _Vector:
    return np.zeros(len(MEASURES))


class PlayStyles:
    """Adds up games. A bot is compared with those at its own tables, so the luck of a game cancels out."""

    def __init__(self) -> None:
        self.games = 0
        self.games_of: defaultdict[str, int] = defaultdict(int)
        self._totals: defaultdict[str, _Vector] = defaultdict(_zeros)
        self._leads: defaultdict[str, _Vector] = defaultdict(_zeros)
        self._squared_leads: defaultdict[str, _Vector] = defaultdict(_zeros)
        self._leads_by_deal: OrderedDict[str, defaultdict[str, _Vector]] = OrderedDict()

    def add(self, deal: str, bots: list[str], counts: list[Counter[Measure]]) -> None:
        """Add a game, given its seed, and by seat its bots and what `count_seats` gives."""
        self.games += 1
        matrix = np.array([[own[measure] for measure in MEASURES] for own in counts], dtype=float)
        leads = matrix - (matrix.sum(axis=0) - matrix) / (len(bots) - 1)
        on_this_deal = self._leads_by_deal.setdefault(deal, defaultdict(_zeros))
        for bot, own, lead in zip(bots, matrix, leads, strict=True):
            self.games_of[bot] += 1
            self._totals[bot] += own
            self._leads[bot] += lead
            self._squared_leads[bot] += (on_this_deal[bot] + lead) ** 2 - on_this_deal[bot] ** 2
            on_this_deal[bot] += lead
        if len(self._leads_by_deal) > _OPEN_DEALS:
            self._leads_by_deal.popitem(last=False)

    def means(self, bot: str) -> dict[Measure, float]:
        return dict(zip(MEASURES, (self._totals[bot] / self.games_of[bot]).tolist(), strict=True))

    def differences(self, bots: list[str]) -> list[Difference]:
        """Find where these bots really differ from their opponents, the most consistent difference first.

        The sum of a bot's leads is divided by the root of the sum of their squares, which needs no estimate
        of their spread, and so holds for few games too. The chance of a false alarm is shared among all the
        comparisons (Bonferroni).
        """
        needed = -NormalDist().inv_cdf(FALSE_ALARM_CHANCE / 2 / (len(bots) * len(MEASURES)))
        found: list[tuple[float, Difference]] = []
        for bot in bots:
            games, leads = self.games_of[bot], self._leads[bot]
            evidence = np.abs(leads) / np.sqrt(np.maximum(self._squared_leads[bot], 1e-6))
            for index in np.flatnonzero(evidence > needed):
                mean, lead = float(self._totals[bot][index]) / games, float(leads[index]) / games
                difference = Difference(bot, MEASURES[index], mean, max(0, mean - lead))
                found.append((evidence[index] / games**0.5, difference))
        return [difference for _, difference in sorted(found, key=lambda each: -each[0])]
