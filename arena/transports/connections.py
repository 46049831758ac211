"""Gives the `Player` through which a registered bot is called, within the network policy."""

from contextlib import AsyncExitStack
from typing import Self

from arena.core import clock
from arena.core.model import AtUrl, Connected, StoredBot, name_of
from arena.core.network import NetworkPolicy
from arena.core.queue import ChosenGame
from arena.transports.connected import ConnectedPlayer, RelayClient
from sdk.protocol.socket_frames import GameEndedFrame, SeatFault
from sdk.referee.game import Outcome
from sdk.referee.player import Player, RefereeError
from sdk.transports.http.client import HttpClient


class BotConnections:
    """House bots have connections of their own, so that calling them opens no address to other bots."""

    def __init__(self, policy: NetworkPolicy, redis_url: str | None = None) -> None:
        self._redis_url = redis_url
        self._relay: RelayClient | None = None
        self._guarded = HttpClient(guard=policy.refusal, time_of_day=clock.now)
        self._house: HttpClient | None = None
        self._clients = AsyncExitStack()
        self._clients.push_async_exit(self._guarded)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        await self._clients.aclose()

    @property
    def lag_s(self) -> float:
        return self._guarded.clock.lag

    def player(self, bot: StoredBot) -> Player:
        match bot.hosting:
            case AtUrl(url, secret, house):
                return (self._house_client() if house else self._guarded).player(url, secret)
            case Connected(code_digest) if self._redis_url:
                if self._relay is None:
                    self._relay = self._clients.push_async_exit(
                        RelayClient(self._redis_url, self._guarded.clock)
                    )
                return ConnectedPlayer(self._relay, bot.id, code_digest, bot.down)
        raise RefereeError(f"This process has no way to reach a bot that is {name_of(bot.hosting)}.")

    def end_game(self, chosen: ChosenGame, outcome: Outcome | None) -> None:
        """Tell a game's connected bots that it has ended, or with no outcome that it will be played again."""
        for seat, bot in enumerate(chosen.bots):
            if self._relay and isinstance(bot.hosting, Connected) and bot.id in chosen.called:
                self._relay.tell(bot.id, bot.hosting.code_digest, _game_ended(chosen, seat, outcome))

    def _house_client(self) -> HttpClient:
        if self._house is None:
            self._house = self._clients.push_async_exit(HttpClient())
        return self._house


def _game_ended(chosen: ChosenGame, seat: int, outcome: Outcome | None) -> GameEndedFrame:
    players = [bot.name for bot in chosen.bots]
    if outcome is None:
        return GameEndedFrame(chosen.id, seat, players)
    result = outcome.result
    faults = [SeatFault(own.decision, own.fault, own.detail) for own in outcome.faults if own.seat == seat]
    return GameEndedFrame(chosen.id, seat, players, result.scores, result.ranks, result.forfeits, faults)
