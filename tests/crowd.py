"""Any number of cheap, deterministic bots on one loopback socket, which keep count of their calls.

with Crowd() as crowd:
    register("rocky", crowd.url("rocky"))
    crowd["rocky"].delay_s = 0.05
"""

import asyncio
import socket
import threading
import time
from collections import defaultdict
from dataclasses import dataclass, field
from itertools import accumulate
from zlib import crc32

import msgspec
import uvloop
from msgspec import Struct

SHORT_GAMES = {
    "deck": {card: {"count": 2} for card in ("yum_yum", "feesh", "mmm_pie", "nanners", "blammo", "doggo")}
    | {"mmm_pie": {"count": 6}}
}
"""A deck of 19 cards, so that a game takes far fewer calls."""


@dataclass
class Member:
    delay_s: float = 0
    is_dead: bool = False
    """It hangs up on every call, checks too."""
    calls: int = 0
    checks: int = 0
    games: dict = field(default_factory=dict)
    """When each game first and last called, by its id."""
    signed_at: set = field(default_factory=set)
    """The times in the signatures of its calls."""
    held: list | None = None
    """While this is a list, replies wait in it."""

    def most_games_at_once(self):
        changes = [
            change for first, last in self.games.values() for change in ((first, 1), (last + 1e-9, -1))
        ]
        return max(accumulate(step for _, step in sorted(changes)), default=0)


class Crowd:
    def __init__(self, host="127.0.0.1"):
        self.members = defaultdict(Member)
        self._listener = socket.create_server((host, 0), backlog=4096)
        self._loop = uvloop.new_event_loop()
        self._connections = set()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        serving = self._loop.create_server(
            lambda: _Connection(self.members, self._connections), sock=self._listener, backlog=4096
        )
        self._server = asyncio.run_coroutine_threadsafe(serving, self._loop).result()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._loop.call_soon_threadsafe(self._close)
        self._thread.join()
        self._loop.close()

    def __getitem__(self, name):
        return self.members[name]

    @property
    def calls(self):
        return sum(member.calls for member in list(self.members.values()))

    @property
    def signed_at(self):
        return set().union(*(member.signed_at for member in list(self.members.values())))

    def url(self, name):
        return "http://{}:{}/{}".format(*self._listener.getsockname(), name)

    def hold(self, name):
        """It answers nothing but checks until it is let go."""
        self[name].held = []

    def let_go(self, name):
        def answer(member):
            held, member.held = member.held, None
            for send in held:
                send()

        self._loop.call_soon_threadsafe(answer, self[name])

    def _close(self):
        self._server.close()
        for transport in list(self._connections):
            transport.abort()
        self._loop.call_soon(self._loop.stop)


class _Named(Struct, frozen=True):
    id: str


class _State(Struct):
    turn: int = 0
    tokens: tuple[str, ...] = ()


class _Request(Struct):
    """The defaults are for the benchmarks' rival, which wraps a request in one of its own."""

    game: _Named = _Named("")
    state: _State = msgspec.field(default_factory=_State)
    legal_actions: tuple[_Named, ...] = (_Named("stop"),)


_decode = msgspec.json.Decoder(_Request).decode


def choice(name, request):
    """Each name has a nerve and habits of its own, so that bots differ in strength."""
    legal, state = request.legal_actions, request.state
    if legal[0].id == "stop":
        return "roll" if len(state.tokens) < 2 + crc32(name) % 3 else "stop"
    return legal[crc32(name, state.turn + len(state.tokens)) % len(legal)].id


class _Connection(asyncio.Protocol):
    def __init__(self, members, connections):
        self._members, self._connections = members, connections
        self._received = b""

    def connection_made(self, transport):
        self._transport = transport
        self._connections.add(transport)

    def connection_lost(self, _):
        self._connections.discard(self._transport)

    def data_received(self, data):
        self._received += data
        head, _, body = self._received.partition(b"\r\n\r\n")
        if body and len(body) == int(head.lower().partition(b"content-length:")[2].split(None, 1)[0]):
            self._received = b""
            name = head.split(b" ", 2)[1][1:]
            if signature := head.partition(b"webhook-timestamp:")[2]:
                self._members[name.decode()].signed_at.add(int(signature.split(None, 1)[0]))
            self._answer(name, _decode(body))

    def _answer(self, name, request):
        member = self._members[name.decode()]
        is_check = request.game.id == "check"
        if is_check:
            member.checks += 1
        else:
            member.calls += 1
            now = time.monotonic()
            member.games.setdefault(request.game.id, [now, now])[1] = now
        body = b'{"action":"%b"}' % choice(name, request).encode()
        reply = b"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n%b"
        reply %= (len(body), body)
        if member.is_dead:
            self._transport.abort()
        elif member.held is not None and not is_check:
            member.held.append(lambda: self._send(reply))
        elif member.delay_s and not is_check:
            asyncio.get_running_loop().call_later(member.delay_s, self._send, reply)
        else:
            self._send(reply)

    def _send(self, reply):
        if not self._transport.is_closing():
            self._transport.write(reply)
