"""The types of the API's results.

Fields that a newer arena adds are ignored, and those that an older arena lacks have defaults.
"""

from datetime import datetime
from typing import Annotated, Any

from msgspec import Meta, Struct, field

from sdk.referee.check import Finding
from sdk.referee.game import GameResult
from sdk.referee.replay import ReplayPlayer
from sdk.stats.standings import Record, Row
from sdk.viewer.analysis import MarkedMistake

_Word = Annotated[str, Meta(pattern=r"\A\S+\Z")]


class Key(Struct):
    name: _Word
    key: _Word

    def __repr__(self) -> str:
        return f"Key(name={self.name!r}, key=...)"  # Notebooks get shared with their output.


class RegisteredBot(Struct):
    name: str
    owner: str
    description: str
    version: int
    status: str
    max_games: int
    min_timeout_ms: int
    entry: str
    ladder: bool
    created_at: datetime
    url: str | None = None
    """The bot's URL. Like `signed`, it is shown only to its owner and the admin."""
    signed: bool | None = None
    hosting: str = "url"
    code_digest: str | None = None
    sha256: str | None = None


class _LaterAccountFields(Struct, kw_only=True):
    """These are passed by keyword only, so that the others keep their places."""

    staff: bool = False


class Account(_LaterAccountFields):
    name: str
    admin: bool
    disabled: bool
    created_at: datetime


class Me(Account):
    bots: list[RegisteredBot]
    alias: str | None = None
    """Its public name in the contest, if it is a team."""


class VersionChange(Struct):
    """How many rating points a version is above an earlier one, with the 95% interval of that difference."""

    since_version: int
    elo: float
    low: float
    high: float
    isolated: bool
    """No chain of games links the two versions, so the difference says nothing."""
    summary: str


class Rating(Struct):
    table_size: int
    rating: float
    rating_low: float
    rating_high: float
    games: int
    wins: int
    draws: int
    losses: int
    isolated: bool = False
    change: VersionChange | None = None
    """None for the bot's first version with a rated game at this size of table."""


class Version(Struct):
    version: int
    label: str | None
    created_at: datetime
    ratings: list[Rating]


class Upload(Struct):
    """Files that were sent to an arena, and what came of them. Once it has passed, it is the receipt."""

    id: str
    name: str
    status: str
    message: str | None
    version: int | None
    sha256: str
    arrived_at: datetime
    checked_at: datetime | None
    label: str | None
    bot: str
    files: int
    size: int


class SandboxRuntimes(Struct):
    python: str
    packages: dict[str, str]
    programs: dict[str, str]


class SandboxInfo(Struct):
    """Whether an arena takes uploads, what they can use, and their limits."""

    available: bool
    problem: str | None
    runtimes: SandboxRuntimes | None
    zip_bytes: int
    unpacked_bytes: int
    account_bytes: int
    files: int
    memory_mb: int
    processes: int
    scratch_mb: int
    load_s: int
    build_s: int
    cpu_s_per_day: int


class Check(Struct):
    ok: bool
    checks: list[Finding]


class FaultRecord(Struct):
    game: str
    seat: int
    decision: int
    fault: str
    detail: str
    request: dict[str, Any]
    reply: str
    at: datetime
    version: int | None = None


class Skipped(Struct):
    bot: str
    reason: str


class Tournament(Struct):
    id: str
    name: str
    owner: str
    status: str
    rated: bool
    games_total: int
    games_played: int
    games_void: int
    bots: list[str]
    skipped: list[Skipped]
    withdrawn: list[str]
    waiting: list[str]
    table_size: int
    format: str
    rounds: int
    timeout_ms: int
    reserve_ms: int
    grace_s: int
    seed: int | str | None
    duplicate: bool
    one_per_owner: bool
    rules: dict[str, Any]
    ladder: bool
    created_at: datetime
    finished_at: datetime | None
    unrated_reason: str | None = None
    games_unplayed: int = 0
    """Those of `games_played` in which no bot was called, because all but one had been withdrawn."""
    games_rated: int | None = None
    """Those that count for the leaderboard. An older arena doesn't say."""


class Standing(Row):
    withdrawn: bool
    versions: list[int] = field(default_factory=list)
    """Each version of the bot that has played in this tournament."""
    unplayed: int = 0
    """Those of its `games` that it never played, because it or all its opponents had been withdrawn."""


class Standings(Struct):
    items: list[Standing]
    head_to_head: dict[str, dict[str, Record]]


class Leader(Row):
    status: str


class GameRecord(Struct):
    id: str
    tournament: str
    players: list[ReplayPlayer]
    result: GameResult | None
    faults: list[int]
    void: bool
    rated: bool
    started_at: datetime
    finished_at: datetime
    unplayed: bool = False
    """All its bots but one had been withdrawn, so none was called."""
    unrated_reason: str | None = None


class Analysis(Struct):
    """What `champion` makes of a game. The lists are empty while its `status` is `pending`."""

    status: str
    chances: list[list[float]]
    """Each seat's chance of winning, before each of the replay's `actions` and then at the end."""
    mistakes: list[MarkedMistake]


class Freeze(Struct):
    frozen: bool
    reason: str | None
    at: datetime | None
    next_at: datetime | None = None
    """While frozen: the deadline that stands after the thaw."""
