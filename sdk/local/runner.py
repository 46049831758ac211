"""Plays local games, one after another, with each bot in a process of its own."""

import asyncio
import os
import random
import sys
from collections import Counter
from collections.abc import Coroutine, Iterable, Sequence
from contextlib import AsyncExitStack, suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple, Self, TypeVar

from sdk.authoring.bot import BotLike
from sdk.authoring.loading import LoadError
from sdk.authoring.params import Value
from sdk.bots import HOUSE_BOTS
from sdk.local.entrants import Entrant
from sdk.referee.game import FaultReport, GameResult, Outcome, play_game
from sdk.referee.player import Player, RefereeError
from sdk.referee.replay import ReplayPlayer, make_replay
from sdk.referee.seat import GameSetup
from sdk.referee.untimed import UntimedPlayer
from sdk.stats.tally import count_game
from sdk.transports.clock import BotClock
from sdk.transports.in_process import Alarm, InProcessPlayer
from sdk.transports.process.bot_process import BotProcess, build_bot
from sdk.transports.process.child import BotStreams
from sdk.transports.process.launch import Launch
from sdk.transports.process.stopwatch import LOOK_EVERY_S, ONE_THREAD
from sdk.transports.seeds import random_seeds

if TYPE_CHECKING:
    from sdk.transports.http.client import HttpClient

T = TypeVar("T")

LocalBot = Entrant | Launch | BotLike | Player
"""A function or class plays in this process, and so does a house bot."""

_ATTEMPTS = 3


class ScheduledGame(NamedTuple):
    setup: GameSetup
    order: tuple[int, ...]
    """Which bot has each seat."""
    wants_replay: bool = False
    params: str | None = None
    """The parameters that the first of the bots plays it with, if those change from game to game."""


class LocalGame(NamedTuple):
    labels: list[str]
    """By seat."""
    result: GameResult
    decisions: int
    tally: Counter[str]
    faults: list[FaultReport]
    replay: bytes

    def points_of(self, label: str) -> list[float]:
        """Score a bot against each of its opponents: 1 if it outranked that one, 0.5 for a tie, or 0."""
        ranks = list(self.result.ranks)
        own = ranks.pop(self.labels.index(label))
        return [(own < other) + (own == other) / 2 for other in ranks]


def build_bots(entrants: Iterable[Entrant]) -> None:
    """Run each folder's build command once. Raises LoadError."""
    for entrant in {each.where: each for each in entrants if each.kind == "manifest"}.values():
        try:
            asyncio.run(build_bot(entrant.launch(), BotStreams(sys.stderr)))
        except LoadError as error:
            raise LoadError(f"{entrant.label}: {error}") from None


class GameRunner:
    """Plays games among some bots, by label. Use it in `with`, which starts them and may raise LoadError."""

    def __init__(
        self,
        bots: dict[str, LocalBot],
        streams: BotStreams,
        secret: str | None = None,
        loop: asyncio.AbstractEventLoop | None = None,
    ) -> None:
        self._labels = list(bots)
        self._bots: list[LocalBot | BotProcess] = list(bots.values())
        self._streams = streams
        self._secret = secret
        # Unlike asyncio.Runner's, a bare loop lets Ctrl-C through to a bot or a prompt that blocks it.
        self._loop = loop or asyncio.new_event_loop()
        self._alarm = Alarm()
        self._http: HttpClient | None = None
        self._to_close = AsyncExitStack()
        self._work: asyncio.Task[Any] | None = None
        self._is_stopped = False
        self._params: str | None = None

    def __enter__(self) -> Self:
        self._random_state = random.getstate()
        try:
            self.run(self._start())
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        random.setstate(self._random_state)
        self._loop.run_until_complete(self._close())
        self._loop.close()

    def run(self, work: Coroutine[Any, Any, T]) -> T:
        task = self._loop.create_task(work)
        self._work = task
        if self._is_stopped:
            task.cancel()
        with self._alarm:
            return self._loop.run_until_complete(task)

    def stop(self) -> None:
        """From any thread, make the present and later calls of `run` and `play` raise CancelledError."""
        self._is_stopped = True
        with suppress(RuntimeError):  # The loop has closed.
            self._loop.call_soon_threadsafe(lambda: self._work and self._work.cancel())

    def change_params(self, query: str) -> dict[str, Value] | None:
        """Call `BotProcess.change_params` for the first of the bots, which must be a process."""
        assert isinstance(self._bots[0], BotProcess)
        self._params = query
        return self.run(self._bots[0].change_params(query))

    def play(self, scheduled: ScheduledGame) -> LocalGame:
        if scheduled.params is not None and scheduled.params != self._params:
            self.change_params(scheduled.params)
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
        if isinstance(bot, BotProcess):
            return bot.player(random_seeds(seed, seat))
        if callable(bot):
            player = InProcessPlayer(bot, random_seeds(seed, seat), self._alarm)
            return UntimedPlayer(player) if bot in HOUSE_BOTS.values() else player
        if isinstance(bot, Entrant):
            return (await self._http_client()).player(bot.where, self._secret)
        assert not isinstance(bot, Launch)
        return bot

    async def _start(self) -> None:
        clock = BotClock()
        self._to_close.callback(clock.close)
        for index, bot in enumerate(self._bots):
            if isinstance(bot, Entrant) and bot.kind != "url":
                bot = self._bots[index] = bot.launch(seats=1) if bot.is_process else bot.load()
            if isinstance(bot, Launch):
                self._bots[index] = self._process(bot, clock)
        starts = [process.start() for process in self._processes()]
        for error in await asyncio.gather(*starts, return_exceptions=True):
            if error:
                raise error

    def _process(self, launch: Launch, clock: BotClock) -> BotProcess:
        """Time a bot as the arena's sandbox does, so that a busy machine changes no result."""
        one_thread = {name: value for name, value in ONE_THREAD.items() if name not in os.environ}
        return BotProcess(
            replace(launch, env={**one_thread, **launch.env}),
            clock,
            self._streams,
            may_block_s=lambda: min(clock.until_tick_s(), LOOK_EVERY_S),
            is_charged=True,
        )

    def _processes(self) -> list[BotProcess]:
        return [bot for bot in self._bots if isinstance(bot, BotProcess)]

    async def _http_client(self) -> "HttpClient":
        from sdk.transports.http.client import HttpClient  # Games among local bots need no HTTP libraries.

        if self._http is None:
            self._http = await self._to_close.enter_async_context(HttpClient())
        return self._http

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
        await asyncio.gather(*(process.close() for process in self._processes()))
        await self._to_close.aclose()
