"""The options that a tournament may change."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from types import MappingProxyType
from typing import Any, Self

from engine.cards import CARDS, RANKED, Card, Pile

# A stored game is a seed and the places of its actions among the legal ones. Any change to what those
# lead to, the order of legal actions included, needs a new version, with this one kept playable.
RULES_VERSION = 1

HAND_SIZES = (3, 4, 5, 6)
TABLE_SIZES = (2, 3, 4)
BONUS_TURN_TOKENS = 3
MAX_COUNT = 40
MAX_POINTS = 99


class RulesError(ValueError):
    """No game can be played with these options."""


@dataclass(frozen=True, slots=True)
class CardRule:
    count: int
    points: tuple[int, ...] = ()
    """For 1st, 2nd and 3rd place; empty for a card that is not ranked."""


_STANDARD_DECK = {
    Card.SHINY: CardRule(3, (3, 0, 0)),
    Card.YUM_YUM: CardRule(5, (4, 2, 0)),
    Card.FEESH: CardRule(7, (5, 3, 1)),
    Card.MMM_PIE: CardRule(9, (6, 2, 1)),
    Card.NANNERS: CardRule(11, (7, 0, 0)),
    Card.BLAMMO: CardRule(13),
    Card.DOGGO: CardRule(3),
    Card.KITTEH: CardRule(2),
}


@dataclass(frozen=True, init=False, repr=False)
class Rules:
    """A game's options. What is left out is standard: `Rules(deck={"shiny": {"count": 5}})`."""

    bonus_turn: bool
    _deck: tuple[CardRule, ...]

    def __init__(self, bonus_turn: bool = True, deck: Mapping[Any, Any] = MappingProxyType({})) -> None:
        if not isinstance(bonus_turn, bool):
            raise RulesError("bonus_turn must be true or false.")
        _require_keys("deck", deck, CARDS)
        object.__setattr__(self, "bonus_turn", bonus_turn)
        object.__setattr__(self, "_deck", tuple(_card_rule(card, deck.get(card, {})) for card in CARDS))

    @classmethod
    def from_dict(cls, options: Mapping[str, Any]) -> Self:
        _require_keys("rules", options, ("bonus_turn", "deck"))
        return cls(**options)

    def to_dict(self) -> dict[str, Any]:
        deck = {
            card.value: {"count": rule.count} | ({"points": list(rule.points)} if rule.points else {})
            for card, rule in self.deck.items()
        }
        return {"bonus_turn": self.bonus_turn, "deck": deck}

    @property
    def deck(self) -> dict[Card, CardRule]:
        return dict(zip(CARDS, self._deck, strict=True))

    @property
    def cards(self) -> Pile:
        """Every card in the game."""
        return tuple(card for card, rule in sorted(self.deck.items()) for _ in range(rule.count))

    def check_table(self, players: int) -> None:
        """Raise RulesError unless this many players can play with this deck."""
        if type(players) is not int or players not in TABLE_SIZES:
            raise RulesError(f"A game takes 2 to 4 players, not {players!r}.")
        cards, dealt = sum(rule.count for rule in self._deck), sum(HAND_SIZES[:players])
        if cards <= dealt:
            raise RulesError(
                f"The deck has {cards} cards, but {players} players are dealt {dealt} and one must be left."
            )

    def __repr__(self) -> str:
        changed = {card.value: rule for card, rule in self.deck.items() if rule != _STANDARD_DECK[card]}
        return f"Rules(bonus_turn={self.bonus_turn}, deck={changed})"


def _card_rule(card: Card, change: Any) -> CardRule:
    if isinstance(change, CardRule):
        change = {"count": change.count} | ({"points": change.points} if change.points else {})
    _require_keys(f"deck.{card}", change, ("count", "points") if card in RANKED else ("count",))
    count = change.get("count", _STANDARD_DECK[card].count)
    points = change.get("points", _STANDARD_DECK[card].points)
    if not _is_whole(count, MAX_COUNT):
        raise RulesError(f"deck.{card}.count must be a whole number from 0 to {MAX_COUNT}.")
    if card in RANKED and not (
        isinstance(points, list | tuple)
        and len(points) == 3
        and all(_is_whole(p, MAX_POINTS) for p in points)
    ):
        raise RulesError(f"deck.{card}.points must be three whole numbers from 0 to {MAX_POINTS}.")
    return CardRule(count, tuple(points))


def _require_keys(name: str, given: object, known: Collection[str]) -> None:
    if not isinstance(given, Mapping):
        raise RulesError(f"{name} must be an object.")
    for key in given:
        if key not in known:
            raise RulesError(f"{name} has no {key!r:.40}; it takes {', '.join(known)}.")


def _is_whole(value: object, most: int) -> bool:
    return type(value) is int and 0 <= value <= most


STANDARD = Rules()
