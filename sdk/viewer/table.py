"""Track the table as it looks from one viewpoint, event by event.

The engine stops only at decisions, and several things can happen between two of them, so this follows the
events instead. It is given only what can be seen from its viewpoint, so it can't leak a hidden card.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from engine import Card, Event, Rules, Token, score
from engine.cards import BLAMMO, RANKED

HIDDEN = "hidden"
SCORING = (*RANKED, BLAMMO)
DECK, DISCARD = "deck", "discard"


class Transfer(NamedTuple):
    """Cards that move from one pile to another, each as a card's id or HIDDEN."""

    source: str
    target: str
    cards: Sequence[str]


class VisibleTable:
    """The piles, die and tokens as a seat sees them, or with every hand shown if `viewpoint` is None.

    A pile is named `deck`, `discard`, or `hand`, `face_down` or `face_up` with a seat's number.
    """

    def __init__(self, players: int, rules: Rules, viewpoint: int | None) -> None:
        self._seats = range(players)
        self._rules = rules
        others = [] if viewpoint is None else [seat for seat in self._seats if seat != viewpoint]
        self._hidden_piles = {DECK, *(f"{pile}{seat}" for pile in ("hand", "face_down") for seat in others)}
        self._piles: dict[str, list[str]] = {DECK: [HIDDEN] * len(rules.cards), DISCARD: []}
        self._piles |= {
            f"{pile}{seat}": [] for pile in ("hand", "face_down", "face_up") for seat in self._seats
        }
        self._turn_state: dict[str, Any] = {"turn": 0, "active": None, "bonus": False}
        self._turn_state |= {"die": None, "bust": False, "tokens": (), "taken": ()}
        self._changes = self._turn_state.copy()
        self._changed_piles = set(self._piles)

    def follow(self, event: Event) -> list[Transfer]:
        """Bring the table up to date, and return the cards that moved."""
        self._follow_tokens(event)
        transfers = _transfers(event)
        for transfer in transfers:
            self._move(transfer)
        return transfers

    def show_face_down(self, seat: int, cards: Mapping[Card, int]) -> None:
        """Replace a seat's face-down stash, which may be hidden, with the cards that it really holds."""
        self._piles[f"face_down{seat}"] = list(Counter(cards).elements())
        self._changed_piles.add(f"face_down{seat}")

    def take_changes(self) -> dict[str, Any]:
        """Return all that has changed since the last call. Piles are counts by card."""
        changes, self._changes = self._changes, {}
        for name in sorted(self._changed_piles):
            pile = self._piles[name]
            # The discard pile lists first the card that lies on top.
            changes[name] = dict(Counter(reversed(pile) if name == DISCARD else sorted(pile)))
        if any(name.startswith("face_") for name in self._changed_piles):
            changes["points"] = self._points()
            changes["scores"] = [sum(points) for points in changes["points"]]
        self._changed_piles = set()
        return changes

    def _set(self, **facts: Any) -> None:
        self._changes |= {name: fact for name, fact in facts.items() if fact != self._turn_state[name]}
        self._turn_state |= facts

    def _follow_tokens(self, event: Event) -> None:
        tokens, taken = self._turn_state["tokens"], self._turn_state["taken"]
        match event.type, event.card:
            case "turn", _:
                self._set(turn=event.turn, active=event.seat, bonus=event.bonus)
                self._set(die=None, bust=False, tokens=(), taken=())
            case "roll", _:
                self._set(die=event.token, bust=event.bust)
                if not event.bust:
                    self._set(tokens=(*tokens, event.token), taken=(*taken, event.token))
            case "play", Card.BLAMMO | Card.NANNERS if self._turn_state["bust"]:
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

    def _move(self, transfer: Transfer) -> None:
        source, target = self._piles[transfer.source], self._piles[transfer.target]
        for card in transfer.cards:
            # Searching from the top takes back the copy that was played last.
            del source[-1 - source[::-1].index(HIDDEN if transfer.source in self._hidden_piles else card)]
            target.append(HIDDEN if transfer.target in self._hidden_piles else card)
        self._changed_piles |= {transfer.source, transfer.target}

    def _points(self) -> list[tuple[int, ...]]:
        """Score the stashed cards that are in sight, by seat and then by scoring card."""
        stashes = [self._piles[f"face_down{seat}"] + self._piles[f"face_up{seat}"] for seat in self._seats]
        by_card = [
            _points_for(card, tuple(stash.count(card) for stash in stashes), self._rules) for card in SCORING
        ]
        return list(zip(*by_card, strict=True))


@lru_cache(maxsize=4096)
def _points_for(card: Card, counts: tuple[int, ...], rules: Rules) -> tuple[int, ...]:
    return score([{card: count} for count in counts], rules)


def _transfers(event: Event) -> list[Transfer]:
    hand = f"hand{event.seat}"
    cards = event.cards or [event.card or HIDDEN] * (event.count or 1)
    match event.type:
        case "draw" | "reveal":
            return [Transfer(DECK, hand, cards)]
        case "stash":
            return [Transfer(hand, f"{'face_up' if event.face_up else 'face_down'}{event.seat}", cards)]
        case "steal":
            return [Transfer(f"{event.source}{event.target}", hand, cards)]
        case "play" if event.card is Card.FEESH:
            return [Transfer(hand, DISCARD, cards), Transfer(DISCARD, hand, [str(event.take)])]
        case "play":
            return [Transfer(hand, DISCARD, cards)]
    return []
