"""The record of a stage's result: what played for each team, who was in it, and how it scored."""

import math
from collections.abc import Mapping, Sequence
from typing import Self

from msgspec import Struct

from arena.contest.core.hand_ins import StoredHandIn
from arena.contest.core.stages import PlayLimits
from arena.contest.core.standard import Standard
from arena.core.errors import Conflict
from arena.core.model import Hosting, Uploaded
from sdk.stats.standings import Z95, Row

PointsByDeal = Mapping[bytes, float]
"""What an entry won in each of its games, by the game's seed."""


class Entry(Struct, frozen=True, kw_only=True):
    """What plays for a team in a result: a copy of one hand-in, which nothing done later can change."""

    id: str
    """The hand-in's."""
    number: int
    """The hand-in's place among the team's, from 1."""
    arrived_at: float
    hosting: Hosting
    connected_bot: int | None = None
    plays_like: str | None = None
    """The house bot that it chose as in a check."""
    first_part: int = 0
    """The first of the result's `parts` in which it played. Earlier ones have the entry that it replaced."""
    is_erased: bool = False
    """Its code has been, with its team. Its games still count, but it plays no more."""

    @classmethod
    def of(cls, hand_in: StoredHandIn, first_part: int = 0) -> Self:
        """Raises Conflict if it has lost its files, as when a deadline is moved to before a later hand-in."""
        if hand_in.are_files_deleted:
            raise Conflict(
                f"Hand-in {hand_in.number} of a team ({hand_in.id}) would play, but staff have deleted "
                "its files. Choose another hand-in, or a deadline by which another had come."
            )
        return cls(
            id=hand_in.id,
            number=hand_in.number,
            arrived_at=hand_in.arrived_at,
            hosting=hand_in.hosting,
            connected_bot=hand_in.connected_bot,
            plays_like=hand_in.plays_like,
            first_part=first_part,
        )

    @property
    def files(self) -> Uploaded | None:
        return self.hosting if isinstance(self.hosting, Uploaded) else None


class ResultPart(Struct, frozen=True):
    """One private tournament whose games count."""

    tournament: str
    teams: dict[int, int]
    """Each entry's team, by its id in the tournament. A house bot is not in it."""


class StoredScore(Struct, frozen=True, kw_only=True):
    """How a team or a house bot did."""

    rank: int
    band: int
    share: float | None
    share_low: float | None
    share_high: float | None
    games: int
    wins: int
    draws: int
    losses: int
    faults: int
    forfeits: int


class ResultScores(Struct, frozen=True):
    teams: dict[int, StoredScore]
    """The best first."""
    marks: dict[str, StoredScore]
    """By the house bot's name."""
    games: int
    """How many were played for the result, with those that no longer count."""

    @property
    def shares_of_marks(self) -> dict[str, float | None]:
        return {name: score.share for name, score in self.marks.items()}


class StoredResult(Struct, frozen=True, kw_only=True):
    """A stage's result. It gets its scores when its games have ended, and only an erasure edits it.

    An appeal adds another, which shares most of its games.
    """

    id: str
    number: int
    created_at: float
    reason: str
    """Why it was made, if it corrects an earlier one."""
    games_each: int
    limits: PlayLimits
    members: dict[int, int]
    """Each person's team in this stage, by their number."""
    entries: dict[int, Entry]
    """By team."""
    left_out: dict[int, str]
    """The reason, by team."""
    parts: list[ResultPart]
    """The stage's own games, and then those that each appeal played again."""
    standard: Standard | None = None
    """With None, the entries met each other."""
    marks: ResultPart | None = None
    """The games of house bots that are there for comparison. They count for no team."""
    appeals: dict[int, str | None] = {}
    """By team: the id of the hand-in that an appeal chose, or None if it was excluded."""
    scores: ResultScores | None = None

    @property
    def tournaments(self) -> list[str]:
        return [part.tournament for part in (*self.parts, self.marks) if part]

    def counts(self, part: int, teams: Sequence[int]) -> bool:
        """Whether the games of these teams in this part count: each played in it with today's entry."""
        entries = [self.entries.get(team) for team in teams]
        return all(entries) and part == max(entry.first_part for entry in entries if entry)


def bands(rows: Sequence[Row], points: Mapping[str, PointsByDeal] | None = None) -> list[int]:
    """Give each row's band, from 1. A band ends at the first row that its best is surely better than.

    With each row's `points`, by its label, two that played the same deals are compared deal by deal.
    """
    numbers: list[int] = []
    best = None
    for row in rows:
        starts_a_band = best is None or _is_surely_better(best, row, points or {})
        best = row if starts_a_band else best
        numbers.append(max(numbers, default=0) + starts_a_band)
    return numbers


def _is_surely_better(one: Row, other: Row, points: Mapping[str, PointsByDeal]) -> bool:
    """Test a difference at 95%.

    On shared deals that is McNemar's test, with draws as halves, in which a deal that both won or both lost
    adds no noise. Otherwise it is Newcombe's method, which combines the two shares' intervals.
    """
    ours, theirs = points.get(one.bot, {}), points.get(other.bot, {})
    if gaps := [won - theirs[deal] for deal, won in ours.items() if deal in theirs]:
        return sum(gaps) > Z95 * math.hypot(*gaps)
    better, worse = one.share or 0, other.share or 0
    return better - worse > math.hypot(better - (one.share_low or 0), (other.share_high or 0) - worse)
