"""Replies about grades, which are for staff only."""

from datetime import datetime

from msgspec import Struct


class Grade(Struct):
    """One person's grade, their team's row in the table, and the receipt of the entry that played."""

    id: str
    name: str
    team: str
    alias: str
    grade: float | None = None
    """The `share` on the scale, with two decimals."""
    share: float | None = None
    """Of the points in the team's games, from 0 to 1."""
    share_low: float | None = None
    """The lower end of the share's 95% interval."""
    share_high: float | None = None
    """The upper end."""
    rank: int | None = None
    band: int | None = None
    """From 1. The games can't tell a band's teams from the best of them."""
    games: int | None = None
    faults: int | None = None
    forfeits: int | None = None
    hand_in: int | None = None
    """The `number` on the entry's receipt."""
    sha256: str | None = None
    """Of the entry's files."""
    arrived_at: datetime | None = None
    reason: str | None = None
    """Why they have no grade, if they have none."""
    plays_like: str | None = None
    """The house bot that the entry chose as in its check, if any."""


class GradeList(Struct):
    items: list[Grade]


class BlankGrade(Struct):
    row: int | None
    """Their row in the file, or null if they are not in it."""
    id: str
    name: str
    reason: str


class Gradebook(Struct):
    file: bytes
    """The filled file, in Base64. Only the grades have changed, and every other byte stays."""
    column: str
    """The heading of the column that was filled."""
    filled: int
    """How many grades were written."""
    left_blank: list[BlankGrade]
    """Everyone who got no grade: their team had no entry, they are not on the roster or not in the file, or
    Canvas has them as `EX` or `N/A`. Their cells stay as they were."""
    warnings: list[str]
    """For example, of a scale that doesn't fit Canvas's points possible, or an entry that chooses as a
    house bot does."""
