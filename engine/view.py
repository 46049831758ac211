"""What one seat knows."""

from dataclasses import dataclass

from engine.actions import Kind
from engine.cards import Card, Token, card_map
from engine.events import Event
from engine.position import Mask, Phase, Position, Steal
from engine.rules import Rules


@dataclass(slots=True)
class PlayerView:
    """What everyone sees of a seat."""

    hand: int
    face_down: int
    face_up: dict[Card, int]


@dataclass(slots=True)
class View:
    """A copy of what one seat knows. Its fields from `turn` to `players` are the protocol's `state`."""

    seat: int
    rules: Rules
    kind: Kind | None
    """What this seat is being asked, if anything."""
    turn: int
    active: int
    phase: Phase
    bonus: bool
    bonus_earned: bool
    last_roll: Token
    tokens: tuple[Token, ...]
    taken: tuple[Token, ...]
    doubled: tuple[Token, ...]
    pending: Steal | Mask | None
    deck: int
    discard: dict[Card, int]
    hand: dict[Card, int]
    face_down: dict[Card, int]
    players: list[PlayerView]
    events: list[Event]

    def __hash__(self) -> int:
        """Let a view be a dictionary's key. Views are equal only if their events are, too."""
        turn = (self.seat, self.kind, self.turn, self.tokens, self.deck, len(self.events), *self.events[-3:])
        return hash((*turn, frozenset(self.hand.items()), frozenset(self.face_down.items())))


def view_of(position: Position, seat: int, since: int) -> View:
    return View(
        seat,
        position.rules,
        position.kind if seat == position.seat and position.result is None else None,
        position.turn,
        position.active,
        position.phase,
        position.bonus,
        position.bonus_earned,
        position.last_roll,
        position.tokens,
        position.taken,
        position.doubled,
        position.pending,
        len(position.deck),
        card_map(position.discard),
        card_map(position.hands[seat]),
        card_map(position.face_down[seat]),
        [
            PlayerView(len(hand), len(face_down), card_map(face_up))
            for hand, face_down, face_up in zip(
                position.hands, position.face_down, position.face_up, strict=True
            )
        ],
        [event.seen_by(seat) for event in position.events[since:]],
    )
