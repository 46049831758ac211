"""Turns a request's bytes into a reply's. It is the one path to a Python bot, however that is run."""

import inspect
import re
import threading
import traceback
from collections import OrderedDict
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any, NoReturn

import msgspec

from engine import Action
from engine.actions import ACTIONS
from sdk.authoring.bot import Bot, BotLike, Reply, require_bot
from sdk.authoring.decision import Decision
from sdk.authoring.reader import SeatReader, read_game_over, read_request
from sdk.protocol import wire
from sdk.protocol.replies import SEND_HISTORY

MAX_SEATS = 4096
"""A bot isn't told of most games' ends, so the seats that it has not heard from for longest are forgotten."""

_MACHINERY = re.compile(r"importlib|asyncio[/\\]base_events")
_CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def _plain_value(value: Any) -> Any:
    """Turn the numbers and arrays of numpy, and of libraries like it, into Python's own."""
    if hasattr(value, "tolist") and type(plain := value.tolist()) is not type(value):
        return plain
    raise TypeError(f"Encoding objects of type {type(value).__name__} is unsupported")


_encode = msgspec.json.Encoder(enc_hook=_plain_value).encode
_ASK_FOR_HISTORY = _encode({"action": SEND_HISTORY})


class BotError(Exception):
    """The bot's own code failed. The text is its traceback, without the frames that led into it."""


class OutOfTime(BaseException):
    """Raised in a bot at its deadline. It is no Exception, which the bot might catch."""

    def whereabouts(self, ours: str) -> str:
        """The bot's frames at the time, without those of the file `ours`."""
        frames = _bots_frames(traceback.extract_tb(self.__traceback__), ours)
        return inert("".join(traceback.format_list(frames))).rstrip()


@dataclass(slots=True)
class _SeatMemory:
    reader: SeatReader = field(default_factory=SeatReader)
    instance: Bot | None = None


class Responder:
    """Answers for one bot, in any number of games at once, from any thread."""

    def __init__(self, bot: BotLike, warn: Callable[[str], None] | None = None, max_seats: int = 0) -> None:
        """`warn` hears of illegal actions. They are sent all the same, for the referee to judge."""
        self._bot: Any = require_bot(bot)
        self._warn = warn
        self._max_seats = max_seats or MAX_SEATS
        self._is_class = isinstance(bot, type)
        self._notify = self._is_class and getattr(bot, "game_over", None) is not Bot.game_over
        self._seats: OrderedDict[tuple[str, int], _SeatMemory] = OrderedDict()
        self._lock = threading.Lock()
        self.is_async = inspect.iscoroutinefunction(getattr(bot, "decide", bot))

    def respond(self, body: bytes) -> bytes | Awaitable[bytes]:
        """The reply, to be awaited if the bot's was. Raises BadRequest or BotError."""
        request = read_request(body)
        if isinstance(request, wire.GameOverRequest):
            return self._end(request)
        with self._lock:
            seat = self._seat(request)
            decision = seat.reader.decision(request)
        if not decision.history and decision.number > 1 and request.history is None:
            return _ASK_FOR_HISTORY  # This process has missed part of the game.
        return _run(lambda: self._decide(seat, decision), lambda returned: self._reply(returned, decision))

    def _seat(self, request: wire.DecideRequest) -> _SeatMemory:
        key = request.game.id, request.seat
        seat = self._seats.pop(key, None)
        if seat is None or request.decision.number == 1:
            seat = _SeatMemory()
        self._seats[key] = seat
        if len(self._seats) > self._max_seats:
            self._seats.popitem(last=False)
        return seat

    def _decide(self, seat: _SeatMemory, decision: Decision) -> object:
        return self._instance(seat).decide(decision) if self._is_class else self._bot(decision)

    def _instance(self, seat: _SeatMemory) -> Bot:
        if seat.instance is None:
            seat.instance = self._bot()
        return seat.instance

    def _end(self, request: wire.GameOverRequest) -> bytes | Awaitable[bytes]:
        game_over = read_game_over(request)
        with self._lock:
            seat = self._seats.pop((request.game.id, request.seat), None) or _SeatMemory()
        if not self._notify:
            return b"{}"
        return _run(lambda: self._instance(seat).game_over(game_over), lambda _: b"{}")

    def _reply(self, returned: object, decision: Decision) -> bytes:
        if type(returned) is Action and not (self._warn or self._notify):
            return _plain_reply(returned)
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


@lru_cache(maxsize=len(ACTIONS))
def _plain_reply(action: Action) -> bytes:
    return _encode({"action": action.id})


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
    """Raise the error as the bot's own, even an exit. Only Ctrl-C and our own deadlines pass as they are."""
    if isinstance(error, Exception | SystemExit) or _is_the_bots_cancellation(error):
        raise bot_error(error) from error
    raise error


def _is_the_bots_cancellation(error: BaseException) -> bool:
    """Whether the bot awaited something cancelled, and is not itself being cancelled by us."""
    import asyncio  # A plain bot need not wait for it, at its start or at its first exception.

    if not isinstance(error, asyncio.CancelledError):
        return False
    task = asyncio.current_task() if asyncio._get_running_loop() else None
    return not (task and task.cancelling())


def bot_error(error: BaseException, ours: str = __file__) -> BotError:
    """The error as its author should see it: without the frames of the file `ours`, or of imports."""
    report = traceback.TracebackException.from_exception(error)
    report.stack[:] = _bots_frames(report.stack, ours)
    advice = _advice_on_a_missing_file(error, Path(report.stack[0].filename).parent) if report.stack else ""
    return BotError(inert("".join(report.format()).rstrip() + advice))


def inert(text: str) -> str:
    """Replace what could control a terminal. An error may quote the request, which anyone can have sent."""
    return _CONTROL_CHARACTERS.sub("?", text.replace("\r\n", "\n"))


def _bots_frames(stack: traceback.StackSummary, ours: str) -> list[traceback.FrameSummary]:
    return [
        frame
        for frame in stack
        if frame.filename not in (ours, __file__) and not _MACHINERY.search(frame.filename)
    ]


def _advice_on_a_missing_file(error: BaseException, folder: Path) -> str:
    """Say so if a file that the bot could not find lies beside it."""
    if not isinstance(error, FileNotFoundError):
        return ""
    # numpy names it only in its message.
    name = str(error.filename or str(error).removesuffix(" not found."))
    with suppress(OSError):
        if (folder / name).exists() and not Path(name).exists():
            return (
                f"\n{name} lies beside the bot, in {folder}, but the bot runs in {Path.cwd()}."
                f" Open Path(__file__).parent / {name!r}, or make the bot a folder with a bot.py."
            )
    return ""
