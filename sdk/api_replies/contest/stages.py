"""Replies about a contest's stages: their settings, what playing one would do, and its results."""

from datetime import datetime
from typing import Annotated, Literal, get_args

from msgspec import Struct

from sdk.api_replies.common import one_of

Audience = Literal["staff", "own", "all"]


class Stage(Struct):
    name: str
    deadline: datetime
    """Without any team's extension."""
    last_deadline: datetime | None
    """For staff: when the last extension ends, or with none the deadline."""
    timeout_ms: int
    """The time for each decision."""
    reserve_ms: int
    """Each seat's extra time for a whole game."""
    hides_house_bots: bool
    """Entries can't import `sdk.bots`, or carry its weights."""
    scale: str | None
    """For staff: the scale of its grades, if it has one."""
    against: list[str]
    """The house bots that are its entries' only opponents. With none, the entries meet each other."""
    estimate_command: str | None
    """With `against`: the command that estimates the share of `my_bot.py` on its author's own machine."""
    played: bool
    """It has a table, whose games may still be going on."""
    playing: bool
    """The games of a play or an appeal are going on."""
    published: Annotated[str, one_of(*get_args(Audience))]
    """Who sees the results: `staff` alone, each team its `own`, or `all`."""


class StageCost(Stage):
    """A stage, and what playing it would take with today's teams."""

    games: int
    """In all, if every team plays the default number."""
    worst_s: float
    """How long those take if every bot uses all its time."""


class Contest(Struct):
    teams: int
    """How many have a member."""
    sign_up_open: bool
    """Whether anyone may make an account."""
    hand_in: Annotated[str, one_of("upload", "address")]
    """How teams hand in. With no sandbox, they give an `address`: a URL or a connected bot."""
    stages: list[Stage]
    now: datetime
    """The arena's own time, by which deadlines are judged."""


class LeftOut(Struct):
    team: str
    alias: str
    reason: str


class _HandedIn(Struct):
    number: int
    """The hand-in's place among the team's, from 1."""
    sha256: str | None
    """Of its files, if it has any."""
    arrived_at: datetime


class PlannedEntry(_HandedIn):
    team: str
    alias: str
    note: str | None
    """What staff should know before it plays, such as that a later hand-in failed."""
    plays_like: str | None
    """The house bot that it chose as in its check, if any."""


class OpenExtension(Struct):
    team: str
    alias: str
    until: datetime
    """The team's deadline."""


class StagePlan(Struct):
    """What playing a stage does, or would do now."""

    stage: str
    started: bool
    """False in a dry run."""
    entries: list[PlannedEntry]
    """What plays for each team."""
    left_out: list[LeftOut]
    """The teams that don't play, and why."""
    checks_under_way: int
    """How many hand-ins arrived in time, and have not been checked yet."""
    checks_in_error: int
    """Those of them that the arena could not check, and tries again once an hour."""
    deadline_open: bool
    """The deadline, or a team's extension, is still to come."""
    open_extensions: list[OpenExtension]
    """The teams whose extensions are still to end, the last to end first."""
    obstacles: list[str]
    """Why it is refused without `force`."""
    games_each: int
    """For each entry."""
    games: int
    """In all."""
    estimate_s: float
    """How long they are likely to take, judged from the entries' checks."""
    worst_s: float
    """How long they take if every bot uses all its time."""


class TableEntry(_HandedIn):
    id: str
    """The hand-in's."""


class TableScore(Struct):
    """How a team or a house bot did."""

    alias: str
    share: float | None
    """Of the points in its games, from 0 to 1, a draw counting half. Null if none of its games counts."""
    share_low: float | None
    """The lower end of the share's 95% interval."""
    share_high: float | None
    """The upper end."""
    games: int
    wins: int
    draws: int
    losses: int
    faults: int
    forfeits: int


class TableRow(TableScore):
    rank: int
    band: int
    """From 1. The games can't tell a band's teams from the best of them."""
    team: str | None
    """Its account's name. Like `entry`, it is null except for the team itself and for staff."""
    entry: TableEntry | None
    """The hand-in that played."""
    plays_like: str | None
    """For staff alone: the house bot that the entry chose as in its check, if any."""


class StageTable(Struct):
    """A stage's results, as far as they have been published to you."""

    stage: str
    number: int
    """Its place among the stage's tables, from 1."""
    tables: int
    """How many the stage has. The last one counts, and the others are on record for staff."""
    reason: str
    """For staff: why it corrects the one before."""
    created_at: datetime
    published: Annotated[str, one_of(*get_args(Audience))]
    """Who sees the results: `staff` alone, each team its `own`, or `all`."""
    finished: bool
    against: list[str]
    """The house bots that were the entries' only opponents. With none, the entries met each other."""
    games_each: int
    """For each entry."""
    games_total: int
    games_played: int
    waiting: list[str]
    """What holds it up, in sentences."""
    teams: int
    """How many play in it."""
    rows: list[TableRow]
    """The best first. It is empty until the table has finished."""
    marks: list[TableScore]
    """The house bots that played too, in games that count for no team."""
    left_out: list[LeftOut]
    """The teams that have no entry, and why. A team sees only itself."""
