"""The legal actions, in their fixed order. The first is the default, which never spends a card."""

from functools import lru_cache

from engine import actions
from engine.actions import ASK_BLOCK, ASK_BUST, ASK_RESOLVE, ASK_ROLL, ASK_YUM_YUM, PLAY, Action
from engine.cards import (
    BLAMMO,
    DOGGO,
    DRAW_OR_STASH,
    FEESH,
    KITTEH,
    MMM_PIE,
    NANNERS,
    RECYCLE,
    SHINY,
    STASH_TWO,
    STEAL,
    YUM_YUM,
    Pile,
    Token,
)
from engine.position import Position

Actions = tuple[Action, ...]


def legal_actions(position: Position) -> Actions:
    if position.result is not None:
        return ()
    kind, hand = position.kind, position.hands[position.seat]
    if kind is ASK_RESOLVE:
        legal = _resolving(position, hand)
    elif kind is ASK_ROLL:
        legal = (actions.STOP, actions.ROLL, PLAY[BLAMMO]) if BLAMMO in hand else (actions.STOP, actions.ROLL)
    elif kind is ASK_BUST:
        legal = (actions.BUST, *[PLAY[card] for card in (NANNERS, BLAMMO) if card in hand])
    elif kind is ASK_YUM_YUM:
        return actions.PASS, PLAY[YUM_YUM]
    elif kind is ASK_BLOCK:
        return actions.PASS, *[PLAY[card] for card in (DOGGO, KITTEH) if card in hand]
    else:
        return actions.PASS, actions.MATCH
    if FEESH in hand:
        legal += _feesh(frozenset(position.discard))
    if SHINY in hand:
        legal += _shiny(position)
    return legal


def _resolving(position: Position, hand: Pile) -> Actions:
    legal: Actions = ()
    for token in dict.fromkeys(position.tokens) if position.doubled else position.tokens:
        if token is STASH_TWO:
            legal += _stash_two(hand)
        elif token is DRAW_OR_STASH:
            legal += _draw_or_stash(hand)
        elif token is STEAL:
            legal += _steal(position)
        elif token is RECYCLE:
            legal += _recycle(position.taken)
        else:
            legal += (actions.RESOLVE[token],)
        if MMM_PIE in hand and token not in position.doubled:
            legal += (actions.PLAY_MMM_PIE[token],)
    return legal or (actions.END_TURN,)


@lru_cache(maxsize=4096)
def _stash_two(hand: Pile) -> Actions:
    return actions.SKIP[STASH_TWO], *_stashing(actions.STASH_TWO, hand)


@lru_cache(maxsize=4096)
def _draw_or_stash(hand: Pile) -> Actions:
    return actions.RESOLVE[DRAW_OR_STASH], *_stashing(actions.STASH_ONE, hand)


def _stashing(ways: dict[Pile, Action], hand: Pile) -> list[Action]:
    return [
        way
        for stash, way in ways.items()
        if stash[-1] in hand and hand.count(stash[0]) >= stash.count(stash[0])
    ]


def _steal(position: Position) -> Actions:
    victims = [
        actions.STEAL[seat] for seat, hand in enumerate(position.hands) if hand and seat != position.seat
    ]
    return actions.SKIP[STEAL], *victims


@lru_cache(maxsize=2048)
def _recycle(taken: tuple[Token, ...]) -> Actions:
    return actions.SKIP[RECYCLE], *[way for token, way in actions.RECYCLE.items() if token not in taken]


@lru_cache(maxsize=256)
def _feesh(discarded: frozenset[str]) -> Actions:
    return tuple(way for card, way in actions.PLAY_FEESH.items() if card in discarded)


def _shiny(position: Position) -> Actions:
    legal: list[Action] = []
    for seat, face_up in enumerate(position.face_up):
        if seat != position.seat:
            legal += [actions.PLAY_SHINY[seat, card] for card in dict.fromkeys(face_up)]
            if position.face_down[seat]:
                legal.append(actions.PLAY_SHINY[seat, "face_down"])
    return tuple(legal)
