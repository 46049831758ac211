"""Playing one claimed game."""

import asyncio
import logging
import time
from collections.abc import Sequence
from dataclasses import dataclass

from arena.core.queue import ChosenGame
from arena.transports.connections import BotConnections
from sdk.referee.game import Outcome, play_game
from sdk.referee.player import Answer, Player, RefereeError
from sdk.referee.untimed import UntimedPlayer
from workers.sandbox.pool import SandboxPool

log = logging.getLogger(__name__)


@dataclass
class Lease:
    """Until when, by our own monotonic clock, the heat's games are surely still its own."""

    good_until: float = 0


@dataclass
class EndedGame:
    """A game that has left play. With no outcome, the worker spoiled it, and it is to be played again."""

    chosen: ChosenGame
    started_at: float
    finished_at: float
    outcome: Outcome | None
    crashed: bool = False
    cpu_ms: int = 0
    """The time that its uploaded bots took."""
    crashes: int = 0
    """How often our code has crashed in this game, once this time has been counted."""
    house_bots_away: Sequence[int] = ()
    """Those that did not answer. They go down at once, so that their games wait."""


async def play(chosen: ChosenGame, connections: BotConnections, pool: SandboxPool, lease: Lease) -> EndedGame:
    started_at, outcome, crashed, cpu_ms = time.time(), None, False, 0
    house = {bot.id: UntimedPlayer(connections.player(bot)) for bot in chosen.bots if bot.house}
    try:
        with pool.seats_of(chosen) as uploaded:
            players = [
                None
                if bot.id in chosen.active.withdrawn
                else _LeasedPlayer(
                    uploaded.players.get(seat) or house.get(bot.id) or connections.player(bot), lease
                )
                for seat, bot in enumerate(chosen.bots)
            ]
            outcome = await play_game(chosen.setup, players)
        cpu_ms = round(uploaded.used_s * 1000)
    except RefereeError as trouble:
        log.warning("Game %s will be played again. %s", chosen.id, trouble)
    except Exception:
        log.exception("Our own code failed in game %s.", chosen.id)
        crashed = True
    connections.end_game(chosen, outcome)
    away = [id for id, player in house.items() if player.is_away]
    return EndedGame(chosen, started_at, time.time(), outcome, crashed, cpu_ms, house_bots_away=away)


class _LeasedPlayer:
    """Stops calling a bot once the lease may have lapsed, since another worker may then have its seat."""

    def __init__(self, player: Player, lease: Lease) -> None:
        self._player, self._lease = player, lease

    async def call(self, request: bytes, limit_ms: float) -> Answer:
        # All the games that are ready move first, and then all send: unmixed, both kinds of work run faster.
        await asyncio.sleep(0)
        if time.monotonic() > self._lease.good_until:
            raise RefereeError("This worker's lease has lapsed.")
        return await self._player.call(request, limit_ms)
