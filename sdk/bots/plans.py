"""Every way to use a set of tokens, by what it yields."""

from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import combinations
from typing import NamedTuple

from engine.cards import BANDIT_MASK, DRAW_OR_STASH, DRAW_TWO, RECYCLE, STASH_TWO, STEAL, TOKENS, Token

Tokens = tuple[Token, ...]


class Yield(NamedTuple):
    draws: int
    """Cards drawn, a mask's card among them."""
    slots: int
    """Cards that may be stashed."""
    steals: int
    masks: int
    pies: int


class Plan(NamedTuple):
    swaps: Tokens
    """What `recycle` brings in."""
    doubles: Tokens
    draws_one: bool
    """Whether a `draw_or_stash` is used to draw."""


# The garbage collector walks all that is cached, and its pause falls within a decision. So equals are shared.
_yield, _plan = cache(Yield), cache(Plan)


@lru_cache(maxsize=512)
def plans_for(held: Tokens, taken: Tokens, doubled: Tokens, pies: int) -> dict[Yield, Plan]:
    """The simplest plan for each yield, with at most so many `mmm_pie` played."""
    plans: dict[Yield, Plan] = {}
    for swaps, doubles in _choices(held, taken, doubled, pies):
        count = (held + swaps + doubles).count
        for draws in range(count(DRAW_OR_STASH) + 1):
            drawn = 2 * count(DRAW_TWO) + count(BANDIT_MASK) + draws
            slots = 2 * count(STASH_TWO) + count(DRAW_OR_STASH) - draws
            outcome = _yield(drawn, slots, count(STEAL), count(BANDIT_MASK), len(doubles))
            plans.setdefault(outcome, _plan(swaps, doubles, draws > 0))
    return plans


def _choices(held: Tokens, taken: Tokens, doubled: Tokens, pies: int) -> Iterator[tuple[Tokens, Tokens]]:
    free = [token for token in TOKENS if token not in taken]
    for played in range(pies + 1):
        for twice in range(1 + (played > 0 and RECYCLE in held and RECYCLE not in doubled)):
            for swaps in combinations(free, min(held.count(RECYCLE) + twice, len(free))):
                # A second mask is never worth a card.
                doubles = [t for t in (STASH_TWO, DRAW_TWO, STEAL, DRAW_OR_STASH) if t in held + swaps]
                for chosen in combinations([t for t in doubles if t not in doubled], played - twice):
                    yield swaps, (RECYCLE,) * twice + chosen
