"""The table as one watcher sees it, event by event.

The engine rests only at decisions, and several things can happen between two of them. So this follows the
events instead. It is told only what its watcher may see, and so it has nothing else to give away.
"""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from engine import Card, Event, Rules, Token, score
from engine.cards import BLAMMO, RANKED

HIDDEN = "hidden"
SCORING = (*RANKED, BLAMMO)
DECK, DISCARD = "deck", "discard"


class Flight(NamedTuple):
    """Cards on their way from one pile to another, each as a card's id or HIDDEN."""

    source: str
    target: str
    cards: Sequence[str]


class VisibleTable:
    """A pile is named `deck`, `discard`, or `hand`, `face_down` or `face_up` with a seat's number."""

    def __init__(self, players: int, rules: Rules, watcher: int | None) -> None:
        self._seats = range(players)
        self._rules = rules
        others = [] if watcher is None else [seat for seat in self._seats if seat != watcher]
        self._closed = {DECK, *(f"{pile}{seat}" for pile in ("hand", "face_down") for seat in others)}
        self._piles: dict[str, list[str]] = {DECK: [HIDDEN] * len(rules.cards), DISCARD: []}
        self._piles |= {
            f"{pile}{seat}": [] for pile in ("hand", "face_down", "face_up") for seat in self._seats
        }
        self._facts: dict[str, Any] = {"turn": 0, "active": None, "bonus": False, "die": None, "bust": False}
        self._facts |= {"tokens": (), "taken": ()}
        self._changes = self._facts.copy()
        self._stirred = set(self._piles)

    def follow(self, event: Event) -> list[Flight]:
        """Bring the table up to date, and return the cards that moved."""
        self._follow_tokens(event)
        flights = _flights(event)
        for flight in flights:
            self._move(flight)
        return flights

    def take_changes(self) -> dict[str, Any]:
        """All that has changed since the last call. Piles are counts by card."""
        changes, self._changes = self._changes, {}
        for name in sorted(self._stirred):
            pile = self._piles[name]
            # The discard pile lists first the card that lies on top.
            changes[name] = dict(Counter(reversed(pile) if name == DISCARD else sorted(pile)))
        if any(name.startswith("face_") for name in self._stirred):
            changes["points"] = self._points()
            changes["scores"] = [sum(points) for points in changes["points"]]
        self._stirred = set()
        return changes

    def _set(self, **facts: Any) -> None:
        self._changes |= {name: fact for name, fact in facts.items() if fact != self._facts[name]}
        self._facts |= facts

    def _follow_tokens(self, event: Event) -> None:
        tokens, taken = self._facts["tokens"], self._facts["taken"]
        match event.type, event.card:
            case "turn", _:
                self._set(turn=event.turn, active=event.seat, bonus=event.bonus)
                self._set(die=None, bust=False, tokens=(), taken=())
            case "roll", _:
                self._set(die=event.token, bust=event.bust)
                if not event.bust:
                    self._set(tokens=(*tokens, event.token), taken=(*taken, event.token))
            case "play", Card.BLAMMO | Card.NANNERS if self._facts["bust"]:
                self._set(die=None, bust=False)
            case "play", Card.BLAMMO:
                self._set(die=None, tokens=tokens[:-1], taken=taken[:-1])
            case "play", Card.MMM_PIE:
                self._set(tokens=(*tokens, event.token))
            case "resolve" | "skip", _:
                at = tokens.index(event.token)
                gained = (event.take,) if isinstance(event.take, Token) else ()
                self._set(tokens=tokens[:at] + tokens[at + 1 :] + gained, taken=taken + gained)
            case "bust", _:
                self._set(tokens=(), taken=())
            case "end", _:
                self._set(active=None, die=None, bust=False, tokens=(), taken=())

    def _move(self, flight: Flight) -> None:
        source, target = self._piles[flight.source], self._piles[flight.target]
        for card in flight.cards:
            # Searching from the top takes back the copy that was played last.
            del source[-1 - source[::-1].index(HIDDEN if flight.source in self._closed else card)]
            target.append(HIDDEN if flight.target in self._closed else card)
        self._stirred |= {flight.source, flight.target}

    def _points(self) -> list[tuple[int, ...]]:
        """By seat and then by scoring card, for the stashed cards that the watcher can see."""
        stashes = [self._piles[f"face_down{seat}"] + self._piles[f"face_up{seat}"] for seat in self._seats]
        by_card = [
            _points_for(card, tuple(stash.count(card) for stash in stashes), self._rules) for card in SCORING
        ]
        return list(zip(*by_card, strict=True))


@lru_cache(maxsize=4096)
def _points_for(card: Card, counts: tuple[int, ...], rules: Rules) -> tuple[int, ...]:
    return score([{card: count} for count in counts], rules)


def _flights(event: Event) -> list[Flight]:
    hand = f"hand{event.seat}"
    cards = event.cards or [event.card or HIDDEN] * (event.count or 1)
    match event.type:
        case "draw" | "reveal":
            return [Flight(DECK, hand, cards)]
        case "stash":
            return [Flight(hand, f"{'face_up' if event.face_up else 'face_down'}{event.seat}", cards)]
        case "steal":
            return [Flight(f"{event.source}{event.target}", hand, cards)]
        case "play" if event.card is Card.FEESH:
            return [Flight(hand, DISCARD, cards), Flight(DISCARD, hand, [str(event.take)])]
        case "play":
            return [Flight(hand, DISCARD, cards)]
    return []
