"""Plays a house bot with no clock."""

from sdk.protocol.wire import Fault
from sdk.referee.player import Answer, Player, RefereeError

PATIENCE_MS = 60_000


class UntimedPlayer:
    """A house bot runs on our own machine, so its delay or absence is our trouble, and never a fault."""

    def __init__(self, player: Player) -> None:
        self._player = player
        self.is_away = False

    async def call(self, request: bytes, limit_ms: float) -> Answer:
        answer = await self._player.call(request, max(limit_ms, PATIENCE_MS))
        if answer.fault in (Fault.TIMEOUT, Fault.UNREACHABLE):
            self.is_away = True
            raise RefereeError(f"A house bot did not answer. {answer.detail}")
        answer.ms = min(answer.ms, limit_ms)
        return answer
