"""Calls connected bots, through Redis pub/sub and the API process that holds each one's WebSocket.

Pub/sub loses messages, so a request that is still unanswered is sent again as a reminder, and the API process
says how it stands. That also keeps the clock fair. The time since the last reminder is charged to the bot,
unless the arena itself was out: Redis didn't answer, or the process that holds the socket didn't. Nothing
that the bot sends, or fails to send, has a part in that.
"""

import asyncio
import math
import secrets
from contextlib import suppress
from itertools import count
from typing import Self

from msgspec import json
from msgspec.structs import replace

from arena.store.connections import ConnectionStore
from arena.store.database import Database
from arena.store.pubsub import PubSubLink
from arena.transports.relay_messages import (
    Arrival,
    RelayedFrame,
    RelayedRequest,
    RequestStatus,
    decode_for_worker,
    encode_message,
)
from sdk.protocol.socket_frames import GameEndedFrame
from sdk.protocol.wire import Fault
from sdk.referee.player import Answer, RefereeError
from sdk.transports.clock import BotClock

REMIND_EVERY_S = 0.5
STATUS_WITHIN_S = 0.25
"""If Redis or the API process takes longer than this over a reminder, the arena counts as out."""
MAX_ARENA_OUTAGE_S = 60
"""After so long in a row, the game is handed back, to be played again."""

_REMIND_IN_OUTAGE_S = 0.2
_NOT_CONNECTED = "The bot is not connected. Run `panda connect`, and leave it running."


class RelayClient:
    """One event loop's link to all connected bots. Make it inside the running loop, in `async with`."""

    def __init__(self, redis_url: str, clock: BotClock) -> None:
        self.clock = clock
        self.store = ConnectionStore(Database(redis_url))
        self.link = PubSubLink(redis_url, self._receive)
        self.calls: dict[str, _Call] = {}
        name = secrets.token_hex(6)
        self.ids = (f"{name}-{number}" for number in count(1))
        self.channel = self.store.channel(f"caller:{name}")
        self.link.subscribe(self.store.arrivals_channel)
        self.is_listening = self.link.subscribe(self.channel)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.link.__aexit__()

    def tell(self, bot: int, code_digest: str | None, frame: GameEndedFrame) -> None:
        message = RelayedFrame(bot, code_digest, json.encode(frame))
        self.link.publish(self.store.bot_channel(bot), encode_message(message))

    def _receive(self, published: bytes) -> None:
        message = decode_for_worker(published)
        if isinstance(message, Arrival):
            for waiting in self.calls.values():
                if waiting.request.bot == message.bot:
                    waiting.remind_now()
        elif call := self.calls.get(message.id):
            call.hear(message)


class ConnectedPlayer:
    """The `Player` for one connected bot, as it is with this code.

    A call waits for a bot that has dropped, for as long as its time lasts. It doesn't wait for one that was
    down to begin with, as it may be in a check.
    """

    def __init__(self, relay: RelayClient, bot: int, code_digest: str | None, is_down: bool) -> None:
        self._relay, self._bot, self._code_digest, self._is_down = relay, bot, code_digest, is_down
        self._channel = relay.store.bot_channel(bot)

    async def call(self, request: bytes, limit_ms: float) -> Answer:
        relay = self._relay
        if not relay.is_listening.is_set():
            with suppress(TimeoutError):
                await asyncio.wait_for(relay.is_listening.wait(), 1)
        id = next(relay.ids)
        message = RelayedRequest(self._bot, self._code_digest, id, relay.channel, round(limit_ms), request)
        call = relay.calls[id] = _Call(relay, message)
        try:
            relay.link.publish(self._channel, encode_message(message))
            return await call.answer(limit_ms / 1000, waits_for_bot=not self._is_down)
        finally:
            del relay.calls[id]


class _Call:
    """One request that is waiting for its reply. Times are by the BotClock."""

    def __init__(self, relay: RelayClient, request: RelayedRequest) -> None:
        self.request = request
        self._relay, self._clock = relay, relay.clock
        self._reply: RequestStatus | None = None
        self._status: RequestStatus | None = None
        self._presence: list[int] | None = None
        """Redis's answer to the latest reminder: its listeners, and whether a connection is stored."""
        self._outage_ended_at = -math.inf
        self._should_remind = False
        self._woken: asyncio.Future[None] | None = None

    def hear(self, status: RequestStatus) -> None:
        self._status = status
        self._outage_ended_at = max(self._outage_ended_at, self._clock.now() - status.steady_s)
        if status.body is not None:
            self._reply = self._reply or status
        self._wake()

    def remind_now(self) -> None:
        self._should_remind = True
        self._wake()

    async def answer(self, limit_s: float, waits_for_bot: bool) -> Answer:
        link, spent_s, outage_s = self._relay.link, 0.0, 0.0
        was_out, self._should_remind = not self._relay.is_listening.is_set(), not waits_for_bot
        while True:
            since, link_up_since = self._clock.now(), link.up_since
            remind_at = since + (_REMIND_IN_OUTAGE_S if was_out else min(REMIND_EVERY_S, limit_s - spent_s))
            while not (self._reply or self._should_remind) and self._clock.now() < remind_at:
                await self._sleep(remind_at)
            is_out = not self._reply and not await self._remind()
            passed_s = self._clock.now() - since
            if not (is_out or was_out or link.up_since != link_up_since or self._outage_ended_at > since):
                spent_s += passed_s

            if reply := self._reply:
                return Answer(reply.body or b"", spent_s * 1000, reply.fault, reply.detail, is_final=True)
            was_out, outage_s = is_out, outage_s + passed_s if is_out else 0
            if outage_s > (MAX_ARENA_OUTAGE_S if waits_for_bot else 1):
                raise RefereeError("The API process that holds a bot's WebSocket can't be reached.")
            is_connected = self._status and self._status.is_connected
            if not (is_out or is_connected) and (spent_s >= limit_s or not waits_for_bot):
                return Answer(b"", spent_s * 1000, Fault.UNREACHABLE, _NOT_CONNECTED, is_final=True)
            if spent_s >= limit_s:
                detail = f"No reply came within {self.request.limit_ms} ms."
                return Answer(b"", spent_s * 1000, Fault.TIMEOUT, detail)

    async def _remind(self) -> bool:
        """Send the request again, and tell whether the arena's own side is working."""
        self._status, self._presence, self._should_remind = None, None, False
        reminder = encode_message(replace(self.request, is_reminder=True))
        command = self._relay.store.publish_and_look(self.request.bot, reminder)
        self._relay.link.send(command, self._hear_presence)
        give_up_at = self._clock.now() + STATUS_WITHIN_S
        while not self._status and self._clock.now() < give_up_at:
            if self._presence and self._presence[0] == 0:
                break
            await self._sleep(give_up_at)
        is_disconnected = self._presence is not None and not self._presence[1]
        return self._status is not None or is_disconnected

    def _hear_presence(self, presence: list[int]) -> None:
        self._presence = presence
        self._wake()

    async def _sleep(self, until: float) -> None:
        """Wait until this time, or until there is news."""
        self._woken = asyncio.get_running_loop().create_future()
        self._clock.set_alarm(until, self._wake)
        try:
            await self._woken
        finally:
            self._clock.clear_alarm(self._wake)

    def _wake(self) -> None:
        if self._woken and not self._woken.done():
            self._woken.set_result(None)
