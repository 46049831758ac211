"""From a request's bytes to a reply's: the one path to a bot, whether it is served or played locally."""

import inspect
import re
import threading
import traceback
from collections import OrderedDict
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any, NoReturn

import msgspec

from engine import Action
from engine.actions import ACTIONS
from sdk.authoring.bot import Bot, BotLike, Reply, require_bot
from sdk.authoring.decision import Decision
from sdk.authoring.reader import SeatReader, read_game_over, read_request
from sdk.protocol import wire

MAX_SEATS = 4096
"""A bot isn't told of most games' ends, so the seats that it has not heard from for longest are forgotten."""

_encode = msgspec.json.Encoder().encode


class BotError(Exception):
    """The bot's own code failed. The text is its traceback, without the frames that led into it."""


@dataclass(slots=True)
class _Sitting:
    reader: SeatReader = field(default_factory=SeatReader)
    instance: Bot | None = None


class Responder:
    """Answers for one bot, in any number of games at once, from any thread."""

    def __init__(self, bot: BotLike, warn: Callable[[str], None] | None = None) -> None:
        """`warn` hears of illegal actions. They are sent all the same, for the referee to judge."""
        self._bot: Any = require_bot(bot)
        self._warn = warn
        self._is_class = isinstance(bot, type)
        self._notify = self._is_class and getattr(bot, "game_over", None) is not Bot.game_over
        self._sittings: OrderedDict[tuple[str, int], _Sitting] = OrderedDict()
        self._lock = threading.Lock()
        self.is_async = inspect.iscoroutinefunction(getattr(bot, "decide", bot))

    def respond(self, body: bytes) -> bytes | Awaitable[bytes]:
        """The reply, to be awaited if the bot's was. Raises BadRequest or BotError."""
        request = read_request(body)
        if isinstance(request, wire.GameOverRequest):
            return self._end(request)
        with self._lock:
            sitting = self._sitting(request)
            decision = sitting.reader.decision(request)
        return _run(lambda: self._decide(sitting, decision), lambda returned: self._reply(returned, decision))

    def _sitting(self, request: wire.DecideRequest) -> _Sitting:
        key = request.game.id, request.seat
        sitting = self._sittings.pop(key, None)
        if sitting is None or request.decision.number == 1:
            sitting = _Sitting()
        self._sittings[key] = sitting
        if len(self._sittings) > MAX_SEATS:
            self._sittings.popitem(last=False)
        return sitting

    def _decide(self, sitting: _Sitting, decision: Decision) -> object:
        return self._instance(sitting).decide(decision) if self._is_class else self._bot(decision)

    def _instance(self, sitting: _Sitting) -> Bot:
        if sitting.instance is None:
            sitting.instance = self._bot()
        return sitting.instance

    def _end(self, request: wire.GameOverRequest) -> bytes | Awaitable[bytes]:
        game_over = read_game_over(request)
        with self._lock:
            sitting = self._sittings.pop((request.game.id, request.seat), None) or _Sitting()
        if not self._notify:
            return b"{}"
        return _run(lambda: self._instance(sitting).game_over(game_over), lambda _: b"{}")

    def _reply(self, returned: object, decision: Decision) -> bytes:
        action = returned.action if isinstance(returned, Reply) else returned
        if not isinstance(action, str | Action):
            raise TypeError(
                f"The bot returned {action!r:.80}. Return one of decision.legal_actions, its id, or a Reply."
            )
        if self._warn and ACTIONS.get(str(action)) not in decision.legal_actions:
            legal = ", ".join(map(str, decision.legal_actions))
            self._warn(f"The bot chose {str(action)!r:.80}, which is a fault. Legal: {legal}.")
        reply: dict[str, Any] = {"action": str(action)}
        if self._notify:
            reply["notify"] = True
        if isinstance(returned, Reply):
            reply |= _extras(returned)
        return _encode(reply)


def _extras(reply: Reply) -> dict[str, Any]:
    extras: dict[str, Any] = {"notify": True} if reply.notify else {}
    if reply.note is not None:
        extras["note"] = str(reply.note)
    if reply.memory is not msgspec.UNSET:
        try:
            extras["memory"] = msgspec.Raw(_encode(reply.memory))
        except TypeError as error:
            raise TypeError(f"The reply's memory must be JSON. {error}.") from None
    return extras


def _run(call: Callable[[], object], finish: Callable[[object], bytes]) -> bytes | Awaitable[bytes]:
    try:
        returned = call()
        if isinstance(returned, str | Action | Reply) or not inspect.isawaitable(returned):
            return finish(returned)
    except BaseException as error:
        _blame(error)
    return _run_later(returned, finish)


async def _run_later(returned: Awaitable[object], finish: Callable[[object], bytes]) -> bytes:
    try:
        return finish(await returned)
    except BaseException as error:
        _blame(error)


def _blame(error: BaseException) -> NoReturn:
    """A bot that exits, or awaits what was cancelled, has failed. Ctrl-C and our own deadlines pass."""
    import asyncio  # A plain bot's cold start need not wait for it.

    is_the_bots = isinstance(error, Exception | SystemExit)
    if isinstance(error, asyncio.CancelledError):
        task = asyncio.current_task() if asyncio._get_running_loop() else None
        is_the_bots = not (task and task.cancelling())
    if is_the_bots:
        raise bot_error(error) from error
    raise error


def bot_error(error: BaseException, ours: str = __file__) -> BotError:
    """The error as its author should see it: without the frames of the file `ours`, or of imports."""
    report = traceback.TracebackException.from_exception(error)
    report.stack[:] = [
        frame
        for frame in report.stack
        if frame.filename not in (ours, __file__) and "importlib" not in frame.filename
    ]
    # The message may quote the request, which anyone can have sent.
    return BotError(re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "?", "".join(report.format()).rstrip()))
