"""Reaching registered bots, within the network policy."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack
from typing import Self, TypeVar

from arena.core.errors import Unavailable
from arena.core.model import Bot
from arena.core.network import NetworkPolicy
from arena.service.context import Arena
from arena.service.gate import Gate
from sdk.referee.player import Player, RefereeError
from sdk.transports.http.client import HttpClient

_CHECKS = Gate("checks of bots", each=24, in_all=96)

T = TypeVar("T")


class Switchboard:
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

    def player(self, bot: Bot) -> Player:
        if not bot.house:
            return self._guarded.player(bot.url, bot.secret)
        if self._house is None:
            self._house = self._callers.push_async_exit(HttpClient())
        return self._house.player(bot.url, bot.secret)


def call_now(arena: Arena, bot: Bot, calls: Callable[[Player], Awaitable[T]]) -> T:
    """Make some calls to a bot, and wait for them. The bot need not have been stored."""

    async def call() -> T:
        async with Switchboard(arena.core.settings.allowed_networks) as switchboard:
            return await calls(switchboard.player(bot))

    with _CHECKS.admit(bot.owner_id):
        try:
            return asyncio.run(call())
        except (RefereeError, OSError):
            raise Unavailable("The arena is too busy to check a bot now. Try again in a moment.") from None
