"""Redis pub/sub for an event loop: two connections, pipelined, and made again whenever they break."""

import asyncio
import logging
import math
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from typing import Any, Self

import redis.asyncio
from redis.asyncio.retry import Retry
from redis.backoff import NoBackoff
from redis.exceptions import NoPermissionError

from arena.core.errors import CannotStart
from arena.store import keys
from arena.store.database import Database, RedisClient
from arena.store.redis_errors import NO_CHANNELS_MESSAGE

_CONNECT_TIMEOUT_S = 2
_RECONNECT_S = 0.1
_PING_EVERY_S = 3
_SILENT_PINGS = 3
_REPEAT_LOG_AFTER_S = 60

Command = tuple[str | bytes | int, ...]
OnReply = Callable[[Any], None]

log = logging.getLogger(__name__)


def require_channels(database: Database) -> None:
    """Raise CannotStart unless our Redis user may use the arena's channels. By default it has none."""
    channel = keys.channel(database.number, "trial")
    try:
        database.redis.publish(channel, b"")
        with database.redis.pubsub() as subscriber:
            subscriber.subscribe(channel)
            subscriber.get_message(timeout=_CONNECT_TIMEOUT_S)
    except NoPermissionError:
        raise CannotStart(NO_CHANNELS_MESSAGE) from None


class PubSubLink:
    """Subscribes and publishes. Make it inside a running loop, in `async with`.

    Whatever is sent while the link is down, or as it breaks, is lost. `up_since` shows when that may be so.
    """

    def __init__(self, url: str, on_message: Callable[[bytes], None]) -> None:
        self.up_since = math.inf
        """The `time.monotonic()` since which the link has been unbroken, or infinity while it is down."""
        self._pool = redis.asyncio.ConnectionPool.from_url(
            url, protocol=2, socket_timeout=None, retry=Retry(NoBackoff(), 0)
        )
        self._on_message = on_message
        self._channels: dict[str, asyncio.Event] = {}
        """Each channel, with whether Redis has confirmed the subscription."""
        self._unconfirmed: deque[asyncio.Event] = deque()
        self._on_replies: deque[OnReply | None] = deque()
        self._subscriber, self._publisher = _Pipeline(), _Pipeline()
        self._task = asyncio.create_task(self._stay_connected())

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await asyncio.sleep(0)  # What has just been published goes out on the loop's next turn.
        self._task.cancel()
        await asyncio.wait([self._task])

    @property
    def is_up(self) -> bool:
        return self.up_since < math.inf

    def subscribe(self, channel: str) -> asyncio.Event:
        """Subscribe, now and after every break. The event is set while the subscription stands."""
        if channel not in self._channels:
            self._channels[channel] = asyncio.Event()
            if self.is_up:
                self._send_subscribe(channel)
        return self._channels[channel]

    def unsubscribe(self, channel: str) -> None:
        del self._channels[channel]
        if self.is_up:
            self._subscriber.add(("UNSUBSCRIBE", channel))

    def publish(self, channel: str, message: bytes) -> None:
        self.send(("PUBLISH", channel, message))

    def send(self, command: Command, on_reply: OnReply | None = None) -> None:
        if self.is_up:
            self._publisher.add(command)
            self._on_replies.append(on_reply)

    def _send_subscribe(self, channel: str) -> None:
        self._subscriber.add(("SUBSCRIBE", channel))
        self._unconfirmed.append(self._channels[channel])

    async def _stay_connected(self) -> None:
        logged_at = -math.inf
        while True:
            try:
                await self._run_until_broken()
            except* NoPermissionError:
                if time.monotonic() > logged_at + _REPEAT_LOG_AFTER_S:
                    logged_at = time.monotonic()
                    log.error(NO_CHANNELS_MESSAGE)
            except* (redis.RedisError, OSError):
                pass  # The process's other users of Redis report that it is away.
            except* Exception:
                log.exception("Our own code failed in relaying a connected bot's message.")
            await asyncio.sleep(_RECONNECT_S)

    async def _run_until_broken(self) -> None:
        pool: RedisClient = self._pool
        subscriber, publisher = pool.make_connection(), pool.make_connection()
        try:
            async with asyncio.timeout(_CONNECT_TIMEOUT_S):
                await subscriber.connect()
                await publisher.connect()
            self._subscriber, self._publisher = _Pipeline(), _Pipeline()
            self._unconfirmed, self._on_replies = deque(), deque()
            self.up_since = time.monotonic()
            for channel in self._channels:
                self._send_subscribe(channel)
            async with asyncio.TaskGroup() as tasks:
                tasks.create_task(self._subscriber.write_to(subscriber))
                tasks.create_task(self._publisher.write_to(publisher))
                tasks.create_task(self._read_messages(subscriber))
                tasks.create_task(self._read_replies(publisher))
                tasks.create_task(self._ping())
        finally:
            self.up_since = math.inf
            for is_subscribed in self._channels.values():
                is_subscribed.clear()
            for connection in (subscriber, publisher):
                with suppress(redis.RedisError, OSError):
                    await connection.disconnect(nowait=True)

    async def _read_messages(self, connection: RedisClient) -> None:
        while True:
            message = await connection.read_response()
            self._subscriber.silent_pings = 0
            if message[0] == b"message":
                self._on_message(message[2])
            elif message[0] == b"subscribe":
                self._unconfirmed.popleft().set()

    async def _read_replies(self, connection: RedisClient) -> None:
        while True:
            reply = await connection.read_response()
            self._publisher.silent_pings = 0
            if on_reply := self._on_replies.popleft():
                on_reply(reply)

    async def _ping(self) -> None:
        """Raise once Redis has gone silent, since a connection that is cut off may never say so."""
        while max(self._subscriber.silent_pings, self._publisher.silent_pings) < _SILENT_PINGS:
            self._subscriber.silent_pings += 1
            self._publisher.silent_pings += 1
            self._subscriber.add(("PING",))
            self.send(("PING",))
            await asyncio.sleep(_PING_EVERY_S)
        raise redis.TimeoutError


class _Pipeline:
    """The commands that wait to go out on one connection. All from one turn of the loop share one write."""

    def __init__(self) -> None:
        self.silent_pings = 0
        self._commands: list[Command] = []
        self._has_commands = asyncio.Event()

    def add(self, command: Command) -> None:
        self._commands.append(command)
        self._has_commands.set()

    async def write_to(self, connection: RedisClient) -> None:
        while await self._has_commands.wait():
            if not connection.is_connected:  # Sending would connect again, with no subscription.
                raise redis.ConnectionError
            commands, self._commands = self._commands, []
            self._has_commands.clear()
            await connection.send_packed_command(connection.pack_commands(commands), check_health=False)
