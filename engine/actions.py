"""What a seat can be asked, and every answer that it can give."""

from dataclasses import dataclass
from enum import StrEnum
from itertools import combinations_with_replacement
from typing import Any, Literal

from engine import cards
from engine.cards import CARDS, STASHABLE, TOKENS, Card, Pile, Token
from engine.rules import HAND_SIZES


class Kind(StrEnum):
    ROLL = "roll"
    BUST = "bust"
    RESOLVE = "resolve"
    YUM_YUM = "yum_yum"
    BLOCK = "block"
    MASK = "mask"


ASK_ROLL, ASK_BUST, ASK_RESOLVE, ASK_YUM_YUM, ASK_BLOCK, ASK_MASK = Kind


class IllegalAction(ValueError):
    """The action is not one of the legal ones."""


@dataclass(frozen=True, slots=True, eq=False, repr=False)
class Action:
    """One thing that a seat can do. Get it with `Action.from_id`: each id has one object, so `is` works."""

    id: str
    type: str
    card: Card | None = None
    token: Token | None = None
    target: int | None = None
    take: Card | Token | Literal["face_down"] | None = None
    stash: Pile = ()

    @staticmethod
    def from_id(id: str) -> "Action":
        try:
            return ACTIONS[id]
        except (KeyError, TypeError):
            raise IllegalAction(f"There is no action {id!r:.80}.") from None

    def __str__(self) -> str:
        return self.id

    def __repr__(self) -> str:
        return f"<Action {self.id}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return Action.from_id, (self.id,)


ACTIONS: dict[str, Action] = {}
"""Every action by its id, in a fixed order."""


def _define(type: str, **facts: Any) -> Action:
    parts = ("+".join(fact) if name == "stash" else str(fact) for name, fact in facts.items())
    action = Action(":".join((type, *parts)), type, **facts)
    ACTIONS[action.id] = action
    return action


_SEATS = range(len(HAND_SIZES))
_STASHABLE = sorted(STASHABLE)
_SINGLES: list[Pile] = [(card,) for card in _STASHABLE]
_PAIRS = list(combinations_with_replacement(_STASHABLE, 2))

STOP = _define("stop")
ROLL = _define("roll")
BUST = _define("bust")
PASS = _define("pass")
MATCH = _define("match")
END_TURN = _define("end_turn")

PLAY = {
    card: _define("play", card=card)
    for card in (cards.BLAMMO, cards.NANNERS, cards.YUM_YUM, cards.DOGGO, cards.KITTEH)
}
PLAY_MMM_PIE = {token: _define("play", card=cards.MMM_PIE, token=token) for token in TOKENS}
PLAY_FEESH = {card: _define("play", card=cards.FEESH, take=card) for card in CARDS if card != cards.FEESH}
PLAY_SHINY = {
    (seat, take): _define("play", card=cards.SHINY, target=seat, take=take)
    for seat in _SEATS
    for take in (*_STASHABLE, "face_down")
}

SKIP = {token: _define("skip", token=token) for token in (cards.STASH_TWO, cards.STEAL, cards.RECYCLE)}
RESOLVE = {
    token: _define("resolve", token=token)
    for token in (cards.DRAW_TWO, cards.DRAW_OR_STASH, cards.BANDIT_MASK)
}
STASH_TWO = {stash: _define("resolve", token=cards.STASH_TWO, stash=stash) for stash in (*_SINGLES, *_PAIRS)}
STASH_ONE = {stash: _define("resolve", token=cards.DRAW_OR_STASH, stash=stash) for stash in _SINGLES}
STEAL = {seat: _define("resolve", token=cards.STEAL, target=seat) for seat in _SEATS}
RECYCLE = {
    token: _define("resolve", token=cards.RECYCLE, take=token) for token in TOKENS if token != cards.RECYCLE
}
