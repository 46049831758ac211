"""Estimates of the opponents' hidden cards, from the events that a seat has seen.

`Decision.known` has what is certain. This follows what is likely, in fractions of a card.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import takewhile

from engine import Card, Event, Source, View
from engine.cards import BLAMMO, CARDS, DOGGO, FEESH, KITTEH, NANNERS, STASHABLE, YUM_YUM

Counts = dict[Card, float]

FETCHED_WEIGHT = 4
"""How many times likelier than another card the one just fetched by a `feesh` or `shiny` is to be stashed."""


@dataclass(slots=True)
class HiddenPile:
    size: int = 0
    seen: Counts = field(default_factory=dict)
    """Of the cards that the seat was seen to get, how many are expected here."""

    def add(self, card: Card, count: float) -> None:
        self.seen[card] = self.seen.get(card, 0.0) + count

    def take(self, card: Card, most: float) -> float:
        taken = min(most, self.seen.get(card, 0.0))
        self.add(card, -taken)
        return taken


@dataclass(slots=True)
class TrackedSeat:
    hand: HiddenPile = field(default_factory=HiddenPile)
    face_down: HiddenPile = field(default_factory=HiddenPile)
    passed_up: Counts = field(default_factory=dict)
    """By card: the share of this hand that was already there when the seat let a use for that card go by."""
    fetched: Card | None = None

    def copy(self) -> "TrackedSeat":
        hand, face_down = (HiddenPile(pile.size, pile.seen.copy()) for pile in (self.hand, self.face_down))
        return TrackedSeat(hand, face_down, self.passed_up.copy(), self.fetched)

    def gain(self, count: int, *seen: Card) -> None:
        for card in self.passed_up:
            self.passed_up[card] *= self.hand.size / (self.hand.size + count)
        self.hand.size += count
        for card in seen:
            self.hand.add(card, 1)

    def lose(self, pile: HiddenPile, card: Card) -> None:
        """Follow a card into the open. If we thought that it was in the other pile, we were wrong."""
        other = self.face_down if pile is self.hand else self.hand
        other.take(card, 1 - pile.take(card, 1))
        pile.size -= 1
        self._fit(pile, other)

    def stash_unseen(self, count: int) -> None:
        weights = self.hand.size + (FETCHED_WEIGHT - 1) * (self.fetched is not None)
        for card in self.hand.seen.keys() & STASHABLE:
            share = min(1.0, count * (FETCHED_WEIGHT if card is self.fetched else 1) / weights)
            self.face_down.add(card, self.hand.take(card, share * self.hand.seen[card]))
        self.hand.size -= count
        self.face_down.size += count
        self.fetched = None
        self._fit(self.hand, self.face_down)

    def _fit(self, pile: HiddenPile, other: HiddenPile) -> None:
        """Move to the other pile what this one has no room for."""
        total = sum(pile.seen.values())
        if total > pile.size:
            for card, count in pile.seen.items():
                excess = pile.take(card, count * (1 - pile.size / total))
                if card in STASHABLE:
                    other.add(card, excess)


def track(view: View) -> list[TrackedSeat]:
    """Follow the view's events, and return the estimates by seat."""
    return _followed([TrackedSeat() for _ in view.players], view.events)


def track_many(views: Sequence[View]) -> Iterator[list[TrackedSeat]]:
    """Do as `track` for views of one size of table. The past that a seat's views share is followed once."""
    starts = {}
    for seat in {view.seat for view in views}:
        first, *others = [view.events for view in views if view.seat == seat]
        shared = len(first)
        for events in others:
            if events[:shared] != first[:shared]:
                pairs = zip(first[:shared], events, strict=False)
                shared = sum(
                    1 for _ in takewhile(lambda pair: pair[0] is pair[1] or pair[0] == pair[1], pairs)
                )
        starts[seat] = shared, _followed([TrackedSeat() for _ in views[0].players], first[:shared])
    for view in views:
        shared, seats = starts[view.seat]
        yield _followed([seat.copy() for seat in seats], view.events[shared:])


def _followed(seats: list[TrackedSeat], events: Sequence[Event]) -> list[TrackedSeat]:
    for event in events:
        if event.type != "roll" and event.seat is not None:
            _follow(event, seats[event.seat], seats)
    return seats


def _follow(event: Event, actor: TrackedSeat, seats: list[TrackedSeat]) -> None:
    match event.type:
        case "turn":
            actor.fetched = None
        case "draw":
            actor.gain(event.count or 0, *event.cards or ())
        case "bust":
            actor.passed_up[NANNERS] = actor.passed_up[BLAMMO] = 1.0
        case "stop":
            for seat in seats:
                if seat is not actor:  # A yum_yum is often kept for later, so this says less.
                    seat.passed_up[YUM_YUM] = (1 + seat.passed_up.get(YUM_YUM, 0.0)) / 2
        case "reveal" if event.card:
            actor.gain(1, event.card)
            for seat in seats:
                if seat is not actor:
                    seat.passed_up[event.card] = 1.0
        case "play" if event.card:
            actor.lose(actor.hand, event.card)
            if event.card is FEESH and event.take in CARDS:
                actor.fetched = Card(event.take)
                actor.gain(1, actor.fetched)
        case "stash" if event.cards:
            for card in event.cards:
                actor.lose(actor.hand, card)
                if not event.face_up:
                    actor.face_down.size += 1
                    actor.face_down.add(card, 1)
        case "stash":
            actor.stash_unseen(event.count or 0)
        case "steal" if event.target is not None:
            _follow_steal(event, actor, seats[event.target])


def _follow_steal(event: Event, thief: TrackedSeat, victim: TrackedSeat) -> None:
    victim.passed_up[DOGGO] = victim.passed_up[KITTEH] = 1.0
    pile = victim.hand if event.source is Source.HAND else victim.face_down
    if event.card is None:
        thief.gain(1)
        for card, count in pile.seen.items():
            thief.hand.add(card, pile.take(card, count / pile.size))
        pile.size -= 1
        return
    thief.gain(1, event.card)
    if event.source is not Source.HAND:
        thief.fetched = event.card
    if event.source is not Source.FACE_UP:
        victim.lose(pile, event.card)
