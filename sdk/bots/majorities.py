"""What one more stashed card is worth, given how the opponents' stashes may end."""

from functools import lru_cache
from math import exp, factorial

Race = tuple[tuple[int, float], ...]
"""For each opponent: the copies of a card that it has for certain, and how many more it may end with."""


@lru_cache(maxsize=1024)
def expected_lead(count: int, more: float, race: Race, points: tuple[int, ...]) -> float:
    """What a card adds to our lead, with `count` stashed and about `more` to come."""
    return sum([chance * _lead(count + extra, race, points) for extra, chance in enumerate(_poisson(more))])


@lru_cache(maxsize=1024)
def _lead(count: int, race: Race, points: tuple[int, ...]) -> float:
    if not count:
        return 0.0
    beaten_by = [1.0] + [0.0] * len(race)
    alone = 1.0
    for certain, more in race:
        chances = _poisson(more)
        below, above = sum(chances[: max(0, count - certain)]), sum(chances[max(0, count - certain + 1) :])
        alone *= below
        beaten_by = [
            same * (1 - above) + fewer * above
            for same, fewer in zip(beaten_by, [0, *beaten_by], strict=False)
        ]
    tied = beaten_by[0] - alone
    won = sum([chance * prize for chance, prize in zip(beaten_by, points, strict=False)]) - tied
    denied = alone * (points[0] - points[1]) + tied
    return won + denied / len(race)


@lru_cache(maxsize=1024)
def _poisson(mean: float) -> tuple[float, ...]:
    return tuple(exp(-mean) * mean**count / factorial(count) for count in range(int(2 * mean) + 4))
