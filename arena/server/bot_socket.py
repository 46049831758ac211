"""One connected bot's WebSocket: its frames, its limits, and the requests that it has yet to answer.

Nothing here waits for the bot on another's behalf, so one that floods or never reads holds up only itself.
"""

import asyncio
import math
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

import msgspec
from aiohttp import WSCloseCode, WSMessage, WSMsgType, web
from msgspec.structs import replace

from arena.service.connections import Admission
from arena.store.connections import StoredConnection
from arena.transports.relay_messages import RelayedRequest, RequestStatus
from sdk.protocol import socket_frames as frames
from sdk.protocol.socket_frames import ByeFrame, ByeReason, ReplyFrame, RequestFrame
from sdk.protocol.wire import MOST_GAMES_AT_ONCE, NULL

PING_AFTER_S = 10
DROP_AFTER_S = 20
"""A client that has been silent for so long, pongs included, is taken to be gone, unless it is thinking."""

_CLOSE_WITHIN_S = 1
_KEEP_S = 3
_MOST_CREDIT = frames.SPARE_FRAMES_AT_ONCE + 4 * MOST_GAMES_AT_ONCE

_encode = msgspec.json.Encoder().encode
_decode = msgspec.json.Decoder(frames.BotFrame).decode

Report = Callable[[str, RequestStatus], None]
"""Publishes how a request stands, on this channel."""


def new_websocket() -> web.WebSocketResponse:
    """Make a WebSocket that leaves pings to us, so that they count against the rate of frames."""
    return web.WebSocketResponse(
        autoping=False, compress=False, max_msg_size=frames.MAX_FRAME_BYTES + 1, timeout=_CLOSE_WITHIN_S
    )


@dataclass(slots=True)
class _Unanswered:
    reply_to: str
    forget_at: float


