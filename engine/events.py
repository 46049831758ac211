"""What happens in a game, and how much of it each seat sees.

Events are immutable and mostly repeat, so the functions that make them hand out shared ones.
"""

from dataclasses import dataclass, fields, replace
from enum import StrEnum
from functools import cache, cached_property, lru_cache
from typing import Literal

from engine.actions import Action
from engine.cards import Card, Pile, Token


class Source(StrEnum):
    """Where a stolen card comes from."""

    HAND = "hand"
    FACE_DOWN = "face_down"
    FACE_UP = "face_up"


HAND, FACE_DOWN, FACE_UP = Source


@dataclass(frozen=True, repr=False)
class Event:
    """One thing that happened. A field is None if the `type` lacks it, or if the seat may not see it."""

    type: str
    seat: int | None = None
    turn: int | None = None
    bonus: bool | None = None
    target: int | None = None
    source: Source | None = None
    """The protocol's `from`."""
    card: Card | None = None
    token: Token | None = None
    take: Card | Token | Literal["face_down"] | None = None
    bust: bool | None = None
    count: int | None = None
    face_up: bool | None = None
    cards: tuple[Card, ...] | None = None
    scores: tuple[int, ...] | None = None
    ranks: tuple[int, ...] | None = None

    def seen_by(self, seat: int) -> "Event":
        return self if seat == self.seat or seat == self.target else self._public

    @cached_property
    def _public(self) -> "Event":
        if self.type == "steal" and self.source is not FACE_UP:
            return replace(self, card=None)
        if self.cards and not self.face_up:
            return replace(self, cards=None)
        return self

    def __repr__(self) -> str:
        facts = ((field.name, getattr(self, field.name)) for field in fields(self))
        return f"Event({', '.join(f'{name}={fact!r}' for name, fact in facts if fact is not None)})"


@lru_cache(maxsize=512)  # Room for every draw of one or two cards. Deals seldom repeat.
def draw(seat: int, cards: tuple[Card, ...]) -> Event:
    return Event("draw", seat, count=len(cards), cards=cards)


@lru_cache(maxsize=2048)
def turn(seat: int, number: int, bonus: bool) -> Event:
    return Event("turn", seat, turn=number, bonus=bonus)


@cache
def roll(seat: int, token: Token, bust: bool) -> Event:
    return Event("roll", seat, token=token, bust=bust)


@cache
def act(seat: int, action: Action) -> Event:
    """Make the `stop`, `bust`, `play`, `resolve` or `skip` event. A stash has an event of its own."""
    return Event(
        action.type, seat, card=action.card, token=action.token, target=action.target, take=action.take
    )


@cache
def reveal(seat: int, card: Card) -> Event:
    return Event("reveal", seat, card=card)


@cache
def stash(seat: int, cards: Pile, face_up: bool) -> Event:
    return Event("stash", seat, count=len(cards), face_up=face_up, cards=cards)


@cache
def steal(thief: int, victim: int, source: Source, card: Card) -> Event:
    return Event("steal", thief, target=victim, source=source, card=card)


def end(scores: tuple[int, ...], ranks: tuple[int, ...]) -> Event:
    return Event("end", scores=scores, ranks=ranks)
