"""What a seat knows, as one row of numbers: its own part, and then a part for each opponent, going left."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from engine import Card, Mask, Phase, Source, Steal, View
from engine.cards import CARDS, TOKENS
from sdk.bots.judging.tracking import TrackedSeat, track

Floats = NDArray[np.float32]


class _Layout:
    def __init__(self) -> None:
        self.width = 0

    def numbers(self, count: int) -> slice:
        self.width += count
        return slice(self.width - count, self.width)

    def number(self) -> int:
        return self.numbers(1).start  # type: ignore[no-any-return]


PHASES = (*Phase, "about_to_roll", "turn_over")
"""The last two arise only after an action, before chance has had its say."""
SOURCES = tuple(Source)

_own = _Layout()
HAND = _own.numbers(len(CARDS))
STASH = _own.numbers(len(CARDS))
OWN_FACE_DOWN = _own.number()
DISCARD = _own.numbers(len(CARDS))
UNSEEN = _own.numbers(len(CARDS))
DECK = _own.number()
HELD = _own.numbers(len(TOKENS))
TAKEN = _own.numbers(len(TOKENS))
DOUBLED = _own.numbers(len(TOKENS))
LAST_TOKEN = _own.numbers(len(TOKENS))
"""The token that a `blammo` would send back."""
PHASE = _own.numbers(len(PHASES))
BONUS = _own.number()
BONUS_EARNED = _own.number()
CARD_AT_STAKE = _own.numbers(len(CARDS))
"""The card that a bandit mask shows, or the face-up card that a thief wants."""
THREAT = _own.numbers(len(SOURCES))
"""Where a thief is about to steal from this seat."""
MATCHED = _own.number()
DRAWING = _own.number()
MASKING = _own.number()
STEALING = _own.numbers(len(SOURCES))
OWN_WIDTH = _own.width

_rival = _Layout()
ACTIVE = _rival.number()
INVOLVED = _rival.number()
"""1 for the other party to a steal."""
HAND_SIZE = _rival.number()
FACE_DOWN_SIZE = _rival.number()
FACE_UP = _rival.numbers(len(CARDS))
SEEN_IN_HAND = _rival.numbers(len(CARDS))
SEEN_FACE_DOWN = _rival.numbers(len(CARDS))
PASSED_UP = _rival.numbers(len(CARDS))
RIVAL_WIDTH = _rival.width


def width(players: int) -> int:
    return OWN_WIDTH + (players - 1) * RIVAL_WIDTH


def situation_of(view: View, tracked: Sequence[TrackedSeat] = ()) -> Floats:
    """Make the row for a view. Give its `tracked` seats, if they are at hand."""
    players, pending = len(view.players), view.pending
    row = np.zeros(width(players), np.float32)
    row[HAND], row[DISCARD] = _by_card(view.hand), _by_card(view.discard)
    row[STASH] = _by_card(view.face_down) + _by_card(view.players[view.seat].face_up)
    row[OWN_FACE_DOWN], row[DECK] = view.players[view.seat].face_down, view.deck
    for place, tokens in (HELD, view.tokens), (TAKEN, view.taken), (DOUBLED, view.doubled):
        row[place] = [tokens.count(token) for token in TOKENS]
    if view.phase is Phase.ROLL:
        row[LAST_TOKEN][TOKENS.index(view.last_roll)] = 1
    row[PHASE][PHASES.index(view.phase)] = 1
    row[BONUS], row[BONUS_EARNED] = view.bonus, view.bonus_earned
    if pending and pending.card:
        row[CARD_AT_STAKE][CARDS.index(pending.card)] = 1
    if isinstance(pending, Steal):
        row[THREAT][SOURCES.index(pending.source)] = 1
    elif isinstance(pending, Mask):
        row[MATCHED] = pending.matched

    unseen = _by_card({card: rule.count for card, rule in view.rules.deck.items()})
    unseen -= row[HAND] + row[STASH] + row[DISCARD]
    tracked = tracked or track(view)
    for steps, rival in enumerate(row[OWN_WIDTH:].reshape(-1, RIVAL_WIDTH), start=1):
        seat = (view.seat + steps) % players
        player = view.players[seat]
        rival[ACTIVE] = seat == view.active
        rival[INVOLVED] = isinstance(pending, Steal) and seat == pending.thief
        rival[HAND_SIZE], rival[FACE_DOWN_SIZE] = player.hand, player.face_down
        rival[FACE_UP] = _by_card(player.face_up)
        rival[SEEN_IN_HAND] = _by_card(tracked[seat].hand.seen)
        rival[SEEN_FACE_DOWN] = _by_card(tracked[seat].face_down.seen)
        rival[PASSED_UP] = _by_card(tracked[seat].passed_up)
        unseen -= rival[FACE_UP] + rival[SEEN_IN_HAND] + rival[SEEN_FACE_DOWN]
    row[UNSEEN] = np.maximum(unseen, 0)
    return row


def _by_card(counts: Mapping[Card, float]) -> Floats:
    return np.array([counts.get(card, 0) for card in CARDS], np.float32)
