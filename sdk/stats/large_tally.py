"""Reads the tally of an arena's versions, which can have millions of keys, and labels `{bot}.{version}`.

A loop in Python over so many keys would take longer than the fit, so their text is taken apart as arrays.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from itertools import compress
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sdk.stats.pairs import Floats, Indexes, Pairs, pairs_of_wins
from sdk.stats.tally import TallyTotals, Totals, add_counts

Batch = Mapping[bytes, bytes]
"""Keys and their counts, as Redis gives them."""

Codes = NDArray[np.int64]
"""Labels as numbers: the bot above the lowest 32 bits, and the version in them."""

_OBJECTS_AT_ONCE = 4000


class LargeTally(NamedTuple):
    versions: list[tuple[int, int]]
    """Each bot and version, in order. The totals and the pairs' numbers have the same order."""
    totals: TallyTotals
    """Without `beat` and `tied`, which are in `pairs`."""
    pairs: Pairs


class _Parsed(NamedTuple):
    """The keys that are about a pair, and then the others."""

    winners: Codes
    losers: Codes
    is_tie: NDArray[np.bool_]
    games: NDArray[np.int64]
    owners: Codes
    keys: NDArray[np.bytes_]
    counts: NDArray[np.int64]


def read_large_tally(batches: Iterable[Batch]) -> LargeTally:
    """Read a tally in batches. A key may come more than once, as in a scan, and its last count stands."""
    pieces = [_parse(batch) for batch in batches if batch] or [_parse({})]
    parsed = _Parsed(*map(np.concatenate, zip(*pieces, strict=True)))
    del pieces
    codes = _distinct(np.concatenate([_distinct(a) for a in (parsed.winners, parsed.losers, parsed.owners)]))
    versions = [divmod(code, 1 << 32) for code in codes.tolist()]

    by_owner = np.argsort(parsed.owners, kind="stable")  # A label at a time is kinder to the CPU's cache.
    keys, counts = parsed.keys[by_owner], parsed.counts[by_owner]
    winners, losers, wins = _results(parsed, codes)
    del parsed, by_owner
    points, pairs = np.bincount(winners, wins, len(codes)), pairs_of_wins(len(codes), winners, losers, wins)
    del winners, losers, wins

    found: defaultdict[str, Totals] = defaultdict(Totals)
    for start in range(0, len(keys), _OBJECTS_AT_ONCE):
        some = slice(start, start + _OBJECTS_AT_ONCE)
        add_counts(found, zip(map(bytes.decode, keys[some].tolist()), counts[some].tolist(), strict=True))
    totals = TallyTotals((label, found[label]) for label in (f"{bot}.{version}" for bot, version in versions))
    for own, own_points in zip(totals.values(), points.tolist(), strict=True):
        own.half_points = round(2 * own_points)
    return LargeTally(versions, totals, pairs)


def _distinct(codes: Codes) -> Codes:
    """Sort labels, and drop the repeats. `np.unique` takes several times as long."""
    codes = np.sort(codes)
    return np.append(codes[:1], codes[1:][codes[1:] != codes[:-1]])


def _parse(batch: Batch) -> _Parsed:
    text = np.frombuffer(b"\n".join([b"", *batch, b""] if batch else [b""]), np.uint8)
    breaks, bars, dots = (np.flatnonzero(text == ord(mark)) for mark in "\n|.")
    starts, ends = breaks[:-1] + 1, breaks[1:]

    def labels(starts: Indexes, ends: Indexes) -> Codes:
        dot = dots[np.searchsorted(dots, starts)]
        return _numbers(text, starts, dot) << 32 | _numbers(text, dot + 1, ends)

    bar = bars[np.searchsorted(bars, starts)]
    kinds = text.take(bar[:, None] + np.arange(1, 6), mode="clip").view("S5")[:, 0]
    is_tie = kinds == b"tied|"
    is_pair = is_tie | (kinds == b"beat|")
    owners, counts = labels(starts, bar), np.fromstring(b" ".join(batch.values()), np.int64, sep=" ")
    losers = labels(bar[is_pair] + len("|beat|"), ends[is_pair])
    keys = np.array(list(compress(batch, (~is_pair).tolist())), np.bytes_)
    return _Parsed(
        owners[is_pair], losers, is_tie[is_pair], counts[is_pair], owners[~is_pair], keys, counts[~is_pair]
    )


def _numbers(text: NDArray[np.uint8], starts: Indexes, ends: Indexes) -> NDArray[np.int64]:
    """Read the whole number that lies between each start and its end."""
    numbers = np.zeros(len(starts), np.int64)
    for back in range((ends - starts).max(initial=0), 0, -1):
        places = ends - back
        numbers = 10 * numbers + (text.take(places, mode="clip") - ord("0")) * (places >= starts)
    return numbers


def _results(parsed: _Parsed, codes: Codes) -> tuple[Indexes, Indexes, Floats]:
    """Give the winners and losers as places among `codes`, and the wins, with each key counted once."""
    winners, losers = _places(codes, parsed.winners), _places(codes, parsed.losers)
    wins = parsed.games / (1 + parsed.is_tie)
    keys = (winners * len(codes) + losers) * 2 + parsed.is_tie
    if wins.all() and np.diff(np.sort(keys)).all():
        return winners, losers, wins
    kept = len(keys) - 1 - np.unique(keys[::-1], return_index=True)[1]
    kept = kept[wins[kept] > 0]
    return winners[kept], losers[kept], wins[kept]


def _places(codes: Codes, wanted: Codes) -> Indexes:
    """Find labels among all, in an array with a run of cells for each bot. That is quicker than a search."""
    lengths = np.zeros((codes.max(initial=0) >> 32) + 1, np.int64)
    np.maximum.at(lengths, codes >> 32, (codes & 0xFFFFFFFF) + 1)
    offsets, lookup = np.cumsum(lengths) - lengths, np.zeros(lengths.sum(), np.intp)
    lookup[offsets[codes >> 32] + (codes & 0xFFFFFFFF)] = np.arange(len(codes))
    places: Indexes = lookup[offsets[wanted >> 32] + (wanted & 0xFFFFFFFF)]
    return places
