"""A game as one record of whole numbers. Cards, tokens and the like are their places in their enums."""

from collections.abc import Callable
from typing import Any

import numpy as np

import engine
from engine.cards import RANKED, STASHABLE
from engine.rules import TABLE_SIZES
from sdk.learning.encoding import ACTIONS

Record = Any
"""One row of a structured array. Compiled code reads its fields as attributes."""
Array = Any

whole: Callable[[Any], int] = np.int64  # type: ignore[assignment]
"""Widens a small number, so that the function it is passed to is compiled only once."""

NONE = -1
SEATS, CARDS, TOKENS = max(TABLE_SIZES), len(engine.Card), len(engine.Token)
RANKED_CARDS, STASHABLE_CARDS = len(RANKED), len(STASHABLE)
"""These come first among the cards."""
ACTION_COUNT = len(ACTIONS)

SHINY, YUM_YUM, FEESH, MMM_PIE, NANNERS, BLAMMO, DOGGO, KITTEH = range(CARDS)
DRAW_TWO, STASH_TWO, DRAW_OR_STASH, STEAL, BANDIT_MASK, RECYCLE = range(TOKENS)
ASK_ROLL, ASK_BUST, ASK_RESOLVE, ASK_YUM_YUM, ASK_BLOCK, ASK_MASK = range(len(engine.Kind))
ROLLING, BUSTED, STOPPED, RESOLVING = range(len(engine.Phase))
HAND, FACE_DOWN, FACE_UP = range(len(engine.Source))

# The types of event. `DREW` and `STASHED` have a number of cards, and the last five have a card.
DEALT, BEGAN_TURN, STOPPED_ROLLING, WENT_BUST, DREW, STASHED = range(6)
REVEALED, PLAYED, FETCHED, MATCHED, STOLE = range(6, 11)
_MOST_EVENTS = 16
"""In one step: the action, at most two forced uses of a token with two events each, and a new turn."""

GAME = np.dtype(
    [
        ("random", np.uint64),
        ("players", np.int64),
        ("seat", np.int64),
        ("kind", np.int64),
        ("active", np.int64),
        ("phase", np.int64),
        ("last_roll", np.int64),
        ("deck_size", np.int64),
        ("tokens_held", np.int64),
        # The latest steal, and the face-up card that it wants or that a bandit mask shows.
        ("thief", np.int64),
        ("victim", np.int64),
        ("source", np.int64),
        ("card_at_stake", np.int64),
        ("matched", np.int64),
        ("event_count", np.int16),
        ("legal_count", np.int16),
        ("given_count", np.int16),
        ("bonus", np.bool_),
        ("bonus_earned", np.bool_),
        ("is_over", np.bool_),
        ("has_bonus_turns", np.bool_),
        ("held", np.int8, TOKENS),
        ("taken", np.int8, TOKENS),
        ("doubled", np.int8, TOKENS),
        # Piles are counts by card. The deck has no order: each card is picked as it is drawn.
        ("all_cards", np.int8, CARDS),
        ("deck", np.int8, CARDS),
        ("discard", np.int8, CARDS),
        ("piles", np.int8, (len(engine.Source), SEATS, CARDS)),
        ("sizes", np.int16, (len(engine.Source), SEATS)),
        ("events", np.int8, (_MOST_EVENTS, 3)),  # The latest step's: type, seat, and card or number.
        ("legal", np.int8, ACTION_COUNT),
        ("prizes", np.int8, (RANKED_CARDS, 3)),
        ("given", np.int8, 32),  # Cards and faces that chance must give next, the last first. For tests.
    ],
    align=True,
)
