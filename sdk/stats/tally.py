"""Counts games into a tally, and reads a tally back.

Standings and ratings are made from these counts alone, so they cost the same however many games there were.
The arena stores the keys as they are: they are part of its format.

    {who}|seat|{seat}|{win, draw or loss}    games
    {who}|score                              the sum of its scores
    {who}|unplayed                           games that it never played, which have no score
    {who}|forfeits                           games
    {who}|fault|{fault}                      faults
    {who}|ms|{latency}                       calls that took about so many milliseconds
    {who}|beat|{other}                       games in which it outranked the other
    {who}|tied|{other}                       games in which they shared a rank, counted under both
    {who}|version|{version}                  games played as that version: only in a tournament's tally
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from sys import intern
from typing import Literal

from msgspec import Struct

from sdk.referee.game import GameResult, Move

_LATENCY_BITS = 4


def count_game(who: Sequence[str], moves: Sequence[Move], result: GameResult) -> Counter[str]:
    """Count what one game adds to a tally. `who` labels the seats, and no label may hold a `|`."""
    tally: Counter[str] = Counter()
    asked = {move.seat for move in moves if move.asked}
    have_all_forfeited = len(result.forfeits) == len(who)
    for seat, name in enumerate(who):
        tally[f"{name}|seat|{seat}|{placing(result.ranks, seat, result.forfeits)}"] += 1
        if result.forfeits and seat not in asked and (seat in result.forfeits or not asked):
            tally[f"{name}|unplayed"] += 1
        else:
            tally[f"{name}|score"] += result.scores[seat]
        for other, rank in enumerate(result.ranks):
            if other != seat and result.ranks[seat] <= rank and not have_all_forfeited:
                tally[f"{name}|{'tied' if result.ranks[seat] == rank else 'beat'}|{who[other]}"] += 1
    for seat in result.forfeits:
        tally[f"{who[seat]}|forfeits"] += 1
    for (seat, ms, fault), calls in Counter([(m.seat, m.ms, m.fault) for m in moves if m.asked]).items():
        tally[f"{who[seat]}|ms|{_rounded(ms)}"] += calls
        if fault:
            tally[f"{who[seat]}|fault|{fault}"] += calls
    return tally


def placing(ranks: Sequence[int], seat: int, forfeits: Sequence[int] = ()) -> Literal["win", "draw", "loss"]:
    """Say how a seat did. A win is a first place alone, a draw a shared one, and a forfeit always a loss."""
    if ranks[seat] != 1 or seat in forfeits:
        return "loss"
    return "win" if ranks.count(1) == 1 else "draw"


def _rounded(ms: int) -> int:
    """Round a time, exactly below 16 ms and to within 7% above, which keeps the counts few."""
    step = 1 << max(0, ms.bit_length() - _LATENCY_BITS)
    return (ms + step // 2) // step * step


class Totals(Struct, gc=False):
    """All that a tally counts under one label."""

    placings: dict[tuple[int, str], int] = {}
    """Games by seat and placing."""
    score: int = 0
    unplayed: int = 0
    forfeits: int = 0
    faults: dict[str, int] = {}
    calls_by_ms: dict[int, int] = {}
    beat: dict[str, int] = {}
    tied: dict[str, int] = {}
    versions: dict[int, int] = {}
    """Games by version."""
    half_points: int = 0
    """Two for each opponent outranked and one for each tie: whole numbers compare exactly."""

    @property
    def games(self) -> int:
        return sum(self.placings.values())

    def placed(self, placing: str) -> int:
        return sum([games for (_, how), games in self.placings.items() if how == placing])


class TallyTotals(dict[str, Totals]):
    """A tally that has been read: the totals by label."""


Tally = Mapping[str, int] | TallyTotals
"""What takes a tally also takes one already read, so that several results can share one reading."""


def read_tally(tally: Tally) -> TallyTotals:
    """Gather the totals of every label that the tally mentions, if only as an opponent."""
    if isinstance(tally, TallyTotals):
        return tally
    totals: defaultdict[str, Totals] = defaultdict(Totals)
    add_counts(totals, tally.items())
    opponents: set[str] = set()
    for own in totals.values():
        own.half_points = 2 * sum(own.beat.values()) + sum(own.tied.values())
        opponents.update(own.beat, own.tied)
    return TallyTotals((intern(label), totals[label]) for label in sorted(opponents.union(totals)))


def add_counts(totals: defaultdict[str, Totals], counts: Iterable[tuple[str, int]]) -> None:
    """Put each of a tally's counts in its place among the totals."""
    for key, count in counts:
        if not count:
            continue
        parts = key.split("|")
        own, what = totals[parts[0]], parts[1]
        if what == "beat":
            own.beat[intern(parts[2])] = count  # One string for a label, not one for each pair.
        elif what == "tied":
            own.tied[intern(parts[2])] = count
        elif what == "ms":
            own.calls_by_ms[int(parts[2])] = count
        elif what == "seat":
            own.placings[int(parts[2]), intern(parts[3])] = count
        elif what == "fault":
            own.faults[parts[2]] = count
        elif what == "score":
            own.score = count
        elif what == "forfeits":
            own.forfeits = count
        elif what == "unplayed":
            own.unplayed = count
        elif what == "version":
            own.versions[int(parts[2])] = count
