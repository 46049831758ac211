"""A knockout's record, its draw, and how a match is decided."""

import random
from collections.abc import Sequence
from typing import NamedTuple

from msgspec import Struct

from arena.contest.core.results import Entry, ResultPart
from arena.contest.core.stages import PlayLimits
from sdk.api_replies.contest.knockout import MatchResult, Settlement

DEFAULT_TEAMS = 8
MAX_TEAMS = 32
DEFAULT_GAMES = 10
MAX_GAMES = 100

SPARE_GAMES = 16
"""Every match plays these too, and counts them two at a time while it is level.

They are always played, so that the arena's public count of games says nothing of how close a match was.
"""


class PlayedRound(Struct, frozen=True):
    part: ResultPart
    results: list[MatchResult]
    """From the top of the bracket down, without the byes."""


class BracketMatch(NamedTuple):
    number: int
    """From 1, in the order of the show."""
    round: int
    """From 0, like `place`."""
    place: int
    """In its round, from the top. Byes have places too."""
    teams: tuple[int | None, int | None]
    """None stands for the winner of a match whose result is not known."""
    result: MatchResult | None

    @property
    def winner(self) -> int | None:
        return self.teams[self.result.winner] if self.result else None


class StoredKnockout(Struct, frozen=True, kw_only=True):
    id: str
    stage: str
    result: int
    """The number of the stage's result that seeded it."""
    games: int
    """In a match, without the spare ones."""
    limits: PlayLimits
    entries: dict[int, Entry]
    """By team, the top seed first."""
    slots: list[int | None]
    """The first round's teams, from the top down. None gives its neighbour a bye."""
    rounds: list[PlayedRound] = []
    playing: ResultPart | None = None
    shown: int | None = None
    """How many matches staff have shown. It is None until they have shown the draw."""

    @property
    def rounds_total(self) -> int:
        return len(self.slots).bit_length() - 1

    @property
    def is_finished(self) -> bool:
        return len(self.rounds) == self.rounds_total

    @property
    def is_public(self) -> bool:
        """Whether anyone may know of it, as they may once staff have shown the draw."""
        return self.shown is not None

    def seed_of(self, team: int) -> int:
        return list(self.entries).index(team) + 1

    def matches(self, known: int | None = None) -> list[BracketMatch]:
        """List every match, as someone would who knows only the first `known` results, or by default all."""
        results = iter([result for played in self.rounds for result in played.results][:known])
        matches: list[BracketMatch] = []
        teams = self.slots
        for round in range(self.rounds_total):
            winners = []
            for place, pair in enumerate(zip(teams[::2], teams[1::2], strict=True)):
                if round == 0 and None in pair:
                    winners.append(pair[0] or pair[1])
                else:
                    matches.append(BracketMatch(len(matches) + 1, round, place, pair, next(results, None)))
                    winners.append(matches[-1].winner)
            teams = winners
        return matches


def draw(teams: Sequence[int], chance: random.Random) -> list[int | None]:
    """Place teams, the best first, so that the best get the byes and meet each other last.

    Which of two halves lies on top is left to chance. The usual layout would let anyone read off the order
    of a table that has not been published.
    """
    seeds = [0]
    while len(seeds) < len(teams):
        size = 2 * len(seeds)
        seeds = [each for seed in seeds for each in chance.sample((seed, size - 1 - seed), 2)]
    return [teams[seed] if seed < len(teams) else None for seed in seeds]


def decide(
    winners: Sequence[int | None], games: int, higher_seed: int, watchable: Sequence[int]
) -> MatchResult:
    """Decide a match from the side that won each of its games, the spare ones included.

    `watchable` has the places of the games that have a replay.
    """
    for counted in range(games, len(winners) + 1, 2):
        if lead := _lead(winners[:counted], 0):
            side = int(lead < 0)
            settled_by: Settlement = "games" if counted == games else "extra_games"
            return MatchResult(side, list(winners[:counted]), settled_by, _clincher(winners[:counted], side))
    deciding = max(watchable, key=lambda place: (winners[place] == higher_seed, place), default=None)
    return MatchResult(higher_seed, list(winners), "seed", deciding)


def _lead(winners: Sequence[int | None], side: int) -> int:
    return winners.count(side) - winners.count(1 - side)


def _clincher(winners: Sequence[int | None], side: int) -> int:
    """Find the last game that a side had won when it could no longer be caught."""
    total = len(winners)
    played = next(count for count in range(total + 1) if _lead(winners[:count], side) > total - count)
    return max(place for place in range(played) if winners[place] == side)
