"""Works out what the charts show. Templates draw them in SVG: the security policy allows no `style`."""

import math
from bisect import bisect_right
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import median
from typing import NamedTuple
from zlib import crc32

from sdk.api_replies.bots import Rating
from sdk.stats.standings import RatedRow, Record

_TICK_STEPS = (10, 20, 50, 100, 200, 250, 500, 1000, 2000, 5000)
_MOST_STEPS = 6
_LEAST_MARGIN = 20
_STRONGEST_LEAD = 4
_AVATAR_COLOURS = 8
_LATENCY_EDGES_MS = (0, 1, 2, 5, 10, 20, 50, 100, 200, 500, 1000, 2000, 5000)


@dataclass(frozen=True)
class Axis:
    """A range of ratings or percentages, with round numbers to mark on it."""

    low: float
    high: float
    ticks: range
    unit: str = ""

    def x(self, value: float) -> str:
        return f"{self._fraction(value):.2%}"

    def width(self, low: float, high: float) -> str:
        return f"{self._fraction(high) - self._fraction(low):.2%}"

    def _fraction(self, value: float) -> float:
        return min(1, max(0, (value - self.low) / (self.high - self.low)))


SHARE_AXIS = Axis(0, 100, range(0, 101, 50), "%")


def rating_axis(rows: Iterable[RatedRow | Rating]) -> Axis | None:
    """Fit an axis to the rows' ratings. A newcomer's huge interval runs off it, and squashes no one."""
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


def podium(rows: Sequence[RatedRow]) -> list[RatedRow]:
    """Pick the first three rows, but none who ties with a bot that there is no room for."""
    return [row for row in rows[:3] if len(rows) <= 3 or row.rank < rows[3].rank]


class Grid(NamedTuple):
    rows: list[str]
    columns: list[str]


def head_to_head_grid(
    head_to_head: Mapping[str, Collection[str]], bots: list[str], pinned: str | None
) -> Grid:
    """Choose the grid's rows and columns. Empty ones are left out: in a big field most bots never meet."""
    rows = [pinned, *bots] if pinned and pinned not in bots else bots
    met = [(row, column) for row in rows for column in bots if column in head_to_head.get(row, ())]
    columns = {column for _, column in met}
    return Grid(list(dict.fromkeys(row for row, _ in met)), [bot for bot in bots if bot in columns])


def percent_won(record: Record) -> int:
    """Give the percentage won, a draw counting half. Two rivals' add up to 100, and only a sweep is 100."""
    exact = (100 * record.wins + 50 * record.draws) / record.games
    return min(99, max(1, round(exact))) if 0 < exact < 100 else round(exact)


def lead_level(record: Record) -> int:
    """Grade a lead from -4 to 4, for a cell's colour. Few games count for less, so one win is no rout."""
    lead = (record.wins - record.losses) / (record.games + 4)
    return max(-_STRONGEST_LEAD, min(_STRONGEST_LEAD, round(5 * lead)))


def avatar_colour(name: str) -> int:
    """Pick a bot's colour from its name, so that it is the same on every page."""
    return crc32(name.encode()) % _AVATAR_COLOURS


class LatencyBand(NamedTuple):
    """One bar of the latency histogram."""

    from_ms: int
    share: float


def latency_bands(calls_by_ms: Mapping[int, int]) -> list[LatencyBand]:
    """Group calls into the histogram's bands, from the quickest that has a call to the slowest."""
    calls: Counter[int] = Counter()
    for ms, count in calls_by_ms.items():
        calls[bisect_right(_LATENCY_EDGES_MS, ms) - 1] += count
    return [
        LatencyBand(_LATENCY_EDGES_MS[band], calls[band] / calls.total())
        for band in range(min(calls, default=0), max(calls, default=-1) + 1)
    ]


FILTERS = {function.__name__: function for function in (percent_won, lead_level, avatar_colour)}
