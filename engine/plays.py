"""What playing each card does."""

from collections.abc import Callable

from engine import events, steals, turns
from engine.actions import Action
from engine.cards import Card, added, removed
from engine.events import FACE_DOWN, FACE_UP, HAND
from engine.position import ROLLING, Position, Steal


def play(position: Position, action: Action) -> None:
    assert action.card is not None
    position.hands[position.seat] = removed(position.hands[position.seat], action.card)
    position.discard = added(position.discard, (action.card,))
    position.events.append(events.act(position.seat, action))
    _EFFECTS[action.card](position, action)


def shiny(position: Position, action: Action) -> None:
    assert action.target is not None
    if isinstance(action.take, Card):
        steals.attempt(position, Steal(position.seat, action.target, FACE_UP, action.take))
    else:
        steals.attempt(position, Steal(position.seat, action.target, FACE_DOWN))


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
        steals.attempt(position, Steal(blocked.victim, blocked.thief, HAND))
    else:
        position.ask_active(position.phase)


_EFFECTS: dict[Card, Callable[[Position, Action], None]] = {
    Card.SHINY: shiny,
    Card.YUM_YUM: yum_yum,
    Card.FEESH: feesh,
    Card.MMM_PIE: mmm_pie,
    Card.NANNERS: nanners,
    Card.BLAMMO: blammo,
    Card.DOGGO: doggo,
    Card.KITTEH: kitteh,
}
