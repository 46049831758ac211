"""The review of a bot's habits."""

from typing import Annotated

from msgspec import Struct

from engine import Kind
from sdk.api_replies.common import one_of


class HabitItem(Struct, frozen=True, kw_only=True):
    """A kind of mistake that a bot keeps making."""

    kind: Kind
    """The kind of decision in which it is made."""
    played: str
    """How the ids of the actions that it played begin, such as `stop` or `play:feesh`. If the habit covers
    several, this is the costliest."""
    better: str
    """The same for the actions that `champion` prefers."""
    count: int
    """How often it was made, in all the games."""
    points_lost: float
    """In an average game."""
    description: str


class WorstMoment(Struct, frozen=True, kw_only=True):
    """One of the three costliest mistakes of a habit."""

    item: int
    """Its habit's place among the `items`, from 0."""
    game: str
    """The game's id."""
    seat: int
    decision: int
    """Its number among all the seats' decisions, as the game's page takes it after `#decision=`."""
    turn: int
    points_lost: float
    reason: str
    """The better move, and why."""


class StyleRow(Struct, frozen=True):
    """How often something happens in an average game, as in `panda stats`."""

    measure: str
    """What is counted, in words."""
    own: float
    """For this version."""
    before: float | None
    """For the version before, if it has played at this size of table."""
    champion: float
    """For `champion`, playing against itself."""


class Review(Struct, frozen=True, kw_only=True):
    """What `champion` makes of the last games of a bot's version."""

    status: Annotated[str, one_of("pending", "done")]
    """While it is `pending`, the lists are empty."""
    version: int
    games: int = 0
    """How many were reviewed. If the version has none yet, the review is `done`, and empty."""
    points_lost: float = 0
    """By all its mistakes, in an average game."""
    items: list[HabitItem] = []
    """Its costliest habits, the worst first."""
    worst: list[WorstMoment] = []
    """Examples of those, the costliest first."""
    table_size: int | None = None
    """The size of table at which most of the games were played. `style` counts only those."""
    style: list[StyleRow] = []
    """How it plays."""
    version_before: int | None = None
    """The last earlier version that has games, which it is compared with."""
    mended: list[str] = []
    """The habits of the version before that now cost under half as much, beyond noise."""
    gained: list[str] = []
    """Its habits that cost the version before under half as much, beyond noise."""
