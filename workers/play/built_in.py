"""Plays a house bot, or the starter, in the worker's own process."""

import asyncio

from sdk.authoring.responder import Responder
from sdk.bots import HOUSE_BOTS
from sdk.bots.judge import load_judge
from sdk.cli.starters import bot as starter
from sdk.referee.player import Answer


class BuiltInPlayer:
    """One seat of one game. It has no clock, so a busy machine can't change how it plays.

    An exception in it is our own failure, and never a fault that would give its opponent the game.
    """

    def __init__(self, name: str) -> None:
        self._responder = Responder(starter.decide if name == "starter" else HOUSE_BOTS[name])
        self._needs_network = name == "champion"

    async def call(self, request: bytes, limit_ms: float) -> Answer:
        if self._needs_network:
            await asyncio.to_thread(load_judge)  # The first time, it would hold up every other game.
            self._needs_network = False
        reply = self._responder.respond(request)
        assert isinstance(reply, bytes)
        return Answer(reply, ms=0)
