"""Gives the `Player` through which a registered bot is called, within the network policy."""

from contextlib import AsyncExitStack
from typing import Self

from arena.core.model import AtUrl, StoredBot, name_of
from arena.core.network import NetworkPolicy
from sdk.referee.player import Player, RefereeError
from sdk.transports.http.client import HttpClient


class BotConnections:
    """House bots have connections of their own, so that calling them opens no address to other bots."""

    def __init__(self, policy: NetworkPolicy) -> None:
        self._guarded = HttpClient(guard=policy.refusal)
        self._house: HttpClient | None = None
        self._clients = AsyncExitStack()
        self._clients.push_async_exit(self._guarded)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._clients.aclose()

    @property
    def lag_s(self) -> float:
        return self._guarded.clock.lag

    def player(self, bot: StoredBot) -> Player:
        match bot.hosting:
            case AtUrl(url, secret, house):
                return (self._house_client() if house else self._guarded).player(url, secret)
        raise RefereeError(f"This process has no way to reach a bot that is {name_of(bot.hosting)}.")

    def _house_client(self) -> HttpClient:
        if self._house is None:
            self._house = self._clients.push_async_exit(HttpClient())
        return self._house
