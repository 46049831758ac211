"""What people read from a tally: the standings, the head-to-head grid and one bot's profile."""

from collections.abc import Iterable, Mapping
from itertools import accumulate

from msgspec import Struct

from sdk.stats.tally import Totals, read_tally


class Latency(Struct):
    p50: int
    p95: int


class Row(Struct):
    rank: int
    bot: str
    version: int
    owner: str | None
    rating: float
    rating_low: float
    rating_high: float
    games: int
    wins: int
    draws: int
    losses: int
    points: float
    mean_score: float
    faults: int
    forfeits: int
    latency_ms: Latency


class Record(Struct, gc=False):
    wins: int
    draws: int
    losses: int

    @property
    def games(self) -> int:
        return self.wins + self.draws + self.losses


class Profile(Struct):
    games: int
    by_seat: dict[int, Record]
    """A win is a first place alone, and a draw a shared one."""
    by_opponent: dict[str, Record]
    """A win is a game in which it outranked that opponent, whoever came first."""
    faults: dict[str, int]
    forfeits: int
    latency_ms: Latency
    latency_histogram: dict[int, int]
    """Calls by their time in milliseconds, quickest first."""


def standings(tally: Mapping[str, int], table_size: int, labels: Iterable[str] = ()) -> list[Row]:
    """Rows by points, then by label; equal points share a rank. `labels` adds entrants with no game yet."""
    from sdk.stats.ratings import rate  # Those who only read rows need not wait for numpy.

    totals = {label: Totals() for label in labels} | read_tally(tally)
    ratings = rate(totals, table_size)
    half_points = {label: own.half_points for label, own in totals.items()}
    ranks: dict[int, int] = {}
    rows = []
    for place, label in enumerate(sorted(totals, key=lambda label: (-half_points[label], label)), 1):
        own, (elo, margin) = totals[label], ratings[label]
        rows.append(
            Row(
                rank=ranks.setdefault(half_points[label], place),
                bot=label,
                version=1,
                owner=None,
                rating=round(elo, 1),
                rating_low=round(elo - margin, 1),
                rating_high=round(elo + margin, 1),
                games=own.games,
                wins=own.placed("win"),
                draws=own.placed("draw"),
                losses=own.placed("loss"),
                points=round(half_points[label] / 2 / (table_size - 1), 2),
                mean_score=round(own.score / max(own.games, 1), 2),
                faults=sum(own.faults.values()),
                forfeits=own.forfeits,
                latency_ms=_latency(own.calls_by_ms),
            )
        )
    return rows


def head_to_head(tally: Mapping[str, int]) -> dict[str, dict[str, Record]]:
    """Each label's record against every label that it has met."""
    totals = read_tally(tally)
    return {label: _by_opponent(totals, label) for label in totals}


def profile(tally: Mapping[str, int], label: str) -> Profile:
    """Needs only the keys that start with `{label}|` or end with `|beat|{label}`."""
    totals = read_tally(tally)
    own = totals.setdefault(label, Totals())
    return Profile(
        games=own.games,
        by_seat={
            seat: Record(*(own.placings.get((seat, placing), 0) for placing in ("win", "draw", "loss")))
            for seat in sorted({seat for seat, _ in own.placings})
        },
        by_opponent=_by_opponent(totals, label),
        faults=dict(sorted(own.faults.items())),
        forfeits=own.forfeits,
        latency_ms=_latency(own.calls_by_ms),
        latency_histogram=dict(sorted(own.calls_by_ms.items())),
    )


def _by_opponent(totals: Mapping[str, Totals], label: str) -> dict[str, Record]:
    beat, tied = totals[label].beat, totals[label].tied
    return {
        other: Record(beat.get(other, 0), tied.get(other, 0), theirs.beat.get(label, 0))
        for other, theirs in totals.items()
        if other != label and (other in beat or other in tied or label in theirs.beat)
    }


def _latency(calls_by_ms: Mapping[int, int]) -> Latency:
    times = sorted(calls_by_ms)
    calls_within = list(accumulate(calls_by_ms[ms] for ms in times))

    def percentile(percent: int) -> int:
        within = zip(times, calls_within, strict=True)
        return next((ms for ms, calls in within if 100 * calls >= percent * calls_within[-1]), 0)

    return Latency(percentile(50), percentile(95))