class BotSocket:
    def __init__(
        self,
        websocket: web.WebSocketResponse,
        admission: Admission,
        connection: StoredConnection,
        report: Report,
        on_drain: Callable[[], None],
    ) -> None:
        self.admission, self.connection = admission, connection
        self.outage_ended_at = -math.inf
        """When it connected, if that was because the arena had lost its last connection."""
        self.asked_at = self._heard_at = self._pinged_at = time.monotonic()
        self._websocket, self._report, self._on_drain = websocket, report, on_drain
        self._unanswered: dict[str, _Unanswered] = {}
        self._answered: dict[str, RequestStatus] = {}
        """The latest replies, in case one was lost, or a reminder crossed it."""
        self._outbox: deque[tuple[bytes, WSMsgType]] = deque()
        self._unread_bytes = 0
        self._has_mail = asyncio.Event()
        self._credit = float(frames.SPARE_FRAMES_AT_ONCE)
        self._ended = asyncio.Event()
        self._bye: ByeFrame | None = None
        self._close_code = WSCloseCode.OK

    @property
    def is_open(self) -> bool:
        return not self._ended.is_set()

    async def run(self) -> None:
        """Pass frames both ways, until either side ends the connection."""
        async with asyncio.TaskGroup() as tasks:
            both = tasks.create_task(self._read()), tasks.create_task(self._write())
            await self._ended.wait()
            for task in both:
                task.cancel()

    def end(self, bye: ByeFrame | None = None, code: WSCloseCode = WSCloseCode.OK) -> None:
        """End the connection. Without a bye, the client is free to come back."""
        if self.is_open:
            self._bye, self._close_code = bye, code
            self._ended.set()

    async def close(self) -> None:
        """Say bye and close the socket, with little patience for a client that doesn't read."""
        with suppress(ConnectionError, TimeoutError):
            async with asyncio.timeout(_CLOSE_WITHIN_S):
                if self._bye:
                    await self._websocket.send_frame(_encode(self._bye), WSMsgType.TEXT)
                await self._websocket.close(code=self._close_code)

    def send(self, frame: bytes, kind: WSMsgType = WSMsgType.TEXT) -> None:
        self._unread_bytes += len(frame) + 64
        if self._unread_bytes > frames.MAX_UNREAD_BYTES:
            self.end(code=WSCloseCode.POLICY_VIOLATION)
            return
        self._outbox.append((frame, kind))
        self._has_mail.set()

    def ask(self, request: RelayedRequest) -> None:
        """Pass a request on, unless the bot has it already. A reminder is answered at once."""
        id, now = request.id, time.monotonic()
        if answered := self._answered.get(id):
            self._report(request.reply_to, replace(answered, steady_s=now - self.outage_ended_at))
            return
        if id not in self._unanswered:
            self._credit = min(self._credit + 1, _MOST_CREDIT)
            self.send(_encode(RequestFrame(id, request.limit_ms, msgspec.Raw(request.request))))
        self._unanswered[id] = _Unanswered(request.reply_to, now + _KEEP_S)
        self.asked_at = now
        if request.is_reminder:
            self._report(request.reply_to, RequestStatus(id, True, now - self.outage_ended_at))

    def tidy(self, steady_since: float) -> None:
        """Forget the requests that no worker has asked about lately, and see that the client is there."""
        now = time.monotonic()
        if now > steady_since + _KEEP_S:  # In an outage, workers can't ask.
            if self._unanswered:
                self._unanswered = {id: ask for id, ask in self._unanswered.items() if ask.forget_at > now}
            if now > self.asked_at + _KEEP_S:
                self._answered.clear()
        if now > max(self._heard_at, self._pinged_at) + PING_AFTER_S:
            self._pinged_at = now
            self.send(b"", WSMsgType.PING)
        elif self._pinged_at > self._heard_at < now - DROP_AFTER_S and not self._unanswered:
            self.end(code=WSCloseCode.GOING_AWAY)

    async def _write(self) -> None:
        with suppress(ConnectionError):
            while await self._has_mail.wait():
                self._has_mail.clear()
                while self._outbox:
                    frame, kind = self._outbox.popleft()
                    await self._websocket.send_frame(frame, kind)
                    self._unread_bytes -= len(frame) + 64
        self.end()

    async def _read(self) -> None:
        async for message in self._websocket:
            if bye := self._take(message):
                self.end(bye, WSCloseCode.POLICY_VIOLATION)
                return
        self.end()

    def _take(self, message: WSMessage) -> ByeFrame | None:
        """Act on a frame from the bot, or give the bye that it has earned."""
        if not self._spend_credit():
            rate = f"one frame for each request, and {frames.SPARE_FRAMES_A_SECOND} more a second"
            return ByeFrame(ByeReason.TOO_FAST, f"A bot may send {rate}.")
        if message.type is WSMsgType.PING:
            self.send(bytes(message.data), WSMsgType.PONG)
        elif message.type is WSMsgType.ERROR:
            self.end()  # aiohttp has closed it, with the code that says why.
        elif message.type is not WSMsgType.PONG:
            try:
                frame = _decode(message.data)
            except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
                example = '{"type": "reply", "id": "...", "reply": {"action": "roll"}}'
                return ByeFrame(ByeReason.BAD_FRAME, f"A frame must be JSON like {example}: {error!s:.200}.")
            if isinstance(frame, ReplyFrame):
                self._pass_reply(frame)
            elif not self.connection.draining:
                self.connection = replace(self.connection, draining=True)
                self._on_drain()
        return None

    def _spend_credit(self) -> bool:
        now = time.monotonic()
        earned = self._credit + (now - self._heard_at) * frames.SPARE_FRAMES_A_SECOND
        self._credit = max(self._credit, min(earned, frames.SPARE_FRAMES_AT_ONCE)) - 1
        self._heard_at = now
        return self._credit >= 0

    def _pass_reply(self, frame: ReplyFrame) -> None:
        """Pass a reply on, if it is the first to a request of this socket's. A late one answers nothing."""
        if asked := self._unanswered.pop(frame.id, None):
            body = b"" if frame.fault and frame.reply == NULL else bytes(frame.reply)
            steady_s = time.monotonic() - self.outage_ended_at
            detail = frame.detail[: frames.MAX_DETAIL_CHARS]
            status = RequestStatus(frame.id, True, steady_s, body, frame.fault, detail)
            self._answered[frame.id] = status
            if len(self._answered) > 2 * self.admission.bot.max_games + 8:
                del self._answered[next(iter(self._answered))]
            self._report(asked.reply_to, status)
