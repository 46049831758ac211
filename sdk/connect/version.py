"""Plays one version of a connected bot: answers its requests, and reports its games and its rating."""

import asyncio
import threading
import time
from codecs import BOM_UTF8
from collections.abc import Callable, Coroutine
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Protocol, TypeVar

import msgspec

from sdk.api_replies.bots import Rating
from sdk.client import ArenaClient, ArenaError, RegisteredBot
from sdk.connect.link import ArenaLink
from sdk.connect.seats import SeatProcesses
from sdk.protocol import socket_frames as frames
from sdk.protocol.replies import BadReply, read_reply
from sdk.protocol.socket_frames import (
    ByeReason,
    GameEndedFrame,
    HelloFrame,
    ReplyFrame,
    RequestFrame,
    SeatFault,
)
from sdk.protocol.wire import Fault
from sdk.referee.check import CHECK_GAME_ID
from sdk.referee.game import REPLY_EXCERPT_BYTES
from sdk.referee.player import Answer

POLL_EVERY_S = 2

_REPLIES_KEPT = 256
_RATING_LAG_S = 15
_QUIET_GAME_S = 10
_LOST_GAME_S = 600

_T = TypeVar("_T")


class SessionReport(Protocol):
    """Hears what the bot's author should be told."""

    def say(self, text: str) -> None: ...

    def connected(self, bot: RegisteredBot, is_new: bool) -> None: ...

    def fault(self, game: str, fault: SeatFault) -> None: ...

    def game_ended(self, ended: GameEndedFrame) -> None: ...

    def rating(self, version: int, rating: Rating) -> None: ...


class _GameId(msgspec.Struct):
    id: str


class _DecisionNumber(msgspec.Struct):
    number: int = 0


class _RequestPlace(msgspec.Struct):
    game: _GameId
    decision: _DecisionNumber = msgspec.field(default_factory=_DecisionNumber)


_place_of = msgspec.json.Decoder(_RequestPlace).decode


@dataclass
class _OpenGame:
    asked_at: float = 0
    faults_told: set[int] = field(default_factory=set)


