"""The legal actions, in their fixed order. The first is the default, which never spends a card."""

from functools import cache
from itertools import combinations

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
    STASHABLE,
    STEAL,
    YUM_YUM,
    Card,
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
            legal += _stash_two(_two_of_each(hand))
        elif token is DRAW_OR_STASH:
            legal += _draw_or_stash(STASHABLE.intersection(hand))
        elif token is STEAL:
            legal += _steal(position)
        elif token is RECYCLE:
            legal += _recycle(frozenset(position.taken))
        else:
            legal += (actions.RESOLVE[token],)
        if MMM_PIE in hand and token not in position.doubled:
            legal += (actions.PLAY_MMM_PIE[token],)
    return legal or (actions.END_TURN,)


def _two_of_each(hand: Pile) -> Pile:
    """Keep at most two of each stashable card, which is all that `stash_two` needs of a hand.

    This keeps its cache small: one of whole hands would lengthen each garbage collection.
    """
    two_before = (None, None, *hand)
    return tuple([card for at, card in enumerate(hand) if card != two_before[at] and card in STASHABLE])


@cache
def _stash_two(cards: Pile) -> Actions:
    stashes = {*combinations(cards, 1), *combinations(cards, 2)}
    return actions.SKIP[STASH_TWO], *[way for stash, way in actions.STASH_TWO.items() if stash in stashes]


@cache
def _draw_or_stash(cards: frozenset[Card]) -> Actions:
    stashes = [way for (card,), way in actions.STASH_ONE.items() if card in cards]
    return actions.RESOLVE[DRAW_OR_STASH], *stashes


def _steal(position: Position) -> Actions:
    victims = [
        actions.STEAL[seat] for seat, hand in enumerate(position.hands) if hand and seat != position.seat
    ]
    return actions.SKIP[STEAL], *victims


@cache
def _recycle(taken: frozenset[Token]) -> Actions:
    return actions.SKIP[RECYCLE], *[way for token, way in actions.RECYCLE.items() if token not in taken]


@cache
def _feesh(discarded: frozenset[Card]) -> Actions:
    return tuple(way for card, way in actions.PLAY_FEESH.items() if card in discarded)


def _shiny(position: Position) -> Actions:
    legal: list[Action] = []
    for seat, face_up in enumerate(position.face_up):
        if seat != position.seat:
            legal += [actions.PLAY_SHINY[seat, card] for card in dict.fromkeys(face_up)]
            if position.face_down[seat]:
                legal.append(actions.PLAY_SHINY[seat, "face_down"])
    return tuple(legal)
