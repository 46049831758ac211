"""The record of a contest's stage, and who belongs to which team in it."""

from collections.abc import Iterable

from msgspec import Struct

from arena.contest.core.roster import Person
from sdk.api_replies.contest.stages import Audience

STAGE_TIMEOUT_MS = 50
STAGE_RESERVE_MS = 2000
DEFAULT_GAMES_EACH = 1000
MAX_STAGES = 100


class PlayLimits(Struct, frozen=True):
    """What an entry plays under."""

    timeout_ms: int = STAGE_TIMEOUT_MS
    reserve_ms: int = STAGE_RESERVE_MS
    hides_house_bots: bool = False


NEW_STAGE_LIMITS = PlayLimits(hides_house_bots=True)
"""Those of a stage until staff change them. Stored limits that don't say allow the house bots."""


class StoredStage(Struct, frozen=True, kw_only=True):
    name: str
    deadline: float
    limits: PlayLimits = PlayLimits()
    scale: str | None = None
    """The text of the scale on which it is graded, unless another is asked for."""
    against: list[str] = []
    """The house bots that are its entries' only opponents. With none, the entries meet each other."""
    extensions: dict[int, float] = {}
    """Later deadlines, by team."""
    corrections: dict[int, int] = {}
    """The teams that staff have put people in for this stage, by each person's number."""
    audience: Audience = "staff"
    audience_before_play: Audience | None = None
    """Who saw the results until the stage was played again. Cancelling that play shows them again."""
    was_published: bool = False
    """Teams have been shown its games at some time, so no deal that it has used may be played again."""
    results: list[str] = []
    """Their ids. The last is the one that counts, once its games have ended."""
    played_at: float | None = None
    """When its first result was started."""
    playing: list[str] = []
    """The tournaments that the last result waits for. It is empty once that has its scores."""
    erasures: int = 0
    """Goes up when a person or files are erased, so that a change that was worked out before is refused."""

    def deadline_of(self, team: int) -> float:
        return max(self.deadline, self.extensions.get(team, 0))

    def members_among(self, people: Iterable[Person]) -> dict[int, int]:
        """Give by number the team that each person was in at that team's deadline, or was put in by staff.

        Extensions can make that two teams, or none. It is then the one whose deadline came first, or the one
        that they were in at the stage's own deadline.
        """
        members = {}
        for person in people:
            teams = {move.team for move in person.moves if move.team}
            in_time = [team for team in teams if person.team_at(self.deadline_of(team)) == team]
            if team := min(in_time, key=self.deadline_of, default=person.team_at(self.deadline)):
                members[person.number] = team
        return members | self.corrections
