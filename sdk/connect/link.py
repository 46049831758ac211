"""The WebSocket to an arena, which is opened again whenever it drops."""

import asyncio
import os
import random
import ssl
import time
from contextlib import suppress
from typing import Protocol
from urllib.parse import quote

import aiohttp
import msgspec

from sdk.client import ArenaError
from sdk.client.address import API
from sdk.client.environment import proxy_for, trusted_authorities
from sdk.protocol import socket_frames as frames
from sdk.protocol.socket_frames import ByeFrame, DrainFrame, GameEndedFrame, HelloFrame, RequestFrame

_DIAL_WITHIN_S = 10
_FIRST_PAUSE_S = 0.05
_LONGEST_PAUSE_S = 1.0
_LONGEST_RETRY_AFTER_S = 60
_PING_AFTER_S, _PONG_WITHIN_S = 1, 2
_IDLE_PATIENCE = 6
"""With no game in play, a silent arena is given this many times as long."""

_decode = msgspec.json.Decoder(frames.ArenaFrame).decode


class LinkListener(Protocol):
    @property
    def is_playing(self) -> bool: ...

    def on_frame(self, frame: HelloFrame | RequestFrame | GameEndedFrame) -> None: ...

    def on_drop(self, why: str) -> None:
        """The connection has dropped or can't be made, and will be tried again."""


