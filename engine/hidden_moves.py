"""A seat's history, as the moves of cards into, out of and between the piles that it can't see."""

from typing import NamedTuple

from engine.cards import FEESH, Card
from engine.events import FACE_DOWN, HAND
from engine.view import View

# A hidden pile is a number: twice its owner's seat for a hand, and one more for a face-down stash.
OPEN = -1
"""Anywhere that the seat can see. The deck counts too: a card from it is simply one that wasn't named."""


class HiddenMove(NamedTuple):
    event: int
    """Its place in the view's events."""
    source: int
    target: int
    cards: int
    card: Card | None


def hand_of(seat: int) -> int:
    return 2 * seat


def face_down_of(seat: int) -> int:
    return 2 * seat + 1


def owner_of(pile: int) -> int:
    return pile // 2


def other_pile_of(pile: int) -> int:
    """The face-down stash that goes with a hand, or the hand that goes with a stash."""
    return pile ^ 1


def is_stash(pile: int) -> bool:
    return pile != OPEN and pile % 2 == 1


def hidden_moves(view: View, since: int = 0) -> list[HiddenMove]:
    moves: list[HiddenMove] = []
    for at, event in enumerate(view.events[since:], since):
        type, seat = event.type, event.seat
        if type == "roll" or seat is None or (seat == view.seat and type != "steal"):
            continue
        hand = hand_of(seat)
        if type == "draw":
            moves.append(HiddenMove(at, OPEN, hand, event.count or 0, None))
        elif type == "reveal":
            moves.append(HiddenMove(at, OPEN, hand, 1, event.card))
        elif type == "play":
            moves.append(HiddenMove(at, hand, OPEN, 1, event.card))
            if event.card == FEESH:
                moves.append(HiddenMove(at, OPEN, hand, 1, Card(event.take or "")))
        elif type == "stash" and event.face_up:
            moves += [HiddenMove(at, hand, OPEN, 1, card) for card in event.cards or ()]
        elif type == "stash":
            moves.append(HiddenMove(at, hand, face_down_of(seat), event.count or 0, None))
        elif type == "steal" and event.target is not None:
            source = OPEN
            if event.target != view.seat and event.source in (HAND, FACE_DOWN):
                source = hand_of(event.target) if event.source == HAND else face_down_of(event.target)
            target = OPEN if seat == view.seat else hand
            if source != target:
                moves.append(HiddenMove(at, source, target, 1, event.card))
    return moves


def sizes_before(view: View, moves: list[HiddenMove]) -> list[int]:
    """The hidden piles' sizes where the events begin: all 0 if they go back to the deal."""
    sizes = [size for player in view.players for size in (player.hand, player.face_down)]
    sizes[hand_of(view.seat)] = sizes[face_down_of(view.seat)] = 0
    for move in moves:
        if move.source != OPEN:
            sizes[move.source] += move.cards
        if move.target != OPEN:
            sizes[move.target] -= move.cards
    return sizes


def out_of_sight(view: View) -> dict[Card, int]:
    """How many of each card are in the deck and the hidden piles together, zeros included."""
    counts = {card: rule.count for card, rule in view.rules.deck.items()}
    for pile in (view.discard, view.hand, view.face_down, *[player.face_up for player in view.players]):
        for card, count in pile.items():
            counts[card] -= count
    return counts
