"""Searches for a bot's best parameters by SPSA, which varies them all at once. It plays no games itself.

search = Spsa(ranges, trials=500, seed="any text")
for _ in range(500):
    trial = search.new_trial()
    search.add(trial, lead=result_with(trial.first) - result_with(trial.second))
search.best(), search.mattered()
"""

import math
from collections.abc import Sequence
from random import Random
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

Number = bool | int | float

FALSE_ALARM_CHANCE = 0.05
"""That any parameter is said to matter when none does."""

_FIRST_REACH, _LAST_REACH = 0.8, 0.3
"""How far a trial may stray from the present values, as a share of each range."""
_GAIN = 0.8
_LARGEST_LEAD = 3
"""In standard deviations. It keeps one freak result from throwing the search."""


class ParamRange(NamedTuple):
    """The values that a parameter may take. They have the type of `low`."""

    name: str
    low: Number
    high: Number
    start: float

    @property
    def step(self) -> float:
        """The gap between two neighbouring values, as a share of the range."""
        return 0 if isinstance(self.low, float) else 1 / (self.high - self.low)

    def place_of(self, value: float) -> float:
        """Give a value's place in the range, from 0 to 1."""
        return (min(max(value, self.low), self.high) - self.low) / (self.high - self.low)

    def value_at(self, place: float) -> Number:
        """Give the nearest value. A float keeps the digits that tell hundredths of the range apart."""
        span = self.high - self.low
        value = self.low + _clipped(place) * span
        if isinstance(self.low, float):
            return min(max(round(value, 2 - math.floor(math.log10(span))), self.low), self.high)
        return type(self.low)(round(value))


class Trial(NamedTuple):
    """Two sets of values, on opposite sides of the present ones, to be played on the same deals."""

    first: dict[str, Number]
    second: dict[str, Number]


class Spsa:
    """Each trial moves every parameter towards the set that did better. Noise cancels out over many.

    The two sets lie at random distances, and not at a fixed one as in the textbook. That lets whole numbers
    and booleans be simply rounded, and shows a parameter to matter even if it starts at its best.
    """

    def __init__(self, ranges: Sequence[ParamRange], trials: int, seed: str) -> None:
        self._ranges, self._trials, self._chance = ranges, trials, Random(seed)
        self._path = [[each.place_of(each.start) for each in ranges]]
        self._results: list[tuple[list[tuple[float, float]], float]] = []
        """Each trial's two places for every parameter, and its lead."""
        self._squared_leads = 0.0

    def new_trial(self) -> Trial:
        trial = Trial({}, {})
        for each, place in zip(self._ranges, self._path[-1], strict=True):
            reach = self._reach(each) * self._chance.choice((-1, 1))
            trial.first[each.name] = each.value_at(place + reach * self._chance.random())
            trial.second[each.name] = each.value_at(place - reach * self._chance.random())
        return trial

    def add(self, trial: Trial, lead: float) -> None:
        """Learn by how much the first set did better than the second, in any unit."""
        places = [
            (each.place_of(trial.first[each.name]), each.place_of(trial.second[each.name]))
            for each in self._ranges
        ]
        self._results.append((places, lead))
        self._squared_leads += lead**2
        spread = math.sqrt(self._squared_leads / len(self._results)) or 1
        gain = _GAIN * (1 - 0.7 * self._progress) / math.sqrt(self._trials)
        push = gain * max(-_LARGEST_LEAD, min(lead / spread, _LARGEST_LEAD))
        self._path.append(
            [
                _clipped(place + push * (first - second) / self._reach(each))
                for each, place, (first, second) in zip(self._ranges, self._path[-1], places, strict=True)
            ]
        )

    def best(self) -> dict[str, Number]:
        """Give the values so far: the mean over the search's later half, which is steadier than its end."""
        places = np.mean(self._path[len(self._path) // 2 :], axis=0).tolist()
        return {each.name: each.value_at(place) for each, place in zip(self._ranges, places, strict=True)}

    def mattered(self) -> list[str]:
        """Name the parameters whose effect is beyond noise, the clearest first.

        The leads are fitted by a parabola in each parameter. One matters if its slope or its bend is sure,
        with the chance of a false alarm shared among all of those (Bonferroni).
        """
        if not self._results:
            return []
        places = np.array([places for places, _ in self._results])  # By trial, parameter and set.
        leads = np.array([lead for _, lead in self._results])
        shapes = []
        for own in places.transpose(1, 0, 2):
            slope, bend = own[:, 0] - own[:, 1], own[:, 0] ** 2 - own[:, 1] ** 2
            shapes.append(np.stack([slope, _unexplained(bend, slope[:, None])], axis=1))
        evidence = {}
        for index, each in enumerate(self._ranges):
            others = np.hstack([np.zeros((len(leads), 1)), *shapes[:index], *shapes[index + 1 :]])
            # With few trials, fitting the others would explain away everything.
            rest = _unexplained(leads, others) if len(leads) > 4 * others.shape[1] else leads
            terms = shapes[index] * rest[:, None]
            sure = np.abs(terms.sum(axis=0)) / np.sqrt(np.maximum((terms**2).sum(axis=0), 1e-12))
            evidence[each.name] = float(sure.max())
        needed = -NormalDist().inv_cdf(FALSE_ALARM_CHANCE / 2 / (2 * len(self._ranges)))
        return sorted(
            (name for name in evidence if evidence[name] > needed), key=lambda name: -evidence[name]
        )

    @property
    def _progress(self) -> float:
        return min(len(self._results) / self._trials, 1)

    def _reach(self, param: ParamRange) -> float:
        return max(_FIRST_REACH + (_LAST_REACH - _FIRST_REACH) * self._progress, param.step)


def _unexplained(values: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Give what is left of the values after a least-squares fit to these columns."""
    left: np.ndarray = values - columns @ np.linalg.lstsq(columns, values)[0]
    return left


def _clipped(place: float) -> float:
    return min(max(place, 0.0), 1.0)
