"""The sums behind the pictures. Templates draw them as SVG, since the security policy allows no `style`."""

import math
from bisect import bisect_right
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import median
from typing import NamedTuple
from zlib import crc32

from sdk.stats.standings import Record, Row

_TICK_STEPS = (10, 20, 50, 100, 200, 250, 500, 1000, 2000, 5000)
_MOST_STEPS = 6
_LEAST_MARGIN = 20
_HOTTEST = 4
_TINTS = 8
_LATENCY_EDGES_MS = (0, 1, 2, 5, 10, 20, 50, 100, 200, 500, 1000, 2000, 5000)


@dataclass(frozen=True)
class Axis:
    """A range of ratings, with round numbers to mark on it."""

    low: float
    high: float
    ticks: range

    def x(self, rating: float) -> str:
        return f"{self._place(rating):.2%}"

    def width(self, low: float, high: float) -> str:
        return f"{self._place(high) - self._place(low):.2%}"

    def _place(self, rating: float) -> float:
        return min(1, max(0, (rating - self.low) / (self.high - self.low)))


def axis_for(rows: Iterable[Row]) -> Axis | None:
    """A newcomer's huge interval may run off the ends, so that it doesn't squash everyone else's."""
    spans = [(row.rating, row.rating_high - row.rating) for row in rows if row.games]
    if not spans:
        return None
    widest = 4 * median(margin for _, margin in spans)
    spans = [(rating, max(_LEAST_MARGIN, min(margin, widest))) for rating, margin in spans]
    low = min(rating - margin for rating, margin in spans)
    high = max(rating + margin for rating, margin in spans)
    step = next((step for step in _TICK_STEPS if high - low <= _MOST_STEPS * step), _TICK_STEPS[-1])
    room = (high - low) / 40
    return Axis(low - room, high + room, range(math.ceil(low / step) * step, math.floor(high) + 1, step))


def podium(rows: Sequence[Row]) -> list[Row]:
    """The first three, but none who ties with a bot that there is no room for."""
    return [row for row in rows[:3] if len(rows) <= 3 or row.rank < rows[3].rank]


class Grid(NamedTuple):
    rows: list[str]
    columns: list[str]


def grid(head_to_head: Mapping[str, Collection[str]], bots: list[str], pinned: str | None) -> Grid:
    """In a big field most bots never meet, so rows and columns that would be empty are left out."""
    rows = [pinned, *bots] if pinned and pinned not in bots else bots
    met = [(row, column) for row in rows for column in bots if column in head_to_head.get(row, ())]
    columns = {column for _, column in met}
    return Grid(list(dict.fromkeys(row for row, _ in met)), [bot for bot in bots if bot in columns])


def percentage(record: Record) -> int:
    """Of the games, a draw counting half. Two rivals' add up to 100, and only a clean sweep is 100."""
    exact = (100 * record.wins + 50 * record.draws) / record.games
    return min(99, max(1, round(exact))) if 0 < exact < 100 else round(exact)


def heat(record: Record) -> int:
    """From -4 to 4. Two games are added to each side, so that one lucky win is not drawn as a rout."""
    lead = (record.wins - record.losses) / (record.games + 4)
    return max(-_HOTTEST, min(_HOTTEST, round(5 * lead)))


def tint(name: str) -> int:
    """Which colour a bot's avatar has, on every page."""
    return crc32(name.encode()) % _TINTS


class Band(NamedTuple):
    from_ms: int
    share: float


def latency_bands(calls_by_ms: Mapping[int, int]) -> list[Band]:
    """From the quickest band that has a call to the slowest."""
    calls: Counter[int] = Counter()
    for ms, count in calls_by_ms.items():
        calls[bisect_right(_LATENCY_EDGES_MS, ms) - 1] += count
    return [
        Band(_LATENCY_EDGES_MS[band], calls[band] / calls.total())
        for band in range(min(calls, default=0), max(calls, default=-1) + 1)
    ]
