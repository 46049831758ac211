"""A steal, whether by the token, a `shiny` or a `kitteh`."""

from engine import events
from engine.actions import ASK_BLOCK
from engine.cards import DOGGO, KITTEH, added, removed
from engine.events import FACE_DOWN, FACE_UP, HAND
from engine.position import Position, Steal


def attempt(position: Position, steal: Steal) -> None:
    hand = position.hands[steal.victim]
    if DOGGO in hand or KITTEH in hand:
        position.seat = steal.victim
        position.kind = ASK_BLOCK
        position.pending = steal
    else:
        succeed(position, steal)


def succeed(position: Position, steal: Steal) -> None:
    piles = {HAND: position.hands, FACE_DOWN: position.face_down, FACE_UP: position.face_up}[steal.source]
    card = steal.card
    if card is None:
        card = position.chance.pick(piles[steal.victim], position.turn, position.steals)
        position.steals += 1
    piles[steal.victim] = removed(piles[steal.victim], card)
    position.hands[steal.thief] = added(position.hands[steal.thief], (card,))
    position.events.append(events.steal(steal.thief, steal.victim, steal.source, card))
    position.ask_active(position.phase)
