"""Playing one claimed game."""

import asyncio
import logging
import re
import time
from collections.abc import Sequence
from dataclasses import dataclass

from arena.core import clock
from arena.core.model import AtUrl, BuiltIn, StoredBot
from arena.core.queue import ChosenGame
from arena.transports.connections import BotConnections
from sdk.protocol.wire import Fault
from sdk.referee.game import Outcome, play_game
from sdk.referee.player import Answer, Player, RefereeError
from sdk.referee.untimed import UntimedPlayer
from workers.play.built_in import BuiltInPlayer
from workers.play.link_watch import Span
from workers.sandbox.pool import SandboxPool

_UNTIMELY_CERTIFICATE = re.compile("certificate (has expired|is not yet valid)")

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
    doubtful_calls: Sequence[Span] = ()
    """Those to a URL that were late or never answered. A cut in the worker's own link would explain them."""


async def play(chosen: ChosenGame, connections: BotConnections, pool: SandboxPool, lease: Lease) -> EndedGame:
    started_at, outcome, crashed, cpu_ms = clock.now(), None, False, 0
    house = {bot.id: UntimedPlayer(connections.player(bot)) for bot in chosen.bots if bot.house}
    doubtful_calls: list[Span] = []

    def player_for(bot: StoredBot) -> Player:
        if isinstance(bot.hosting, BuiltIn):
            return BuiltInPlayer(bot.hosting.name)
        if isinstance(bot.hosting, AtUrl):
            timeout_ms = chosen.active.tournament.options.timeout_ms
            return house.get(bot.id) or RemotePlayer(connections.player(bot), timeout_ms, doubtful_calls)
        return connections.player(bot)

    try:
        with pool.seats_of(chosen) as uploaded:
            players = [
                None
                if bot.id in chosen.active.withdrawn
                else _LeasedPlayer(uploaded.players.get(seat) or player_for(bot), lease)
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
    return EndedGame(
        chosen,
        started_at,
        clock.now(),
        outcome,
        crashed,
        cpu_ms,
        house_bots_away=away,
        doubtful_calls=doubtful_calls,
    )


class RemotePlayer:
    """Calls a bot at a URL, and minds the faults that could be this machine's."""

    def __init__(self, player: Player, timeout_ms: int, doubtful_calls: list[Span]) -> None:
        self._player, self._timeout_ms, self._doubtful_calls = player, timeout_ms, doubtful_calls

    async def call(self, request: bytes, limit_ms: float) -> Answer:
        started = time.monotonic()
        answer = await self._player.call(request, limit_ms)
        if answer.fault in (Fault.TIMEOUT, Fault.UNREACHABLE) or answer.ms > self._timeout_ms:
            self._doubtful_calls.append((started, time.monotonic()))
            if _UNTIMELY_CERTIFICATE.search(answer.detail) and clock.machine_error_s():
                raise RefereeError(
                    "This machine's clock is wrong, so it can't check a bot's TLS certificate."
                )
        return answer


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
