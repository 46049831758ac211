"""A decision as numbers, the same in training as in the arena. Trained models depend on this layout."""

import operator
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from engine import Action, Card, IllegalAction, Kind, Mask, Phase, Source, Steal, Token, actions
from engine.rules import TABLE_SIZES
from sdk.authoring.decision import Decision

ACTIONS: tuple[Action, ...] = tuple(actions.ACTIONS.values())
"""Every action, at its number."""

_SEATS = range(max(TABLE_SIZES))
_NUMBERS = {action: number for number, action in enumerate(ACTIONS)}
_CARD_PLACES = {card: place for place, card in enumerate(Card)}
_TOKENS = tuple(Token)
_EMPTY_SEAT = [0] * (3 + 4 * len(Card))
OBSERVATION_SIZE = 233


def _one_hot(options: Sequence[object]) -> dict[object, list[int]]:
    """Give the flags for each option, and for None."""
    return {chosen: [int(option == chosen) for option in options] for chosen in (*options, None)}


_SEAT, _KIND, _PHASE, _TOKEN, _SOURCE, _CARD = (
    _one_hot(list(options)) for options in (_SEATS, Kind, Phase, Token, Source, Card)
)


def numbered_action(number: Any) -> Action:
    with suppress(TypeError):
        if 0 <= (place := operator.index(number)) < len(ACTIONS):
            return ACTIONS[place]
    raise IllegalAction(f"An action is its place in ACTIONS, 0 to {len(ACTIONS) - 1}, not {number!r:.80}.")


def action_mask(decision: Decision) -> list[int]:
    """For each of ACTIONS, 1 if it is legal."""
    mask = [0] * len(ACTIONS)
    for action in decision.legal_actions:
        mask[_NUMBERS[action]] = 1
    return mask


def observation(decision: Decision) -> list[int]:
    """Counts and flags of all that the seat knows. Its length is the same at every table."""
    state, pending = decision.state, decision.state.pending
    steal = pending if isinstance(pending, Steal) else None
    numbers = [
        *_SEAT[state.seat],
        *_SEAT[state.active],
        *_KIND[state.kind],
        *_PHASE[state.phase],
        *_TOKEN[state.last_roll],
        *map(state.tokens.count, _TOKENS),
        *map(state.taken.count, _TOKENS),
        *map(state.doubled.count, _TOKENS),
        int(state.bonus),
        int(state.bonus_earned),
        *_SEAT[steal and steal.thief],
        *_SOURCE[steal and steal.source],
        *_CARD[pending and pending.card],
        pending.matched if isinstance(pending, Mask) else 0,
        state.deck,
        *_counts(state.hand, state.face_down, state.discard, decision.unseen),
    ]
    for player, known in zip(state.players, decision.known, strict=True):
        numbers += (1, player.hand, player.face_down)
        numbers += _counts(player.face_up, known.stash, known.hand, known.hand_or_stash)
    return numbers + _EMPTY_SEAT * (len(_SEATS) - len(state.players))


def _counts(*piles: Mapping[Card, int]) -> list[int]:
    counts, start = [0] * (len(piles) * len(_CARD_PLACES)), 0
    for pile in piles:
        for card, count in pile.items():
            counts[start + _CARD_PLACES[card]] = count
        start += len(_CARD_PLACES)
    return counts
