"""All the bots' WebSockets in one API process: relays requests to them, and keeps the store up to date.

A bot's channel is subscribed to before its connection is stored, and until that has been removed. So workers
find a stored connection that no one answers for only when the arena itself is out.
"""

import asyncio
import logging
import math
import secrets
import time
from collections import Counter
from collections.abc import AsyncIterator, Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any, TypeVar
from wsgiref.types import WSGIEnvironment

from aiohttp import WSCloseCode, web
from msgspec import json

from arena.api.connections import ADMISSION
from arena.core.model import Connected, StoredBot
from arena.server.bot_socket import BotSocket, new_websocket
from arena.service.connections import Admission, change_since, revocation
from arena.service.context import Arena
from arena.store.connections import ConnectionStore, Opening, StoredConnection
from arena.store.pubsub import PubSubLink
from arena.store.redis_errors import REDIS_ERRORS
from arena.transports.relay_messages import (
    Arrival,
    RelayedFrame,
    RelayedRequest,
    RequestStatus,
    Takeover,
    decode_for_server,
    encode_message,
)
from sdk.protocol.socket_frames import ByeFrame, ByeReason, HelloFrame

REVIEW_EVERY_S = 1.0

_REVIEW_DRAINING_S = 0.2
_REST_S = 0.05
_SUBSCRIBE_WITHIN_S = 3
_MOVED_QUIET_S = 10
_REPLACED = ByeFrame(ByeReason.REPLACED, "Another connection for this bot has replaced this one.")
_DRAINED = ByeFrame(ByeReason.DRAINED, "Its games have ended.")

_T = TypeVar("_T")

log = logging.getLogger(__name__)


def relay_bot_sockets(app: web.Application, arena: Arena) -> None:
    """Give the app a hub for as long as it serves, which `serve_bot_socket` needs."""

    async def lifetime(app: web.Application) -> AsyncIterator[None]:
        hub = app[_HUB] = SocketHub(arena)
        yield
        await hub.stop()

    app.cleanup_ctx.append(lifetime)
    app.on_shutdown.append(lambda app: app[_HUB].stop())


async def serve_bot_socket(request: web.Request, environ: WSGIEnvironment) -> web.StreamResponse:
    """Serve the WebSocket of a bot that the API has admitted, until it ends."""
    websocket = new_websocket()
    await websocket.prepare(request)
    transport = request.transport
    try:
        await request.app[_HUB].serve(websocket, environ[ADMISSION])
    finally:
        if transport and transport.get_write_buffer_size():
            transport.abort()  # It doesn't read, and would keep its buffer for minutes.
    return websocket