class ArenaLink:
    """One version's connection to an arena, through any number of drops."""

    def __init__(self, url: str, key: str, name: str, code_digest: str, listener: LinkListener) -> None:
        self._arena_url, self._listener = url, listener
        self._url = f"{url}{API}/bots/{quote(name, safe='')}/connect"
        self._headers = {"Authorization": f"Bearer {key}"}
        self._query = {"code_digest": code_digest}
        self._websocket: aiohttp.ClientWebSocketResponse | None = None
        self._heard_at = 0.0
        self._pause_s = _FIRST_PAUSE_S
        self._should_drain = asyncio.Event()

    async def run(self) -> ByeFrame | None:
        """Stay connected until the arena says bye, or there is nothing left to drain. Raises ArenaError."""
        connector = aiohttp.TCPConnector(ssl=_tls_context(), ttl_dns_cache=1)
        # The key is given with each request: aiohttp would send a session's headers to the proxy too.
        async with aiohttp.ClientSession(connector=connector) as http:
            while not self._should_drain.is_set() or self._listener.is_playing:
                try:
                    if bye := await self._talk(await self._dial(http)):
                        return bye
                    self._listener.on_drop("The connection to the arena has dropped.")
                except (aiohttp.ClientError, OSError) as error:
                    self._listener.on_drop(f"The arena can't be reached ({_cause_of(error)}).")
                await asyncio.sleep(self._pause_s * random.uniform(0.5, 1))
                self._pause_s = min(2 * self._pause_s, _LONGEST_PAUSE_S)
        return None

    @property
    def is_draining(self) -> bool:
        return self._should_drain.is_set()

    def drain(self) -> None:
        """Take no new games. `run` returns once those in play have ended."""
        self._query["draining"] = "true"
        self._should_drain.set()

    async def send(self, frame: bytes) -> None:
        """Send a frame if the link is up. If not, the arena will ask again."""
        if self._websocket:
            with suppress(aiohttp.ClientError, OSError):
                await self._websocket.send_frame(frame, aiohttp.WSMsgType.TEXT)

    async def _dial(self, http: aiohttp.ClientSession) -> aiohttp.ClientWebSocketResponse:
        proxy, timeout = proxy_for(self._arena_url), aiohttp.ClientWSTimeout(ws_close=0.25)
        headers, query = self._headers, self._query
        async with asyncio.timeout(_DIAL_WITHIN_S):
            try:
                return await http.ws_connect(
                    self._url, headers=headers, params=query, proxy=proxy, timeout=timeout, autoping=False
                )
            except aiohttp.WSServerHandshakeError as refusal:
                if refusal.status == 429 or refusal.status >= 500:
                    wait = refusal.headers.get("Retry-After", "") if refusal.headers else ""
                    if refusal.status == 429 and wait.isdecimal():
                        self._pause_s = min(int(wait), _LONGEST_RETRY_AFTER_S)
                    raise
                # aiohttp drops a refusal's body, but the arena says the same to a plain GET.
                async with http.get(self._url, headers=headers, params=query, proxy=proxy) as response:
                    if response.content_type == "application/problem+json" and response.status < 429:
                        raise ArenaError(str((await response.json())["detail"]), response.status) from None
                if "resume" in self._query:
                    raise  # It has worked before, so this may be a Wi-Fi's login page.
                detail = f"The WebSocket was refused with {refusal.status}, by something before the arena."
                raise ArenaError(detail, refusal.status) from None

    async def _talk(self, websocket: aiohttp.ClientWebSocketResponse) -> ByeFrame | None:
        self._websocket, self._heard_at = websocket, time.monotonic()
        chores = asyncio.create_task(self._keep_alive(websocket)), asyncio.create_task(self._send_drain())
        try:
            async for message in websocket:
                self._heard_at = time.monotonic()
                if message.type is aiohttp.WSMsgType.PING:
                    await websocket.pong(message.data)
                elif message.type is aiohttp.WSMsgType.TEXT and (bye := self._take(message.data)):
                    return bye
            return None
        finally:
            self._websocket = None
            for chore in chores:
                chore.cancel()
            await websocket.close()

    def _take(self, text: str) -> ByeFrame | None:
        try:
            frame = _decode(text)
        except msgspec.DecodeError:
            return None  # A newer arena may have more kinds of frame.
        if isinstance(frame, ByeFrame):
            return frame
        if isinstance(frame, HelloFrame):
            self._query["resume"], self._pause_s = frame.session, _FIRST_PAUSE_S
        self._listener.on_frame(frame)
        return None

    async def _send_drain(self) -> None:
        await self._should_drain.wait()
        await self.send(msgspec.json.encode(DrainFrame()))

    async def _keep_alive(self, websocket: aiohttp.ClientWebSocketResponse) -> None:
        """Close a connection that has gone silent, as when Wi-Fi changes, soon enough to save the games."""
        with suppress(aiohttp.ClientError, OSError):
            while True:
                await asyncio.sleep(_PING_AFTER_S / 2)
                patience = 1 if self._listener.is_playing else _IDLE_PATIENCE
                if time.monotonic() > self._heard_at + patience * _PING_AFTER_S:
                    pinged_at = time.monotonic()
                    await websocket.ping()
                    while self._heard_at < pinged_at:
                        if time.monotonic() > pinged_at + patience * _PONG_WITHIN_S:
                            await websocket.close()
                            return
                        await asyncio.sleep(_PING_AFTER_S / 4)


def _tls_context() -> ssl.SSLContext:
    """Trust the certificates that the client's other requests do."""
    trusted = trusted_authorities()
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    with suppress(OSError):  # Then nothing is trusted, which only an arena at https:// will notice.
        context.load_verify_locations(**{"capath" if os.path.isdir(trusted) else "cafile": trusted})  # noqa: PTH112
    return context


def _cause_of(error: Exception) -> str:
    """Describe an error without its URL, since a proxy's may hold a password."""
    if isinstance(error, aiohttp.ClientResponseError):
        who = "the proxy" if isinstance(error, aiohttp.ClientHttpProxyError) else "it"
        return f"{who} answered {error.status}"
    if isinstance(error, aiohttp.ClientSSLError):
        return "its certificate is not trusted"
    if isinstance(error, TimeoutError):
        return f"no answer in {_DIAL_WITHIN_S} s"
    if isinstance(error, aiohttp.ClientProxyConnectionError):
        return "no connection to the proxy"
    return "no connection"
