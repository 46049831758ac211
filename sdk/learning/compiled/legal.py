"""The legal actions, as engine/legal.py has them, by their numbers."""

from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any

import numpy as np

from engine import Action, Card, Token, actions
from sdk.learning.compiled import state as s
from sdk.learning.compiled.compiling import compiled
from sdk.learning.compiled.state import Array, Record
from sdk.learning.encoding import ACTIONS


def _numbers(ways: Mapping[Any, Action], *axes: Sequence[object]) -> Array:
    """Make a table of the actions' numbers, with an axis for each part of their keys."""
    keys = product(*axes) if len(axes) > 1 else axes[0]
    numbers = [ACTIONS.index(ways[key]) if key in ways else s.NONE for key in keys]
    return np.array(numbers).reshape([len(axis) for axis in axes])


_CARDS, _TOKENS, _SEATS = list(Card), list(Token), range(s.SEATS)
_SINGLES = [(card,) for card in Card]

STOP, ROLL, BUST, PASS, MATCH, END_TURN = map(
    ACTIONS.index, (actions.STOP, actions.ROLL, actions.BUST, actions.PASS, actions.MATCH, actions.END_TURN)
)
_PLAY = _numbers(actions.PLAY, _CARDS)
_PLAY_MMM_PIE = _numbers(actions.PLAY_MMM_PIE, _TOKENS)
_PLAY_FEESH = _numbers(actions.PLAY_FEESH, _CARDS)
_PLAY_SHINY = _numbers(actions.PLAY_SHINY, _SEATS, _CARDS)
_PLAY_SHINY_FACE_DOWN = _numbers(actions.PLAY_SHINY, _SEATS, ["face_down"]).ravel()
_SKIP_OR_RESOLVE = _numbers(actions.SKIP | actions.RESOLVE, _TOKENS)
_STASH_SINGLE = _numbers(actions.STASH_TWO, _SINGLES)
_STASH_PAIR = np.maximum(
    _numbers(actions.STASH_TWO, _CARDS, _CARDS), _numbers(actions.STASH_TWO, _CARDS, _CARDS).T
)
_STASH_INSTEAD_OF_DRAWING = _numbers(actions.STASH_ONE, _SINGLES)
_STEAL = _numbers(actions.STEAL, _SEATS)
_RECYCLE = _numbers(actions.RECYCLE, _TOKENS)


@compiled
def list_legal(game: Record) -> None:
    """Fill in `game.legal` and `game.legal_count`."""
    hand, kind = game.piles[s.HAND, game.seat], game.kind
    game.legal_count = 0
    if kind == s.ASK_ROLL or kind == s.ASK_BUST:
        _allow(game, STOP if kind == s.ASK_ROLL else BUST, True)
        _allow(game, ROLL, kind == s.ASK_ROLL)
        _allow(game, _PLAY[s.NANNERS], (kind == s.ASK_BUST) & (hand[s.NANNERS] > 0))
        _allow(game, _PLAY[s.BLAMMO], hand[s.BLAMMO] > 0)
    elif kind == s.ASK_RESOLVE:
        _list_resolving(game)
    else:
        _allow(game, PASS, True)
        _allow(game, MATCH, kind == s.ASK_MASK)
        _allow(game, _PLAY[s.YUM_YUM], kind == s.ASK_YUM_YUM)
        _allow(game, _PLAY[s.DOGGO], (kind == s.ASK_BLOCK) & (hand[s.DOGGO] > 0))
        _allow(game, _PLAY[s.KITTEH], (kind == s.ASK_BLOCK) & (hand[s.KITTEH] > 0))
        return
    if hand[s.FEESH]:
        for card in range(s.CARDS):
            _allow(game, _PLAY_FEESH[card], (card != s.FEESH) & (game.discard[card] > 0))
    if hand[s.SHINY]:
        for seat in range(game.players):
            if seat != game.seat:
                _allow(game, _PLAY_SHINY_FACE_DOWN[seat], game.sizes[s.FACE_DOWN, seat] > 0)
                for card in range(s.STASHABLE_CARDS):
                    _allow(game, _PLAY_SHINY[seat, card], game.piles[s.FACE_UP, seat, card] > 0)


@compiled
def _list_resolving(game: Record) -> None:
    hand, held = game.piles[s.HAND, game.seat], game.held
    if not game.tokens_held:
        _allow(game, END_TURN, True)
        return
    for token in range(s.TOKENS):
        _allow(game, _SKIP_OR_RESOLVE[token], held[token] > 0)
    if hand[s.MMM_PIE]:
        for token in range(s.TOKENS):
            _allow(game, _PLAY_MMM_PIE[token], (held[token] > 0) & (game.doubled[token] == 0))
    if held[s.STASH_TWO]:
        for card in range(s.STASHABLE_CARDS):
            if hand[card]:
                _allow(game, _STASH_SINGLE[card], True)
                for other in range(card, s.STASHABLE_CARDS):
                    _allow(game, _STASH_PAIR[card, other], hand[other] > (other == card))
    if held[s.DRAW_OR_STASH]:
        for card in range(s.STASHABLE_CARDS):
            _allow(game, _STASH_INSTEAD_OF_DRAWING[card], hand[card] > 0)
    if held[s.STEAL]:
        for seat in range(game.players):
            _allow(game, _STEAL[seat], (seat != game.seat) & (game.sizes[s.HAND, seat] > 0))
    if held[s.RECYCLE]:
        for token in range(s.RECYCLE):
            _allow(game, _RECYCLE[token], game.taken[token] == 0)


@compiled
def _allow(game: Record, action: int, is_legal: bool) -> None:
    """Add the action if it is legal. It is written either way: a branch that can't be foreseen costs more."""
    game.legal[np.uint8(game.legal_count)] = action
    game.legal_count += is_legal
