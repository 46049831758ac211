"""Games as sums.

Standings and ratings are made from these counts alone, so they cost the same however many games there were.
The arena stores the keys as they are: they are part of its format.

    {who}|seat|{seat}|{win, draw or loss}    games
    {who}|score                              the sum of its scores
    {who}|forfeits                           games
    {who}|fault|{fault}                      faults
    {who}|ms|{latency}                       calls that took about so many milliseconds
    {who}|beat|{other}                       games in which it outranked the other
    {who}|tied|{other}                       games in which they shared a rank, counted under both
"""

from collections import Counter
from collections.abc import Sequence
from typing import Literal

from sdk.referee.game import GameResult, Move

_LATENCY_BITS = 4


def count_game(who: Sequence[str], moves: Sequence[Move], result: GameResult) -> Counter[str]:
    """What one game adds to a tally. `who` labels the seats, and no label may hold a `|`."""
    tally: Counter[str] = Counter()
    for seat, name in enumerate(who):
        tally[f"{name}|seat|{seat}|{placing(result.ranks, seat)}"] += 1
        tally[f"{name}|score"] += result.scores[seat]
        for other, rank in enumerate(result.ranks):
            if other != seat and result.ranks[seat] <= rank:
                tally[f"{name}|{'tied' if result.ranks[seat] == rank else 'beat'}|{who[other]}"] += 1
    for seat in result.forfeits:
        tally[f"{who[seat]}|forfeits"] += 1
    for (seat, ms, fault), calls in Counter([(m.seat, m.ms, m.fault) for m in moves if m.asked]).items():
        tally[f"{who[seat]}|ms|{_rounded(ms)}"] += calls
        if fault:
            tally[f"{who[seat]}|fault|{fault}"] += calls
    return tally


def placing(ranks: Sequence[int], seat: int) -> Literal["win", "draw", "loss"]:
    """A win is a first place alone, and a draw a shared one."""
    if ranks[seat] != 1:
        return "loss"
    return "win" if ranks.count(1) == 1 else "draw"


def _rounded(ms: int) -> int:
    """Exact below 16 ms and within 7% above, which keeps the counts few."""
    step = 1 << max(0, ms.bit_length() - _LATENCY_BITS)
    return (ms + step // 2) // step * step
