"""What playing each card and resolving each token does."""

from collections.abc import Callable

from engine import events, turns
from engine.actions import ASK_BLOCK, ASK_MASK, Action
from engine.cards import DOGGO, KITTEH, STASHABLE, Card, Token, added, removed
from engine.events import FACE_DOWN, FACE_UP, HAND
from engine.position import RESOLVING, ROLLING, Mask, Position, Steal

# Cards


def play_card(position: Position, action: Action) -> None:
    assert action.card is not None
    position.hands[position.seat] = removed(position.hands[position.seat], action.card)
    position.discard = added(position.discard, (action.card,))
    position.events.append(events.act(position.seat, action))
    _CARD_EFFECTS[action.card](position, action)


def shiny(position: Position, action: Action) -> None:
    assert action.target is not None
    if isinstance(action.take, Card):
        attempt_steal(position, Steal(position.seat, action.target, FACE_UP, action.take))
    else:
        attempt_steal(position, Steal(position.seat, action.target, FACE_DOWN))


def yum_yum(position: Position, action: Action) -> None:
    turns.roll(position)


def feesh(position: Position, action: Action) -> None:
    assert isinstance(action.take, Card)
    position.discard = removed(position.discard, action.take)
    position.hands[position.seat] = added(position.hands[position.seat], (action.take,))


def mmm_pie(position: Position, action: Action) -> None:
    assert action.token is not None
    position.tokens += (action.token,)
    position.doubled += (action.token,)


def nanners(position: Position, action: Action) -> None:
    turns.stop(position)


def blammo(position: Position, action: Action) -> None:
    if position.phase is ROLLING:
        position.tokens = position.taken = position.tokens[:-1]
    turns.roll(position)


def doggo(position: Position, action: Action) -> None:
    position.draw(position.seat, 2)
    position.ask_active(position.phase)


def kitteh(position: Position, action: Action) -> None:
    blocked = position.pending
    assert isinstance(blocked, Steal)
    if position.hands[blocked.thief]:
        attempt_steal(position, Steal(blocked.victim, blocked.thief, HAND))
    else:
        position.ask_active(position.phase)


_CARD_EFFECTS: dict[Card, Callable[[Position, Action], None]] = {
    Card.SHINY: shiny,
    Card.YUM_YUM: yum_yum,
    Card.FEESH: feesh,
    Card.MMM_PIE: mmm_pie,
    Card.NANNERS: nanners,
    Card.BLAMMO: blammo,
    Card.DOGGO: doggo,
    Card.KITTEH: kitteh,
}


# Tokens


def spend_token(position: Position, action: Action) -> None:
    """Remove the token's first copy, whether it is resolved or skipped."""
    at = position.tokens.index(action.token)
    position.tokens = position.tokens[:at] + position.tokens[at + 1 :]
    position.events.append(events.act(position.active, action))


def resolve_token(position: Position, action: Action) -> None:
    spend_token(position, action)
    _TOKEN_EFFECTS[action.token](position, action)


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
    attempt_steal(position, Steal(position.active, action.target, HAND))


def recycle(position: Position, action: Action) -> None:
    assert isinstance(action.take, Token)
    position.tokens += (action.take,)
    position.taken += (action.take,)


def bandit_mask(position: Position, action: Action) -> None:
    if not position.deck:
        return
    (card,) = position.take_from_deck(1)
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


_TOKEN_EFFECTS: dict[Token | None, Callable[[Position, Action], None]] = {
    Token.DRAW_TWO: draw_two,
    Token.STASH_TWO: stash_two,
    Token.DRAW_OR_STASH: draw_or_stash,
    Token.STEAL: steal,
    Token.BANDIT_MASK: bandit_mask,
    Token.RECYCLE: recycle,
}


# Steals, whether by the token, a `shiny` or a `kitteh`


def attempt_steal(position: Position, steal: Steal) -> None:
    hand = position.hands[steal.victim]
    if DOGGO in hand or KITTEH in hand:
        position.seat = steal.victim
        position.kind = ASK_BLOCK
        position.pending = steal
    else:
        complete_steal(position, steal)


def complete_steal(position: Position, steal: Steal) -> None:
    piles = {HAND: position.hands, FACE_DOWN: position.face_down, FACE_UP: position.face_up}[steal.source]
    card = steal.card
    if card is None:
        card = position.chance.pick(piles[steal.victim], position.turn, position.steals)
        position.steals += 1
    piles[steal.victim] = removed(piles[steal.victim], card)
    position.hands[steal.thief] = added(position.hands[steal.thief], (card,))
    position.events.append(events.steal(steal.thief, steal.victim, steal.source, card))
    position.ask_active(position.phase)
