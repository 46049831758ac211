"""Makes what people read from a tally: the standings, the head-to-head grid and one bot's profile."""

import math
from bisect import bisect_left
from collections.abc import Iterable, Mapping
from itertools import accumulate
from typing import TYPE_CHECKING

from msgspec import Struct

from sdk.stats.deals import Deals, share_variance_ratios
from sdk.stats.tally import Tally, Totals, read_tally

if TYPE_CHECKING:
    from sdk.stats.ratings import FittedRating

Z95 = 1.959964
"""How many standard errors a 95% interval reaches on either side."""


class Latency(Struct):
    """How long a bot's answers took, in milliseconds."""

    p50: int
    """The median."""
    p95: int
    """95% were no slower than this."""


class RatedRow(Struct, kw_only=True):
    """One bot's line on a leaderboard."""

    rank: int
    bot: str
    version: int
    owner: str | None
    rating: float
    rating_low: float
    """The lower end of the rating's 95% interval."""
    rating_high: float
    """The upper end."""
    games: int
    wins: int
    """First places alone."""
    draws: int
    """First places that were shared."""
    losses: int
    """A forfeit is always one."""
    points: float
    """The share of opponents outranked, a tie counting half, summed over games. A game that all forfeit
    gives none."""
    mean_score: float
    """Unplayed games are left out."""
    faults: int
    forfeits: int
    latency_ms: Latency
    isolated: bool = False
    """No chain of games links it to the main field, so its rating compares it only with its own group."""


class Row(RatedRow, kw_only=True):
    """One bot's line in the standings, with its share of the points and that share's 95% interval."""

    share: float | None = None
    """`points` divided by `games`, from 0 to 1. It has no value until the bot has a game."""
    share_low: float | None = None
    share_high: float | None = None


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


def standings(
    tally: Tally,
    table_size: int,
    labels: Iterable[str] = (),
    ratings: "Mapping[str, FittedRating] | None" = None,
    deals: Deals | None = None,
) -> list[Row]:
    """Make the rows, in the order of `rank_by_share`. `labels` adds entrants with no game yet.

    The ratings are fitted to the tally, unless they are given. If the games are duplicate, the intervals
    need their `deals`.
    """
    from sdk.stats.ratings import rate  # Those who only read rows need not wait for numpy.

    totals = {label: Totals() for label in labels} | read_tally(tally)
    ratings = ratings or rate(totals, table_size, deals)
    variance_ratios = share_variance_ratios(deals or {}, table_size)
    rows = []
    for label, rank in rank_by_share(totals).items():
        own, (elo, margin, isolated, _) = totals[label], ratings[label]
        games, wins, draws = own.games, own.placed("win"), own.placed("draw")
        rows.append(
            Row(
                rank=rank,
                bot=label,
                version=max(own.versions, key=lambda version: (own.versions[version], version), default=1),
                owner=None,
                rating=round(elo, 1),
                rating_low=round(elo - margin, 1),
                rating_high=round(elo + margin, 1),
                games=games,
                wins=wins,
                draws=draws,
                losses=games - wins - draws,
                points=round(own.half_points / 2 / (table_size - 1), 2),
                mean_score=round(own.score / max(games - own.unplayed, 1), 2),
                faults=sum(own.faults.values()),
                forfeits=own.forfeits,
                latency_ms=_latency(own.calls_by_ms),
                isolated=isolated,
                **_share(own, table_size, variance_ratios.get(label, 1)),
            )
        )
    return rows


def rank_by_share(totals: Mapping[str, Totals]) -> dict[str, int]:
    """Rank labels by their points for each game, the best first. Equals share a rank, in order of label.

    Total points would favour whoever has played most, as a gauntlet's challenger has.
    """
    # Division rounds correctly, so equal shares give the very same number.
    shares = {label: own.half_points / max(own.games, 1) for label, own in totals.items()}
    first_places: dict[float, int] = {}
    in_order = sorted(totals, key=lambda label: (-shares[label], not totals[label].games, label))
    return {label: first_places.setdefault(shares[label], place) for place, label in enumerate(in_order, 1)}


def head_to_head(tally: Tally) -> dict[str, dict[str, Record]]:
    """Give each label's record against every label that it has met."""
    totals = read_tally(tally)
    return {label: _by_opponent(totals, label) for label in totals}


def profile(tally: Mapping[str, int], label: str) -> Profile:
    """Sum up one label's games. This needs only the keys `{label}|...` and `...|beat|{label}`."""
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
        latency_histogram=_histogram(own.calls_by_ms),
    )


def _share(own: Totals, table_size: int, variance_ratio: float) -> dict[str, float]:
    """Work out the share of the points, and Wilson's 95% interval for it."""
    if not (games := own.games):
        return {}
    share = min(1.0, own.half_points / 2 / (table_size - 1) / games)  # A scan may catch a part of a game.
    played = games - own.unplayed  # A walkover gives points, but shows nothing of how a bot plays.
    if played <= 0:
        return {"share": round(share, 4), "share_low": 0.0, "share_high": 1.0}
    # A game gives a result against each opponent, but those are not independent: see docs/ratings.md.
    doubt = variance_ratio * Z95**2 / (played * (table_size - 1) * 3 / (table_size + 1))
    middle, margin = share + doubt / 2, math.sqrt(doubt * max(0, share * (1 - share)) + doubt**2 / 4)
    low, high = max(0, middle - margin) / (1 + doubt), (middle + margin) / (1 + doubt)
    return {"share": round(share, 4), "share_low": round(low, 4), "share_high": round(high, 4)}


def _by_opponent(totals: Mapping[str, Totals], label: str) -> dict[str, Record]:
    beat, tied = totals[label].beat, totals[label].tied
    return {
        other: Record(beat.get(other, 0), tied.get(other, 0), theirs.beat.get(label, 0))
        for other, theirs in totals.items()
        if other != label and (other in beat or other in tied or label in theirs.beat)
    }


def _histogram(calls_by_ms: Mapping[int, int]) -> dict[int, int]:
    """Put the times in order. Stored ones below zero, from a clock that stepped back, count as 0."""
    histogram: dict[int, int] = {}
    for ms, calls in sorted(calls_by_ms.items()):
        histogram[max(0, ms)] = histogram.get(max(0, ms), 0) + calls
    return histogram


def _latency(calls_by_ms: Mapping[int, int]) -> Latency:
    times = sorted(calls_by_ms)
    calls_within = list(accumulate(map(calls_by_ms.__getitem__, times)))

    def percentile(percent: int) -> int:
        return max(0, times[bisect_left(calls_within, percent * calls_within[-1] / 100)]) if times else 0

    return Latency(percentile(50), percentile(95))
