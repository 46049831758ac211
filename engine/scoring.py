"""Points for stashes, and ranks for points."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from engine.cards import BLAMMO, Card
from engine.rules import STANDARD, Rules


@dataclass(frozen=True, slots=True)
class Result:
    scores: tuple[int, ...]
    ranks: tuple[int, ...]


def score(stashes: Sequence[Mapping[Card, int]], rules: Rules = STANDARD) -> tuple[int, ...]:
    """Return each seat's points, if the game ended with these stashes."""
    totals = [stash.get(BLAMMO, 0) for stash in stashes]
    for card, rule in rules.deck.items():
        counts = [stash.get(card, 0) for stash in stashes]
        places = sorted(set(counts) - {0}, reverse=True)
        for count, points in zip(places, rule.points, strict=False):
            share = points if counts.count(count) == 1 else max(points - 1, 0)
            for seat, held in enumerate(counts):
                if held == count:
                    totals[seat] += share
    return tuple(totals)


def rank(scores: Sequence[int]) -> tuple[int, ...]:
    """Rank the scores. The highest is 1, and equals share a rank: 1, 1, 3."""
    return tuple(1 + sum(other > own for other in scores) for own in scores)
