"""A decision as numbers, the same in training as in the arena. Trained models depend on this layout."""

from collections.abc import Iterable, Mapping

from engine import Action, Card, Kind, Mask, Phase, Source, Steal, Token, actions
from engine.rules import TABLE_SIZES
from sdk.authoring.decision import Decision

ACTIONS: tuple[Action, ...] = tuple(actions.ACTIONS.values())
"""Every action, at its number."""

_SEATS = range(max(TABLE_SIZES))
_NUMBERS_PER_SEAT = 3 + 4 * len(Card)


def action_mask(decision: Decision) -> list[int]:
    """For each of ACTIONS, 1 if it is legal."""
    legal = set(decision.legal_actions)
    return [int(action in legal) for action in ACTIONS]


def observation(decision: Decision) -> list[int]:
    """Counts and flags of all that the seat knows. Its length is the same at every table."""
    state, pending = decision.state, decision.state.pending
    steal = pending if isinstance(pending, Steal) else None
    return [
        *_one_of(_SEATS, state.seat),
        *_one_of(_SEATS, state.active),
        *_one_of(Kind, state.kind),
        *_one_of(Phase, state.phase),
        *_one_of(Token, state.last_roll),
        *[tokens.count(token) for tokens in (state.tokens, state.taken, state.doubled) for token in Token],
        int(state.bonus),
        int(state.bonus_earned),
        *_one_of(_SEATS, steal and steal.thief),
        *_one_of(Source, steal and steal.source),
        *_one_of(Card, pending and pending.card),
        pending.matched if isinstance(pending, Mask) else 0,
        state.deck,
        *_counts(state.hand, state.face_down, state.discard, decision.unseen),
        *[number for seat in _SEATS for number in _seat(decision, seat)],
    ]


def _seat(decision: Decision, seat: int) -> list[int]:
    if seat >= decision.game.players:
        return [0] * _NUMBERS_PER_SEAT
    player, known = decision.state.players[seat], decision.known[seat]
    cards = _counts(player.face_up, known.stash, known.hand, known.hand_or_stash)
    return [1, player.hand, player.face_down, *cards]


def _one_of(options: Iterable[object], chosen: object) -> list[int]:
    return [int(option == chosen) for option in options]


def _counts(*piles: Mapping[Card, int]) -> list[int]:
    return [pile.get(card, 0) for pile in piles for card in Card]