class SocketHub:
    def __init__(self, arena: Arena) -> None:
        self._arena = arena
        self._store = ConnectionStore(arena.store.database)
        self._name = self._store.channel(f"server:{secrets.token_hex(6)}")
        assert arena.settings.redis_url
        self._link = PubSubLink(arena.settings.redis_url, self._receive)
        self._link.subscribe(self._name)  # Nothing is published here: it shows that we are listening.
        self._thread = ThreadPoolExecutor(1, "connections")  # There is one, so our writes keep their order.
        self._sockets: dict[int, BotSocket] = {}
        self._subscriptions: Counter[int] = Counter()
        self._closed: list[StoredConnection] = []
        """The connections that have yet to be removed from the store."""
        self._needs_review = asyncio.Event()
        self._beat_at = 0.0
        self._is_stopping = False
        self._reviews = asyncio.create_task(self._review_regularly())

    async def stop(self) -> None:
        """Drop every socket, but leave its connection stored, so that the bots' clocks stop."""
        self._is_stopping = True
        self._reviews.cancel()
        await self._link.__aexit__()
        for socket in self._sockets.values():
            socket.end(code=WSCloseCode.SERVICE_RESTART)
        self._thread.shutdown(wait=False, cancel_futures=True)

    async def serve(self, websocket: web.WebSocketResponse, admission: Admission) -> None:
        bot = admission.bot.id
        connection = StoredConnection(
            bot=bot,
            id=secrets.token_hex(8),
            session=admission.resume or secrets.token_hex(8),
            server=self._name,
            code_digest=admission.code_digest,
            draining=admission.draining,
        )
        socket = BotSocket(websocket, admission, connection, self._report, self._needs_review.set)
        self._subscriptions[bot] += 1
        try:
            await self._open(socket)
            await socket.run()
        finally:
            if self._sockets.get(bot) is socket:
                del self._sockets[bot]
            self._closed.append(connection)
            self._needs_review.set()
        await socket.close()

    async def _open(self, socket: BotSocket) -> None:
        """Make this the bot's socket, or else end it."""
        connection, bot = socket.connection, socket.admission.bot
        channel, opening = self._store.bot_channel(bot.id), None
        with suppress(TimeoutError, *REDIS_ERRORS):
            await asyncio.wait_for(self._link.subscribe(channel).wait(), _SUBSCRIBE_WITHIN_S)
            if not self._is_stopping:
                opening = await self._in_thread(
                    self._store_opening, connection, bool(socket.admission.resume)
                )
        if opening is None or self._is_stopping:
            socket.end(code=WSCloseCode.TRY_AGAIN_LATER)
            return
        if opening is Opening.REFUSED:
            socket.end(_REPLACED)
            return
        if opening is Opening.AFTER_OUTAGE:
            socket.outage_ended_at = time.monotonic()
        if older := self._sockets.get(bot.id):
            older.end(_REPLACED)
        elif opening is Opening.REPLACED_ANOTHER:
            self._link.publish(channel, encode_message(Takeover()))
        self._sockets[bot.id] = socket
        socket.send(json.encode(HelloFrame(bot.name, bot.version, bot.max_games, connection.session)))
        self._link.publish(self._store.arrivals_channel, encode_message(Arrival(bot.id)))

    def _receive(self, published: bytes) -> None:
        message: RelayedRequest | RelayedFrame | Takeover = decode_for_server(published)
        if isinstance(message, Takeover):
            self._needs_review.set()
            return
        socket = self._sockets.get(message.bot)
        if socket and socket.is_open and socket.connection.code_digest == message.code_digest:
            if isinstance(message, RelayedRequest):
                socket.ask(message)
            else:
                socket.send(message.frame)
        elif isinstance(message, RelayedRequest) and message.is_reminder:
            self._report(message.reply_to, RequestStatus(message.id, False, math.inf))

    def _report(self, channel: str, status: RequestStatus) -> None:
        status.steady_s = min(status.steady_s, time.monotonic() - self._link.up_since)
        self._link.publish(channel, encode_message(status))

    async def _review_regularly(self) -> None:
        while True:
            self._needs_review.clear()
            try:
                await self._review()
            except REDIS_ERRORS:
                pass  # The sockets stay open, and the next review tries again.
            except Exception:
                log.exception("Our own code failed in reviewing the connected bots.")
            await asyncio.sleep(_REST_S)
            is_draining = any(socket.connection.draining for socket in self._sockets.values())
            with suppress(TimeoutError):
                async with asyncio.timeout(_REVIEW_DRAINING_S if is_draining else REVIEW_EVERY_S):
                    await self._needs_review.wait()

    async def _review(self) -> None:
        """Store what has changed here, and end the connections that must end."""
        for socket in self._sockets.values():
            socket.tidy(self._link.up_since)
        if closed := self._closed[:]:
            await self._in_thread(self._store_closings, closed)
            del self._closed[: len(closed)]
            for bot in (connection.bot for connection in closed):
                self._subscriptions[bot] -= 1
                if not self._subscriptions[bot]:
                    del self._subscriptions[bot]
                    self._link.unsubscribe(self._store.bot_channel(bot))
        for socket, bye in await self._in_thread(self._byes, list(self._sockets.values())):
            socket.end(bye)

    def _in_thread(self, function: Callable[..., _T], *arguments: Any) -> asyncio.Future[_T]:
        return asyncio.get_running_loop().run_in_executor(self._thread, function, *arguments)

    # The methods below block on Redis, so they run in the thread.

    def _store_opening(self, connection: StoredConnection, only_resumes: bool) -> Opening:
        self._beat()
        opening = self._store.open(connection, only_resumes)
        if opening is not Opening.REFUSED:
            self._update_status(connection.bot)
        return opening

    def _store_closings(self, closed: Sequence[StoredConnection]) -> None:
        for connection in closed:
            self._store.remove(connection)
            self._update_status(connection.bot)

    def _update_status(self, bot: int) -> None:
        with suppress(*REDIS_ERRORS):  # As during a backup. The workers' BotMonitor then catches up.
            self._arena.store.health.follow_connection(bot)

    def _beat(self) -> None:
        if time.monotonic() > self._beat_at + REVIEW_EVERY_S / 2:
            self._store.beat(self._name)
            self._beat_at = time.monotonic()

    def _byes(self, sockets: Sequence[BotSocket]) -> list[tuple[BotSocket, ByeFrame]]:
        self._beat()
        if not sockets:
            return []
        stored = self._store.of([socket.connection.bot for socket in sockets])
        accounts = self._store.accounts({socket.admission.account.id for socket in sockets})
        members = self._store.members(
            {*filter(None, (socket.admission.account.member for socket in sockets))}
        )
        bots = self._arena.store.bots.directory().bots
        byes = []
        for socket in sockets:
            admission, id = socket.admission, socket.connection.bot
            account, member = accounts.get(admission.account.id), members.get(admission.account.member or 0)
            bye = revocation(admission, account, member, bots.get(id))
            if bye := bye or self._bye_for(socket, stored.get(id), bots[id]):
                byes.append((socket, bye))
        return byes

    def _bye_for(self, socket: BotSocket, stored: StoredConnection | None, bot: StoredBot) -> ByeFrame | None:
        """Store the socket's state if need be, and give its bye if it was replaced or has no more to play."""
        connection = socket.connection
        if stored and stored.id != connection.id:
            return _REPLACED
        if stored != connection:
            self._store.update(connection)
            self._update_status(bot.id)
        change = change_since(socket.admission, bot)
        if not (change or connection.draining):
            return None
        # Once the bot is reached in another way, its games in play are not only this socket's.
        has_moved = (
            not isinstance(bot.hosting, Connected) and time.monotonic() > socket.asked_at + _MOVED_QUIET_S
        )
        if self._store.games_in_play(bot.id) and not has_moved:
            return None
        return ByeFrame(ByeReason.CHANGED, change) if change and not connection.draining else _DRAINED


_HUB = web.AppKey("socket_hub", SocketHub)
