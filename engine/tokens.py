"""What resolving each token does."""

from collections.abc import Callable

from engine import events, steals
from engine.actions import ASK_MASK, Action
from engine.cards import STASHABLE, Token, added
from engine.events import HAND
from engine.position import RESOLVING, Mask, Position, Steal


def spend(position: Position, action: Action) -> None:
    """The token's first copy leaves, whether it is resolved or skipped."""
    at = position.tokens.index(action.token)
    position.tokens = position.tokens[:at] + position.tokens[at + 1 :]
    position.events.append(events.act(position.active, action))


def resolve(position: Position, action: Action) -> None:
    spend(position, action)
    _EFFECTS[action.token](position, action)


def draw_two(position: Position, action: Action) -> None:
    position.draw(position.active, 2)


def stash_two(position: Position, action: Action) -> None:
    position.stash(position.active, action.stash, face_up=False)


def draw_or_stash(position: Position, action: Action) -> None:
    if action.stash:
        position.stash(position.active, action.stash, face_up=False)
    else:
        position.draw(position.active, 1)


def steal(position: Position, action: Action) -> None:
    assert action.target is not None
    steals.attempt(position, Steal(position.active, action.target, HAND))


def recycle(position: Position, action: Action) -> None:
    assert isinstance(action.take, Token)
    position.tokens += (action.take,)
    position.taken += (action.take,)


def bandit_mask(position: Position, action: Action) -> None:
    if not position.deck:
        return
    card, position.deck = position.deck[0], position.deck[1:]
    position.hands[position.active] = added(position.hands[position.active], (card,))
    position.events.append(events.reveal(position.active, card))
    if card in STASHABLE:
        offer_match(position, Mask(card, matched=0))


def offer_match(position: Position, mask: Mask) -> None:
    if position.ask_next_holder(mask.card, ASK_MASK):
        position.pending = mask
    else:
        position.draw(position.active, mask.matched)
        position.ask_active(RESOLVING)


def match(position: Position, action: Action) -> None:
    mask = position.pending
    assert isinstance(mask, Mask)
    position.stash(position.seat, (mask.card,), face_up=True)
    offer_match(position, Mask(mask.card, mask.matched + 1))


_EFFECTS: dict[Token | None, Callable[[Position, Action], None]] = {
    Token.DRAW_TWO: draw_two,
    Token.STASH_TWO: stash_two,
    Token.DRAW_OR_STASH: draw_or_stash,
    Token.STEAL: steal,
    Token.BANDIT_MASK: bandit_mask,
    Token.RECYCLE: recycle,
}
