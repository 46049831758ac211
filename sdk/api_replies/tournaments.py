"""Replies about tournaments, their standings and the leaderboard."""

from datetime import datetime
from typing import Annotated, Literal, get_args

from msgspec import Struct

from sdk.api_replies.bots import BOT_STATUSES
from sdk.api_replies.common import one_of
from sdk.protocol.tournament_options import Format, TournamentOptions
from sdk.stats.standings import RatedRow, Record

Status = Literal["queued", "running", "finished", "cancelled"]


class SkippedBot(Struct, frozen=True):
    bot: str
    reason: str


class Tournament(TournamentOptions, frozen=True, kw_only=True):
    """A tournament's options, and how far it has got."""

    format: Annotated[str, one_of(*get_args(Format))]  # type: ignore[assignment]
    """Which tables a round has."""
    seed: int | str | None
    """Null until the end, since it gives away every deal. The owner and the admin always see a chosen one."""
    id: str
    name: str
    owner: str
    status: Annotated[str, one_of(*get_args(Status))]
    """A `cancelled` one has ended once it has `finished_at`."""
    rated: bool
    """Whether it counts for the leaderboard."""
    games_total: int
    games_played: int
    bots: list[str]
    """The entrants' names."""
    unrated_reason: str | None
    skipped: list[SkippedBot]
    """The bots that were left out, and why."""
    withdrawn: list[str]
    """The bots whose remaining games are forfeited."""
    games_void: int
    """Those of `games_played` that have no result, because the arena's own code failed."""
    games_unplayed: int
    """Those of `games_played` in which no bot was called, because all but one had been withdrawn."""
    games_rated: int
    """Those that count for the leaderboard."""
    waiting: list[str]
    """What holds it up, in sentences."""
    ladder: bool
    """Whether the ladder started it."""
    created_at: datetime
    finished_at: datetime | None


class Standing(RatedRow, kw_only=True):
    """A bot's row in a tournament, by `share`. Its rating is from that tournament alone."""

    owner: str
    withdrawn: bool
    """Its remaining games were forfeited."""
    share: float | None
    """`points` divided by `games`, from 0 to 1. Like its interval, it is null until the bot has a game."""
    share_low: float | None
    """The lower end of the share's 95% interval."""
    share_high: float | None
    """The upper end."""
    versions: list[int]
    """All that played, since a bot may change meanwhile. `version` is the one that played most."""
    unplayed: int
    """Those of its `games` that it never played, because it or all its opponents had been withdrawn. They
    give points, but no rating or score."""


class Standings(Struct):
    items: list[Standing]
    head_to_head: dict[str, dict[str, Record]]
    """`[a][b]` counts the games in which a outranked b, tied with it, and was outranked."""


class Leader(RatedRow, kw_only=True):
    """A leaderboard's row: that of the bot's newest version with a rated game."""

    owner: str
    status: Annotated[str, one_of(*BOT_STATUSES)]
    """The bot's. Only `active` and `down` bots are listed."""
