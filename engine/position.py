"""Everything on the table, hidden or not, and the plain moves of cards that the rules are made of."""

from dataclasses import dataclass
from enum import StrEnum

from engine import events
from engine.actions import ASK_BUST, ASK_RESOLVE, ASK_ROLL, Kind
from engine.cards import DRAW_TWO, Card, Pile, Token, added, removed
from engine.chance import Chance
from engine.events import Event, Source
from engine.rules import Rules
from engine.scoring import Result


class Phase(StrEnum):
    ROLL = "roll"
    BUST = "bust"
    STOPPED = "stopped"
    RESOLVE = "resolve"


ROLLING, BUSTED, STOPPED, RESOLVING = Phase

_ASKED_IN = {ROLLING: ASK_ROLL, BUSTED: ASK_BUST, RESOLVING: ASK_RESOLVE}


@dataclass(frozen=True, slots=True)
class Steal:
    """A steal that its victim may still block."""

    thief: int
    victim: int
    source: Source
    card: Card | None = None
    """The card, if it lies face up."""


@dataclass(frozen=True, slots=True)
class Mask:
    """The card that a bandit mask showed, and how many have matched it so far."""

    card: Card
    matched: int


@dataclass(slots=True)
class Position:
    """The whole state of a game. Only its four lists are changed in place, which makes `copy` cheap."""

    rules: Rules
    chance: Chance
    deck: tuple[Card, ...]
    """The top card first."""
    hands: list[Pile]
    face_down: list[Pile]
    face_up: list[Pile]
    events: list[Event]
    discard: Pile = ()

    turn: int = 0
    active: int = 0
    phase: Phase = ROLLING
    bonus: bool = False
    bonus_earned: bool = False
    last_roll: Token = DRAW_TWO
    tokens: tuple[Token, ...] = ()
    taken: tuple[Token, ...] = ()
    doubled: tuple[Token, ...] = ()
    dice: bytes = b""
    """This turn's faces, as far as they have been worked out."""
    rolls: int = 0
    steals: int = 0

    seat: int = 0
    kind: Kind = ASK_ROLL
    pending: Steal | Mask | None = None
    result: Result | None = None

    needs_shuffling: bool = False
    """A copy with fresh chance shuffles only when it first draws, since many never do."""
    next_roll: Token | None = None
    """Chosen by a search, in place of the die."""

    def copy(self) -> "Position":
        return Position(
            self.rules, self.chance, self.deck,
            self.hands[:], self.face_down[:], self.face_up[:], self.events[:], self.discard,
            self.turn, self.active, self.phase, self.bonus, self.bonus_earned, self.last_roll,
            self.tokens, self.taken, self.doubled, self.dice, self.rolls, self.steals,
            self.seat, self.kind, self.pending, self.result, self.needs_shuffling, self.next_roll,
        )  # fmt: skip

    def ask_active(self, phase: Phase) -> None:
        self.phase = phase
        self.seat = self.active
        self.kind = _ASKED_IN[phase]
        self.pending = None

    def ask_next_holder(self, card: Card, kind: Kind) -> bool:
        """Ask the next opponent who holds the card, going left from the seat last asked, if there is one."""
        players = len(self.hands)
        seat = self.seat
        while (seat := (seat + 1) % players) != self.active:
            if card in self.hands[seat]:
                self.seat = seat
                self.kind = kind
                return True
        return False

    def take_from_deck(self, count: int) -> tuple[Card, ...]:
        if self.needs_shuffling:
            self.deck, self.needs_shuffling = self.chance.shuffled(tuple(sorted(self.deck))), False
        cards, self.deck = self.deck[:count], self.deck[count:]
        return cards

    def draw(self, seat: int, count: int) -> None:
        if cards := self.take_from_deck(count):
            self.hands[seat] = added(self.hands[seat], cards)
            self.events.append(events.draw(seat, cards))

    def stash(self, seat: int, cards: Pile, face_up: bool) -> None:
        for card in cards:
            self.hands[seat] = removed(self.hands[seat], card)
        stashes = self.face_up if face_up else self.face_down
        stashes[seat] = added(stashes[seat], cards)
        self.events.append(events.stash(seat, cards, face_up))
