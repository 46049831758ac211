"""Describe each event in a sentence, for the terminal and the viewer alike."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

from engine import Card, Event, Source, Token

CARD_NAMES = {
    Card.SHINY: "Shiny",
    Card.YUM_YUM: "Yum Yum",
    Card.FEESH: "Feesh",
    Card.MMM_PIE: "Mmm Pie",
    Card.NANNERS: "Nanners",
    Card.BLAMMO: "Blammo",
    Card.DOGGO: "Doggo",
    Card.KITTEH: "Kitteh",
}
TOKEN_NAMES = {
    Token.DRAW_TWO: "Draw Two",
    Token.STASH_TWO: "Stash Two",
    Token.DRAW_OR_STASH: "Draw or Stash",
    Token.STEAL: "Steal",
    Token.BANDIT_MASK: "Bandit Mask",
    Token.RECYCLE: "Recycle",
}

_PLAYED_TO = {
    Card.YUM_YUM: "force another roll",
    Card.NANNERS: "cancel the bust and stop",
    Card.BLAMMO: "ignore that roll",
    Card.DOGGO: "block the steal",
    Card.KITTEH: "block the steal",
}
_VERBS = re.compile(r"^(go|stash)es\b|^(\w+)s\b|(?<=and )(lose|show)s\b")
"""The verbs of a phrase, each with its form for "you" as a group."""


def describe(event: Event, names: Sequence[str], you: int | None = None) -> str:
    """Describe an event in a sentence of plain text, which calls the seat `you` so. Names go in unescaped."""
    if event.seat is None:
        return _end(event, names, you)
    target = _Target("", "")
    if event.target is not None:
        name = names[event.target]
        target = _Target("you", "your") if event.target == you else _Target(name, f"{name}'s")
    phrase = _PHRASES[event.type](event, target)
    if event.seat == you:
        return f"You {_VERBS.sub(lambda verb: verb[1] or verb[2] or verb[3], phrase)}."
    return f"{names[event.seat]} {phrase}."


def listed(items: Sequence[str]) -> str:
    """Join items as in a sentence: "a, b and c"."""
    return " and ".join(filter(None, (", ".join(items[:-1]), *items[-1:])))


class _Target(NamedTuple):
    """What to call the seat that an event is aimed at. Both are empty if there is none."""

    name: str
    possessive: str


def _cards(event: Event) -> str:
    if event.cards is None:
        return "a card" if event.count == 1 else f"{event.count} cards"
    counts = Counter(CARD_NAMES[card] for card in event.cards)
    return listed([name if count == 1 else f"{count} {name}" for name, count in counts.items()])


def _card(event: Event) -> str:
    return CARD_NAMES[event.card] if event.card else "a card"


def _token(event: Event) -> str:
    assert event.token is not None
    return TOKEN_NAMES[event.token]


def _turn(event: Event, target: _Target) -> str:
    return f"starts turn {event.turn}{', a bonus turn' if event.bonus else ''}"


def _roll(event: Event, target: _Target) -> str:
    return f"rolls {_token(event)}{' again: a bust' if event.bust else ''}"


def _play(event: Event, target: _Target) -> str:
    assert event.card is not None
    taken = CARD_NAMES[event.take] if isinstance(event.take, Card) else "a face-down card"
    if event.card is Card.SHINY:
        purpose = f"steal {taken} from {target.possessive} stash"
    elif event.card is Card.FEESH:
        purpose = f"take {taken} from the discard pile"
    elif event.card is Card.MMM_PIE:
        purpose = f"double {_token(event)}"
    else:
        purpose = _PLAYED_TO[event.card]
    return f"plays {_card(event)} to {purpose}"


def _resolve(event: Event, target: _Target) -> str:
    if isinstance(event.take, Token):
        return f"swaps {_token(event)} for {TOKEN_NAMES[event.take]}"
    return f"uses {_token(event)}{f' on {target.name}' if target.name else ''}"


def _steal(event: Event, target: _Target) -> str:
    pile = {Source.FACE_DOWN: "face-down stash", Source.FACE_UP: "face-up stash"}
    assert event.source is not None
    return f"steals {_card(event)} from {target.possessive} {pile.get(event.source, 'hand')}"


def _end(event: Event, names: Sequence[str], you: int | None) -> str:
    """Give the final scores. Name no winner, since the engine doesn't know of forfeits."""
    assert event.scores is not None
    scores = [
        f"you score {points}" if seat == you else f"{names[seat]} scores {points}"
        for seat, points in enumerate(event.scores)
    ]
    return f"The game is over: {listed(scores)}."


_PHRASES: dict[str, Callable[[Event, _Target], str]] = {
    "draw": lambda event, _: f"draws {_cards(event)}",
    "turn": _turn,
    "roll": _roll,
    "stop": lambda *_: "stops rolling",
    "bust": lambda *_: "goes bust and loses the tokens",
    "play": _play,
    "resolve": _resolve,
    "skip": lambda event, _: f"leaves {_token(event)} unused",
    "reveal": lambda event, _: f"draws and shows {_card(event)}",
    "stash": lambda event, _: f"stashes {_cards(event)} face {'up' if event.face_up else 'down'}",
    "steal": _steal,
}


def measure_in_words(name: str, card: Card | None) -> str:
    """Say what is counted, so that it can follow a number, as in "Feesh played"."""
    if card is None:
        return name.replace("_", " ")
    return f"points from {CARD_NAMES[card]}" if name == "points" else f"{CARD_NAMES[card]} {name}"
