"""Any number of cheap, deterministic connected bots in one thread. They play as those of tests/crowd.py do.

with ConnectedCrowd() as crowd:
    bot = crowd.connect(owner, "rocky")
    bot.delay_s = 0.05
"""

import asyncio
import threading
from contextlib import suppress

import aiohttp
import msgspec
import uvloop

from tests.crowd import _Request, choice
from tests.waiting import wait_until


class _Frame(msgspec.Struct):
    type: str
    id: str = ""
    request: _Request | None = None


_decode = msgspec.json.Decoder(_Frame).decode


class ConnectedMember:
    def __init__(self, crowd, owner, name, query):
        self.name, self.delay_s = name, 0
        self.url, self.query = f"{owner.url}/api/v1/bots/{name}/connect", query
        self.is_silent = False
        """It keeps its replies in `held`, except those to checks."""
        self.reconnects = True
        self.calls, self.asked, self.held, self.frames = 0, [], [], []
        """`asked` has the id of each game's requests, and `frames` each other frame."""
        self.websocket = None
        self._crowd, self._key = crowd, owner.key

    def said(self, kind):
        return [frame for frame in self.frames if frame["type"] == kind]

    def send(self, *frames):
        async def send():
            with suppress(ConnectionError):
                for frame in frames:
                    await self.websocket.send_str(frame)

        self._crowd.run(send())

    def let_go(self):
        self.is_silent = False
        self.send(*self.held)

    def drop(self, reconnects=False):
        """Hang up with no closing handshake, as a killed process does."""
        self.reconnects = reconnects
        self._crowd.loop.call_soon_threadsafe(lambda: self.websocket._writer.transport.abort())

    async def play(self, session):
        while True:
            with suppress(aiohttp.ClientError, ConnectionError):
                await self._play_until_dropped(session)
            self.websocket = None
            if self.said("bye"):
                return
            await asyncio.sleep(0.05)
            while not self.reconnects:
                await asyncio.sleep(0.02)

    async def _play_until_dropped(self, session):
        headers = {"Authorization": f"Bearer {self._key}"}
        # `panda connect` pings as often while it is idle.
        async with session.ws_connect(self.url, params=self.query, headers=headers, heartbeat=6) as websocket:
            self.websocket = websocket
            async for message in websocket:
                if message.type is not aiohttp.WSMsgType.TEXT:
                    return
                frame = _decode(message.data)
                if frame.type == "request":
                    self._answer(websocket, frame)
                    continue
                self.frames.append(msgspec.json.decode(message.data))
                if frame.type == "hello":
                    self.query = self.query | {"resume": self.frames[-1]["session"]}

    def _answer(self, websocket, frame):
        self.calls += 1
        is_check = frame.request.game.id.startswith("check")  # A worker may probe a bot just as it connects.
        self.asked += [] if is_check else [frame.id]
        action = choice(self.name.encode(), frame.request)
        reply = f'{{"type":"reply","id":"{frame.id}","reply":{{"action":"{action}"}}}}'
        if self.is_silent and not is_check:
            self.held.append(reply)
        else:
            self._crowd.loop.call_later(self.delay_s, _send_now, websocket, reply)


def _send_now(websocket, text):
    """Send without a task, which would cost more than all the rest. It never has to wait."""
    with suppress(StopIteration, ConnectionError):
        websocket.send_str(text).send(None)


class ConnectedCrowd:
    def __init__(self):
        self.members = []
        self.loop = uvloop.new_event_loop()
        self._thread = threading.Thread(target=self.loop.run_forever, daemon=True)
        self._thread.start()
        self._session, self._tasks = self.run(self._open()), []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.run(self._close())
        self.loop.call_soon_threadsafe(self.loop.stop)
        self._thread.join()
        self.loop.close()

    @property
    def calls(self):
        return sum(member.calls for member in self.members)

    def run(self, coroutine):
        return asyncio.run_coroutine_threadsafe(coroutine, self.loop).result(60)

    def register(self, owner, name, **fields):
        """Register a bot, and connect it."""
        owner.post("/bots", name=name, hosting="connected", **fields)
        return self.connect(owner, name, **{key: fields[key] for key in fields.keys() & {"code_digest"}})

    def connect(self, owner, name, **query):
        member = ConnectedMember(self, owner, name, query)
        self.members.append(member)
        self.loop.call_soon_threadsafe(
            lambda: self._tasks.append(asyncio.create_task(member.play(self._session)))
        )
        wait_until(lambda: member.frames, every=0.005)
        return member

    async def _open(self):
        return aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0))

    async def _close(self):
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        await self._session.close()
