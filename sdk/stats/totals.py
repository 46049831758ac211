"""A tally's keys, read back and gathered by label."""

from collections import defaultdict
from collections.abc import Mapping

from msgspec import Struct


class Totals(Struct):
    """All that a tally counts under one label."""

    placings: dict[tuple[int, str], int] = {}
    """Games by seat and placing."""
    score: int = 0
    forfeits: int = 0
    faults: dict[str, int] = {}
    calls_by_ms: dict[int, int] = {}
    beat: dict[str, int] = {}
    tied: dict[str, int] = {}

    @property
    def games(self) -> int:
        return sum(self.placings.values())

    @property
    def half_points(self) -> int:
        """Two for each opponent outranked and one for each tie: whole numbers compare exactly."""
        return 2 * sum(self.beat.values()) + sum(self.tied.values())

    def placed(self, placing: str) -> int:
        return sum(games for (_, how), games in self.placings.items() if how == placing)


def read_tally(tally: Mapping[str, int]) -> dict[str, Totals]:
    """Totals for every label that the tally mentions, if only as an opponent."""
    totals: defaultdict[str, Totals] = defaultdict(Totals)
    for key, count in tally.items():
        if not count:
            continue
        parts = key.split("|")
        own, what = totals[parts[0]], parts[1]
        if what == "beat":
            own.beat[parts[2]] = count
        elif what == "tied":
            own.tied[parts[2]] = count
        elif what == "ms":
            own.calls_by_ms[int(parts[2])] = count
        elif what == "seat":
            own.placings[int(parts[2]), parts[3]] = count
        elif what == "fault":
            own.faults[parts[2]] = count
        elif what == "score":
            own.score = count
        elif what == "forfeits":
            own.forfeits = count
    opponents: set[str] = set()
    for own in totals.values():
        opponents.update(own.beat, own.tied)
    return {label: totals[label] for label in sorted(opponents.union(totals))}
