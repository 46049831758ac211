"""A bot's mistakes over many games, gathered into habits and ranked by the points that they lose."""

import math
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import NamedTuple

from engine import Action, Kind, Token, View
from sdk.api_replies.reviews import HabitItem
from sdk.bots.reasons import name_of
from sdk.referee.replay import Replay
from sdk.review.game import Mistake, mistakes_in
from sdk.viewer.frames import seat_names

LEAST_POINTS_A_GAME = 0.15
MOST_HABITS = 10
EXAMPLES_KEPT = 3

_ON_A_PASS = {
    Kind.YUM_YUM: "Lets an opponent stop, with a Yum Yum in hand",
    Kind.BLOCK: "Lets a steal through",
    Kind.MASK: "Doesn't match a Bandit Mask's card",
}
_WHEN = {Kind.ROLL: " while rolling", Kind.BUST: " on a bust", Kind.RESOLVE: " while resolving"}


class MistakeInContext(NamedTuple):
    mistake: Mistake
    view: View
    """What the seat knew."""
    names: list[str]
    game: str
    """What the caller said of where the game is."""


@dataclass(frozen=True, slots=True)
class Habit:
    kind: Kind
    description: str
    played: str
    """How the ids of the actions begin, such as `stop` or `play:feesh`. Of several, it is the costliest."""
    better: str
    count: int
    points_lost: float
    """In an average game."""
    worst: list[MistakeInContext]

    def as_item(self) -> HabitItem:
        return HabitItem(
            kind=self.kind,
            played=self.played,
            better=self.better,
            count=self.count,
            points_lost=round(self.points_lost, 2),
            description=self.description,
        )


class Cost(NamedTuple):
    """The points that a habit loses in an average game, and the standard error of that."""

    mean: float
    error: float


@dataclass(slots=True)
class _HabitSums:
    count: int = 0
    points: Counter[tuple[str, str]] = field(default_factory=Counter)
    """In hundredths, by what was played and what was better."""
    by_game: Counter[int] = field(default_factory=Counter)
    """The same hundredths, by the game's number."""
    worst: list[MistakeInContext] = field(default_factory=list)


class HabitReview:
    """Add a bot's games, and then ask for its habits. A game in which it has two seats counts twice."""

    def __init__(self) -> None:
        self.games = 0
        self._sums: dict[tuple[Kind, str], _HabitSums] = {}

    def add(self, replay: Replay, seats: Collection[int], where: str = "") -> None:
        self.games += len(seats)
        for mistake, view in mistakes_in(replay, seats):
            played, better = Action.from_id(mistake.played), Action.from_id(mistake.better)
            sums = self._sums.setdefault((mistake.kind, describe(mistake.kind, played, better)), _HabitSums())
            sums.count += 1
            sums.points[_id_start(played), _id_start(better)] += round(100 * mistake.points_lost)
            sums.by_game[self.games] += round(100 * mistake.points_lost)
            sums.worst.append(MistakeInContext(mistake, view, seat_names(replay), where))
            sums.worst.sort(key=lambda example: -example.mistake.points_lost)
            del sums.worst[EXAMPLES_KEPT:]

    @property
    def points_lost(self) -> float:
        """In an average game, by all mistakes, whether or not their habit is listed."""
        return sum(map(self._points_a_game, self._sums.values()))

    def habits(self) -> list[Habit]:
        """List the habits that cost enough to be worth mending, the costliest first."""
        habits = [
            Habit(kind, description, *sums.points.most_common(1)[0][0], sums.count, points, sums.worst)
            for (kind, description), sums in self._sums.items()
            if (points := self._points_a_game(sums)) >= LEAST_POINTS_A_GAME
        ]
        return sorted(habits, key=lambda habit: -habit.points_lost)[:MOST_HABITS]

    def costs(self) -> dict[str, Cost]:
        """Give every habit's cost, however small, by its description."""
        costs = {}
        for (_, description), sums in self._sums.items():
            squares = sum((each / 100) ** 2 for each in sums.by_game.values())
            # Games count from 0 and not from their mean, which errs on the safe side when they are few.
            costs[description] = Cost(self._points_a_game(sums), math.sqrt(squares) / self.games)
        return costs

    def _points_a_game(self, sums: _HabitSums) -> float:
        return sums.points.total() / 100 / self.games


def describe(kind: Kind, played: Action, better: Action) -> str:
    """Name the habit behind a mistake. One flaw in a bot's code should come under one name."""
    when = _WHEN.get(kind, "")
    if played.type == "pass":
        return _ON_A_PASS[kind]
    if played.type == "bust":
        return "Takes a bust that it should save"
    if played.type == "skip":
        return f"Leaves {name_of(played.token)} unused"
    if played.card and played.card is better.card:
        return f"Makes the wrong choice with {name_of(played.card)}{when}"
    if played.card and better.card:
        return f"Plays {name_of(played.card)} where {name_of(better.card)} is better{when}"
    if played.card:
        return f"Plays {name_of(played.card)} where it should keep it{when}"
    if better.card:
        return f"Misses a good time for {name_of(better.card)}{when}"
    if kind is Kind.RESOLVE:
        return _describe_resolving(played, better)
    return {
        "stop": "Stops where it should roll",
        "roll": "Rolls where it should stop",
        "match": "Matches a Bandit Mask's card where it should pass",
    }[played.type]


def _describe_resolving(played: Action, better: Action) -> str:
    if played.token is not better.token:
        return "Stashes before using a token that should come first"
    if len(played.stash) < len(better.stash):
        return "Stashes one card where it should stash two" if played.stash else "Draws where it should stash"
    if played.stash and played.token is Token.DRAW_OR_STASH and not better.stash:
        return "Stashes where it should draw"
    if len(played.stash) > len(better.stash):
        return "Stashes a card that it should keep in hand"
    if played.stash:
        return "Stashes the wrong cards"
    if better.type == "skip":
        return f"Uses {name_of(played.token)} where it should leave it"
    return "Swaps Recycle for the wrong token" if played.take else "Steals from the wrong opponent"


def _id_start(action: Action) -> str:
    return ":".join(action.id.split(":")[:2])
