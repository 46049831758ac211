"""The records of a contest's stages, and of the tables that come of playing them."""

from msgspec import Struct

from arena.core.model import AtUrl, Uploaded
from sdk.api_replies.contest.stages import Audience

STAGE_TIMEOUT_MS = 50
STAGE_RESERVE_MS = 2000
DEFAULT_GAMES_EACH = 1000
MAX_STAGES = 100


class AddressHandIn(Struct, frozen=True, kw_only=True):
    """A hand-in on an arena that has no sandbox. It is either a URL or one of the team's connected bots."""

    id: str
    arrived_at: float
    url: AtUrl | None = None
    connected_bot: int | None = None
    for_appeal: bool = False


class Entry(Struct, frozen=True, kw_only=True):
    """What plays for a team in a table: a copy of one hand-in, which nothing done later can change."""

    id: str
    """The hand-in's."""
    number: int
    """The hand-in's place among the team's, from 1."""
    arrived_at: float
    bot: int
    version: int
    upload: Uploaded | None
    """None for a URL or a connected bot."""
    first_part: int = 0
    """The first of the table's `parts` in which it played. Earlier ones have the entry that it replaced."""


class TablePart(Struct, frozen=True):
    """One tournament whose games a table counts."""

    tournament: str
    teams: dict[int, int]
    """Each entry's team, by its bot. A house bot is not in it."""


class PlayLimits(Struct, frozen=True):
    """What an entry plays under."""

    timeout_ms: int = STAGE_TIMEOUT_MS
    reserve_ms: int = STAGE_RESERVE_MS
    hides_house_bots: bool = False


class StoredTable(Struct, frozen=True, kw_only=True):
    """A stage's results. It never changes: an appeal makes a new table, which shares most of its games."""

    number: int
    created_at: float
    reason: str
    """Why it was made, if it corrects an earlier one."""
    games_each: int
    limits: PlayLimits
    entries: dict[int, Entry]
    """By team."""
    left_out: dict[int, str]
    """The reason, by team."""
    parts: list[TablePart]
    """The stage's own games, and then those that each appeal played again."""
    marks: TablePart | None = None
    """Games against house bots, which count for no team."""
    appeals: dict[int, str | None] = {}
    """By team: the id of the hand-in that an appeal chose, or None if it was excluded."""


class StoredStage(Struct, frozen=True, kw_only=True):
    name: str
    deadline: float
    limits: PlayLimits = PlayLimits()
    extensions: dict[int, float] = {}
    """Later deadlines, by team."""
    audience: Audience = "staff"
    tables: list[StoredTable] = []
    """The last is the one that counts."""

    @property
    def appeals(self) -> dict[int, str | None]:
        """What appeals have decided so far, as in `StoredTable`."""
        return self.tables[-1].appeals if self.tables else {}

    def deadline_of(self, team: int) -> float:
        return max(self.deadline, self.extensions.get(team, 0))
