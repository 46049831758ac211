"""What each action does to a situation, up to the moment when chance or an opponent takes over.

A draw, a roll or a steal is left pending, and the network has learned what it is worth on average.
"""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from engine import Action, Card, Phase, Source, Token, actions
from engine.cards import BLAMMO, CARDS, TOKENS
from sdk.bots.judging import situation as at
from sdk.bots.judging.situation import Floats

Indexes = NDArray[np.intp]

MOVES = tuple(actions.ACTIONS.values())
"""A move is an action whose `target` is not a seat, but a number of places to the left."""

_NUMBERS = {
    (move.type, move.card, move.token, move.target, move.take, move.stash): number
    for number, move in enumerate(MOVES)
}
_MATCH, _PASS, _BLAMMO = map(MOVES.index, (actions.MATCH, actions.PASS, actions.PLAY[BLAMMO]))


def move_number(action: Action, seat: int, players: int) -> int:
    """Find the place in `MOVES` of this seat's action."""
    target = None if action.target is None else (action.target - seat) % players
    return _NUMBERS[action.type, action.card, action.token, target, action.take, action.stash]


def afterstates(situations: Floats, moves: Indexes, players: int) -> Floats:
    """Make each row's move. The result has a column for each, which is quicker to compute with."""
    kept, added = _effects(players)
    after = np.ascontiguousarray((situations * kept[moves] + added[moves]).T)

    sent_back = after[at.LAST_TOKEN] * (moves == _BLAMMO)
    after[at.HELD] -= sent_back
    after[at.TAKEN] -= sent_back
    after[at.LAST_TOKEN] -= sent_back

    matched = after[at.CARD_AT_STAKE] * (moves == _MATCH)
    after[at.HAND] -= matched
    after[at.STASH] += matched
    is_robbed = after[at.THREAT][at.SOURCES.index(Source.FACE_UP)] * (moves == _PASS)
    after[at.STASH] -= after[at.CARD_AT_STAKE] * is_robbed

    for drawn in at.DRAWING, at.MASKING, at.MATCHED:
        after[drawn] = np.minimum(after[drawn], after[at.DECK])
        after[at.DECK] -= after[drawn]
    return after


@cache
def _effects(players: int) -> tuple[Floats, Floats]:
    """By move: which numbers of a situation it keeps, and what it then adds to them."""
    kept = np.ones((len(MOVES), at.width(players)), np.float32)
    added = np.zeros_like(kept)
    for number, move in enumerate(MOVES):
        if move.target is None or 0 < move.target < players:
            _Effect(kept[number], added[number]).make(move)
    return kept, added


class _Effect:
    def __init__(self, kept: Floats, added: Floats) -> None:
        self.kept, self.added = kept, added

    def make(self, move: Action) -> None:
        match move.type:
            case "roll":
                self._enter("about_to_roll")
            case "stop":
                self._enter(Phase.STOPPED)
            case "bust" | "end_turn":
                self._enter("turn_over")
                self.kept[at.HELD] = self.kept[at.TAKEN] = self.kept[at.DOUBLED] = 0
                self.added[at.DRAWING] = move.type == "bust"
            case "match":
                self.added[at.MATCHED] = 1
            case "play":
                self._count(at.HAND, move.card, -1)
                self._count(at.DISCARD, move.card, 1)
                self._play(move)
            case "skip":
                self._count(at.HELD, move.token, -1)
            case "resolve":
                self._count(at.HELD, move.token, -1)
                self._resolve(move)

    def _play(self, move: Action) -> None:
        match move.card:
            case Card.BLAMMO:
                self._enter("about_to_roll")
                self.kept[at.LAST_TOKEN] = 1  # `afterstates` sends it back.
            case Card.YUM_YUM:
                self._enter("about_to_roll")
            case Card.NANNERS:
                self._enter(Phase.STOPPED)
            case Card.MMM_PIE:
                self._count(at.HELD, move.token, 1)
                self._count(at.DOUBLED, move.token, 1)
            case Card.FEESH:
                self._count(at.DISCARD, move.take, -1)
                self._count(at.HAND, move.take, 1)
            case Card.SHINY if isinstance(move.take, Card):
                self._steal(Source.FACE_UP, move.target)
                self._count(at.HAND, move.take, 1)
                self._rival(move.target)[at.FACE_UP][CARDS.index(move.take)] = -1
            case Card.SHINY:
                self._steal(Source.FACE_DOWN, move.target)
            case Card.DOGGO:
                self.kept[at.THREAT] = self.kept[at.CARD_AT_STAKE] = 0
                self.added[at.DRAWING] = 2
            case Card.KITTEH:
                self.kept[at.THREAT] = self.kept[at.CARD_AT_STAKE] = 0
                self.added[at.STEALING][at.SOURCES.index(Source.HAND)] = 1

    def _resolve(self, move: Action) -> None:
        for card in move.stash:
            self._count(at.HAND, card, -1)
            self._count(at.STASH, card, 1)
            self.added[at.OWN_FACE_DOWN] += 1
        match move.token:
            case Token.DRAW_TWO:
                self.added[at.DRAWING] = 2
            case Token.DRAW_OR_STASH if not move.stash:
                self.added[at.DRAWING] = 1
            case Token.BANDIT_MASK:
                self.added[at.MASKING] = 1
            case Token.STEAL:
                self._steal(Source.HAND, move.target)
            case Token.RECYCLE:
                self._count(at.HELD, move.take, 1)
                self._count(at.TAKEN, move.take, 1)

    def _enter(self, phase: str) -> None:
        self.kept[at.PHASE] = self.kept[at.LAST_TOKEN] = 0
        self.added[at.PHASE][at.PHASES.index(phase)] = 1

    def _steal(self, source: Source, target: int | None) -> None:
        self.added[at.STEALING][at.SOURCES.index(source)] = 1
        self._rival(target)[at.INVOLVED] = 1

    def _rival(self, target: int | None) -> Floats:
        assert target is not None
        rival: Floats = self.added[at.OWN_WIDTH :].reshape(-1, at.RIVAL_WIDTH)[target - 1]
        return rival

    def _count(self, place: slice, piece: str | None, change: int) -> None:
        pieces: tuple[str | None, ...] = CARDS if isinstance(piece, Card) else TOKENS
        self.added[place][pieces.index(piece)] += change
