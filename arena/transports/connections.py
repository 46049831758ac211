"""Gives the `Player` through which a registered bot is called, within the network policy."""

from contextlib import AsyncExitStack
from typing import Self

from arena.core.model import StoredBot
from arena.core.network import NetworkPolicy
from sdk.referee.player import Player
from sdk.transports.http.client import HttpClient


class BotConnections:
    """House bots have connections of their own, so that calling them opens no address to other bots."""

    def __init__(self, policy: NetworkPolicy) -> None:
        self._guarded = HttpClient(guard=policy.refusal)
        self._house: HttpClient | None = None
        self._callers = AsyncExitStack()
        self._callers.push_async_exit(self._guarded)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._callers.aclose()

    @property
    def lag_s(self) -> float:
        return self._guarded.clock.lag

    def player(self, bot: StoredBot) -> Player:
        if not bot.house:
            return self._guarded.player(bot.url, bot.secret)
        if self._house is None:
            self._house = self._callers.push_async_exit(HttpClient())
        return self._house.player(bot.url, bot.secret)