class VersionInPlay:
    """Answers one version's requests, and reports its games, until its link ends."""

    def __init__(
        self,
        client: ArenaClient,
        bot: RegisteredBot,
        is_new: bool,
        seats: SeatProcesses,
        report: SessionReport,
    ) -> None:
        self.link = ArenaLink(client.url, client.key, bot.name, bot.code_digest or "", self)
        self._client, self._bot, self._is_new, self._seats, self._report = client, bot, is_new, seats, report
        self._tasks = asyncio.TaskGroup()
        self._chores: set[asyncio.Task[None]] = set()
        self._replies: dict[str, bytes | None] = {}
        """The latest replies by request id, or None while the bot thinks. A request may come again."""
        self._games: dict[str, _OpenGame] = {}
        self._ratings: dict[int, Rating] = {}
        self._ended_at = time.monotonic()
        self._has_connected = self._has_dropped = False

    @property
    def is_playing(self) -> bool:
        return self._seats.is_playing

    async def play(self, chore: Coroutine[None, None, None]) -> None:
        """Play, beside this chore, until the link has drained. Raises ArenaError if the arena ends it."""
        try:
            async with self._tasks:
                self._start(chore)
                self._start(self._poll_arena())
                bye = await self.link.run()
                for task in self._chores:
                    task.cancel()
        except ExceptionGroup as errors:
            raise errors.exceptions[0] from None
        if bye and bye.reason != ByeReason.DRAINED:
            raise ArenaError(bye.detail, 409)

    def on_frame(self, frame: HelloFrame | RequestFrame | GameEndedFrame) -> None:
        if isinstance(frame, GameEndedFrame):
            self._end_game(frame)
        elif isinstance(frame, HelloFrame):
            if self._has_connected:
                self._report.say("Connected again.")
            else:
                self._report.connected(self._bot, self._is_new)
            self._has_connected, self._has_dropped = True, False
        elif frame.id not in self._replies:
            self._replies[frame.id] = None
            self._start(self._answer(frame))
        elif reply := self._replies[frame.id]:
            self._start(self.link.send(reply))

    def on_drop(self, why: str) -> None:
        if not self._has_dropped:
            self._report.say(f"{why} Trying again.")
        self._has_dropped = True

    def _start(self, work: Coroutine[None, None, None]) -> None:
        task = self._tasks.create_task(work)
        self._chores.add(task)
        task.add_done_callback(self._chores.remove)

    async def _answer(self, frame: RequestFrame) -> None:
        place, game = _place_of(frame.request), _OpenGame()
        id = place.game.id
        if id.partition("-")[0] != CHECK_GAME_ID:
            game = self._games.setdefault(id, game)
        game.asked_at = time.monotonic()
        answer = await self._seats.ask(id, bytes(frame.request), frame.limit_ms)
        reply = _reply_frame(frame.id, answer, is_decision=place.decision.number > 0)
        del self._replies[frame.id]
        self._replies[frame.id] = encoded = msgspec.json.encode(reply)
        if len(self._replies) > _REPLIES_KEPT:
            del self._replies[next(old for old, sent in self._replies.items() if sent)]
        await self.link.send(encoded)
        if answer.fault:
            if place.decision.number not in game.faults_told:
                game.faults_told.add(place.decision.number)
                self._report.fault(id, SeatFault(place.decision.number, answer.fault, answer.detail))
            await self._seats.restart_ended()

    def _end_game(self, ended: GameEndedFrame) -> None:
        self._seats.end_game(ended.game)
        self._ended_at = time.monotonic()
        game = self._games.pop(ended.game, _OpenGame())
        for fault in ended.faults:
            if fault.decision not in game.faults_told:
                game.faults_told.add(fault.decision)
                self._report.fault(ended.game, fault)
        self._report.game_ended(ended)

    async def _poll_arena(self) -> None:
        """Ask for what the socket doesn't bring: ratings, settings, and games that ended in a drop."""
        while True:
            with suppress(ArenaError):
                if time.monotonic() < self._ended_at + _RATING_LAG_S:
                    await self._report_ratings()
                if len(self._games) > self._bot.max_games:
                    await self._follow_max_games()
                for id, game in list(self._games.items()):
                    if time.monotonic() > game.asked_at + _QUIET_GAME_S:
                        await self._look_up_game(id, game)
            await asyncio.sleep(POLL_EVERY_S)

    async def _report_ratings(self) -> None:
        newest = await in_thread(lambda: next(self._client.versions(self._bot.name)))
        for rating in newest.ratings:
            if rating != self._ratings.get(rating.table_size):
                self._ratings[rating.table_size] = rating
                self._report.rating(newest.version, rating)

    async def _follow_max_games(self) -> None:
        bot = await in_thread(lambda: self._client.bot(self._bot.name))
        is_ours = bot.code_digest == self._bot.code_digest and bot.status != "retired"
        if is_ours and bot.max_games > self._bot.max_games and not self.link.is_draining:
            self._report.say(f"Its max_games is now {bot.max_games}: starting a process for each.")
            self.link.drain()

    async def _look_up_game(self, id: str, game: _OpenGame) -> None:
        try:
            ended = await in_thread(lambda: _recorded_end(self._client, self._bot.name, id))
        except ArenaError:  # It is still in play, or was handed back.
            if time.monotonic() > game.asked_at + _LOST_GAME_S:
                self._games.pop(id, None)
                self._seats.end_game(id)
        else:
            if id in self._games:
                self._end_game(ended)


def _recorded_end(client: ArenaClient, name: str, id: str) -> GameEndedFrame:
    game = client.game(id)
    players = [player.bot for player in game.players]
    if not game.result:
        return GameEndedFrame(id, players.index(name), players)
    faults = [SeatFault(one.decision, Fault(one.fault), one.detail) for one in client.faults(name, game=id)]
    result = game.result
    return GameEndedFrame(
        id, players.index(name), players, result.scores, result.ranks, result.forfeits, faults[::-1]
    )


def _reply_frame(id: str, answer: Answer, is_decision: bool) -> ReplyFrame:
    """Wrap an answer. A body that is no reply becomes a fault here, since it would spoil the frame."""
    if not answer.fault:
        if not is_decision:
            return ReplyFrame(id)
        try:
            read_reply(answer.body)
            return ReplyFrame(id, msgspec.Raw(answer.body.removeprefix(BOM_UTF8)))
        except BadReply as error:
            answer.fault, answer.detail = Fault.BAD_REPLY, str(error)
    detail = answer.detail.encode(errors="replace").decode()
    if len(detail) > frames.MAX_DETAIL_CHARS:  # A traceback ends with what matters.
        detail = "..." + detail[3 - frames.MAX_DETAIL_CHARS :]
    excerpt = answer.body[:REPLY_EXCERPT_BYTES].decode(errors="replace")
    return ReplyFrame(id, msgspec.Raw(msgspec.json.encode(excerpt or None)), answer.fault, detail)


def in_thread(call: Callable[[], _T]) -> asyncio.Future[_T]:
    """Make a blocking call in a thread that, unlike those of `asyncio.to_thread`, never delays leaving."""
    result: Future[_T] = Future()

    def run() -> None:
        if result.set_running_or_notify_cancel():
            try:
                result.set_result(call())
            except Exception as error:
                result.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return asyncio.wrap_future(result)
