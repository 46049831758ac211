"""What the referee needs of whoever sits in a seat."""

from typing import Protocol

from msgspec import Struct

from sdk.protocol.wire import Fault


class Answer(Struct):
    """What came of one request, before its body is read as a reply."""

    body: bytes
    ms: float
    fault: Fault | None = None
    detail: str = ""


class Player(Protocol):
    async def call(self, request: bytes, limit_ms: float) -> Answer:
        """Whatever the bot does comes back as an Answer. Only our own trouble is raised."""


class RefereeError(Exception):
    """We could not give the bot a fair call, so the game must be played again."""


class BotFault(Exception):
    """A call failed by the bot's fault. The detail is for its owner, and never holds the URL."""

    def __init__(self, fault: Fault, detail: str) -> None:
        super().__init__(detail)
        self.fault = fault
