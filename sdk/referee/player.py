"""The interface between the referee and a transport: `Player`, its `Answer`, and the errors of a call."""

from collections.abc import Callable
from typing import Protocol

from msgspec import Struct

from sdk.protocol.wire import Fault


class Answer(Struct):
    """The result of one request, before its body is read as a reply."""

    body: bytes
    ms: float
    fault: Fault | None = None
    detail: str = ""
    is_final: bool = False
    """Set on an `unreachable` fault that waiting won't mend, so that the referee doesn't try again."""
    printed: Callable[[], str] | None = None
    """Gives the end of the bot's output, for the referee to add if it finds a fault in the reply."""


class Player(Protocol):
    async def call(self, request: bytes, limit_ms: float) -> Answer:
        """Send one request. Whatever the bot does is an Answer; only our own failure raises RefereeError."""


class RefereeError(Exception):
    """We could not give the bot a fair call, so the game must be played again."""


class BotFault(Exception):
    """A call failed by the bot's fault. The detail is for its owner, and never holds the URL."""

    def __init__(self, fault: Fault, detail: str, *, is_final: bool = False) -> None:
        super().__init__(detail)
        self.fault = fault
        self.is_final = is_final
