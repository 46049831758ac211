"""Local games, one after another, in this process."""

import asyncio
import random
from collections import Counter
from collections.abc import Coroutine, Sequence
from contextlib import AsyncExitStack, suppress
from typing import TYPE_CHECKING, Any, NamedTuple, Self, TypeVar

from sdk.authoring.loading import Loaded
from sdk.local.entrants import Entrant
from sdk.referee.game import FaultReport, GameResult, Outcome, play_game
from sdk.referee.player import Player, RefereeError
from sdk.referee.replay import ReplayPlayer, make_replay
from sdk.referee.seat import GameSetup
from sdk.stats.tally import count_game
from sdk.transports.in_process import Alarm, InProcessPlayer

if TYPE_CHECKING:
    from sdk.transports.http.client import HttpClient

T = TypeVar("T")

Contender = Entrant | Loaded | Player

_ATTEMPTS = 3


class ScheduledGame(NamedTuple):
    setup: GameSetup
    order: tuple[int, ...]
    """Which contender has each seat."""
    wants_replay: bool = False


class LocalGame(NamedTuple):
    labels: list[str]
    """By seat."""
    result: GameResult
    decisions: int
    tally: Counter[str]
    faults: list[FaultReport]
    replay: bytes


class GameRunner:
    """Use it in `with`, which loads the bots and may raise LoadError."""

    def __init__(self, contenders: dict[str, Contender], secret: str | None = None) -> None:
        self._labels = list(contenders)
        self._contenders = list(contenders.values())
        self._secret = secret
        self._alarm = Alarm()
        self._caller: HttpClient | None = None
        self._connections = AsyncExitStack()

    def __enter__(self) -> Self:
        self._bots = [_loaded(contender) for contender in self._contenders]
        self._random_state = random.getstate()
        # Unlike asyncio.Runner's, a bare loop lets Ctrl-C through to a bot or a prompt that blocks it.
        self._loop = asyncio.new_event_loop()
        return self

    def __exit__(self, *_: object) -> None:
        random.setstate(self._random_state)
        self.run(self._close())
        self._loop.close()

    def run(self, work: Coroutine[Any, Any, T]) -> T:
        with self._alarm:
            return self._loop.run_until_complete(work)

    def play(self, scheduled: ScheduledGame) -> LocalGame:
        outcome = self.run(self._play(scheduled))
        labels, replay = [self._labels[index] for index in scheduled.order], b""
        if scheduled.wants_replay:
            players = [ReplayPlayer(label) for label in labels]
            replay = make_replay(scheduled.setup, players, outcome.moves, outcome.result).to_json()
        tally = count_game(labels, outcome.moves, outcome.result)
        decisions = sum(move.asked for move in outcome.moves)
        return LocalGame(labels, outcome.result, decisions, tally, outcome.faults, replay)

    async def player(self, index: int, seed: str, seat: int) -> Player:
        bot = self._bots[index]
        if isinstance(bot, Loaded):
            return InProcessPlayer(bot, seed, seat, self._alarm)
        if not isinstance(bot, Entrant):
            return bot
        if self._caller is None:
            from sdk.transports.http.client import (
                HttpClient,  # Games among local bots need no HTTP libraries.
            )

            self._caller = await self._connections.enter_async_context(HttpClient())
        return self._caller.player(bot.where, self._secret)

    async def _play(self, scheduled: ScheduledGame) -> Outcome:
        for _ in range(_ATTEMPTS - 1):
            with suppress(RefereeError):
                return await play_game(scheduled.setup, await self._players(scheduled))
        return await play_game(scheduled.setup, await self._players(scheduled))

    async def _players(self, scheduled: ScheduledGame) -> Sequence[Player]:
        return [
            await self.player(bot, scheduled.setup.seed, seat) for seat, bot in enumerate(scheduled.order)
        ]

    async def _close(self) -> None:
        unfinished = asyncio.all_tasks() - {asyncio.current_task()}
        for task in unfinished:
            task.cancel()
        await asyncio.gather(*unfinished, return_exceptions=True)
        await self._connections.aclose()


def _loaded(contender: Contender) -> Contender:
    return contender.load() if isinstance(contender, Entrant) and contender.kind != "url" else contender
