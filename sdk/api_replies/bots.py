"""Replies about bots: their settings, versions, checks and faults."""

from datetime import datetime
from typing import Annotated, Any, ClassVar

from msgspec import Struct

from sdk.api_replies.common import one_of
from sdk.protocol.wire import Fault
from sdk.referee.check import Finding

BOT_STATUSES = ("active", "down", "retired", "disabled")
HOSTINGS = ("url", "connected", "uploaded")
WHO_MAY_ENTER = ("anyone", "owner")


class PublicBot(Struct):
    """What anyone may know of a bot."""

    name: str
    owner: str
    description: str
    version: int
    """Its newest, from 1. Each has a rating of its own."""
    status: Annotated[str, one_of(*BOT_STATUSES)]
    """A `down` bot's games wait until it answers or connects. A `disabled` one's account is shut out."""
    hosting: Annotated[str, one_of(*HOSTINGS)]
    """It is called at a `url`, is `connected` by a WebSocket, or was `uploaded` and runs on the arena."""
    max_games: int
    """How many games it may be in at once, over all tournaments."""
    min_timeout_ms: int
    """No one may enter it in a tournament with a lower `timeout_ms`."""
    entry: Annotated[str, one_of(*WHO_MAY_ENTER)]
    """Who may enter it in a tournament. The admin always may."""
    ladder: bool
    """Whether the ladder may schedule it."""
    joins_ladder: bool
    """Whether its settings let the ladder play it: `ladder`, and also `entry` and `min_timeout_ms`."""
    created_at: datetime


class RegisteredBot(PublicBot):
    """A bot. Only its owner and the admin get its `url`, `signed`, `code_digest` and `sha256`."""

    may_be_absent: ClassVar = ("url", "signed", "code_digest", "sha256")

    url: str | None = None
    """Where it is called, if its `hosting` is `url`."""
    signed: bool | None = None
    """Whether it has a `secret`. No one sees the secret."""
    code_digest: str | None = None
    """What names a connected bot's code."""
    sha256: str | None = None
    """Of an uploaded bot's files."""


class LabelledBot(RegisteredBot, kw_only=True):
    """A bot, with the label of the version that has just been started."""

    label: str | None


class RatingChange(Struct):
    since_version: int
    """The last version before it with a rated game at this size of table."""
    elo: float
    """How many rating points stronger it is than that one."""
    low: float
    """The lower end of that difference's 95% interval. The new version is better if this is over 0."""
    high: float
    """The upper end."""
    isolated: bool
    """No chain of games links the two versions, so the figures say nothing."""


class VersionChange(RatingChange):
    """How far a version's rating is from an earlier version's."""

    summary: str
    """What the figures mean, in a sentence or two."""


class Rating(Struct):
    """A version's rating at one size of table, and the rated games that it rests on."""

    rating: float
    rating_low: float
    """The lower end of the rating's 95% interval."""
    rating_high: float
    """The upper end."""
    games: int
    wins: int
    draws: int
    losses: int
    table_size: int
    isolated: bool
    """No chain of games links it to the main field, so its rating compares it only with its own group."""
    change: VersionChange | None
    """Null for the bot's first version with a rated game at this size of table."""


class Version(Struct):
    """A game counts for the version that its bot had when the game began."""

    version: int
    label: str | None
    created_at: datetime
    ratings: list[Rating]
    """One for each size of table at which it has a rated game."""


class Check(Struct):
    ok: bool
    """Whether all of the `checks` passed."""
    checks: list[Finding]
    """One for each thing that was tried."""


class FaultRecord(Struct):
    """One fault in full."""

    game: str
    """The game's id."""
    version: int
    seat: int
    decision: int
    """The request's `decision.number`."""
    fault: Annotated[str, one_of(*(fault.value for fault in Fault))]
    """Its kind."""
    detail: str
    """What went wrong. For an uploaded bot, it ends with what the bot printed last."""
    request: dict[str, Any]
    """What the bot was sent."""
    reply: str
    """The first 1,000 bytes of what it answered."""
    at: datetime
