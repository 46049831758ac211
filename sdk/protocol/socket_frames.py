"""The frames of a connected bot's WebSocket, and their limits. Each is one JSON object, in a text frame."""

from enum import StrEnum

from msgspec import Raw, Struct

from sdk.protocol.replies import MAX_REPLY_BYTES
from sdk.protocol.wire import NULL, Fault

MAX_FRAME_BYTES = MAX_REPLY_BYTES + 1024
"""Of a frame from the bot: the largest reply, and room for what wraps it."""
SPARE_FRAMES_A_SECOND = 20
SPARE_FRAMES_AT_ONCE = 100
"""A bot may send one frame for each request, and these besides. Pings count."""
MAX_UNREAD_BYTES = 16 * 1024 * 1024
"""Of the frames that wait for the bot to read them."""
MAX_DETAIL_CHARS = 1000


class ByeReason(StrEnum):
    """Why the arena ends a connection for good."""

    DRAINED = "drained"
    REPLACED = "replaced"
    REVOKED = "revoked"
    CHANGED = "changed"
    BAD_FRAME = "bad_frame"
    TOO_FAST = "too_fast"


class HelloFrame(Struct, tag="hello"):
    """The arena's first frame. Games may begin from now on."""

    bot: str
    version: int
    max_games: int
    session: str
    """Sent as `resume` on reconnecting, so that the bot doesn't push out a connection that replaced it."""


class RequestFrame(Struct, tag="request"):
    """A request of the bot protocol. After a drop it may come again, with the same id."""

    id: str
    limit_ms: int
    request: Raw


class SeatFault(Struct):
    decision: int
    fault: Fault
    detail: str


class GameEndedFrame(Struct, tag="game_ended"):
    """No more requests will come for this game. It has no scores if it is to be played again."""

    game: str
    seat: int
    players: list[str]
    scores: tuple[int, ...] = ()
    ranks: tuple[int, ...] = ()
    forfeits: tuple[int, ...] = ()
    faults: list[SeatFault] = []
    """This seat's own."""


class ByeFrame(Struct, tag="bye"):
    """The arena's last frame, unless the connection simply drops. Don't reconnect after it."""

    reason: str
    detail: str


class ReplyFrame(Struct, tag="reply", omit_defaults=True):
    """The bot's reply to a request, or else a fault that it owns up to, which saves waiting for a timeout."""

    id: str
    reply: Raw = NULL
    fault: Fault | None = None
    detail: str = ""


class DrainFrame(Struct, tag="drain"):
    """Asks for no new games. The arena says bye once those in play have ended."""


ArenaFrame = HelloFrame | RequestFrame | GameEndedFrame | ByeFrame
BotFrame = ReplyFrame | DrainFrame
