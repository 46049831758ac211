"""Any bytes from a bot, split anywhere, give a reply or a named fault, in bounded memory."""

import asyncio
import gzip
import random
import tracemalloc
import zlib
from itertools import pairwise

import pytest

from sdk.protocol.replies import MAX_REPLY_BYTES
from sdk.protocol.wire import Fault
from sdk.transports.http.client import MAX_GZIP_MEMBERS, HttpClient
from sdk.transports.http.connection import MAX_HEADERS, MAX_WIRE_BYTES, HttpConnection
from tests.bad_bots import CHUNKED, GZIPPED, chunk, response

STOP = b'{"action": "stop"}'
OK = b"HTTP/1.1 200 OK\r\n"
DEFLATED = b"Content-Encoding: deflate\r\n"


def zipped(*members):
    return b"".join(gzip.compress(member, mtime=0) for member in members)


VALID = {
    "plain": response(STOP, headers=b"Set-Cookie: a=b\r\nConnection: keep-alive\r\n"),
    "chunks": CHUNKED + chunk(STOP[:4]) + chunk(STOP[4:]) + b"0\r\nTrailer: 1\r\n\r\n",
    "until the close": b"HTTP/1.0 200 OK\n\n" + STOP,
    "gzip": response(zipped(STOP), headers=GZIPPED),
    "gzip members": response(zipped(STOP[:5], b"", STOP[5:]), headers=GZIPPED),
    "gzip with padding": response(zipped(STOP) + b"\0\0", headers=GZIPPED),
    "zlib": response(zlib.compress(STOP), headers=DEFLATED),
    "raw deflate": response(zlib.compress(STOP, wbits=-15), headers=DEFLATED),
    "after 100": b"HTTP/1.1 100 Continue\r\n\r\n" + response(STOP),
    "after hints": b"HTTP/1.1 103 Hints\r\nContent-Length: 0\r\n" + GZIPPED + b"\r\n" + OK + b"\r\n" + STOP,
}
SEEDS = [
    *VALID.values(),
    response(b"oops", 500),
    CHUNKED.replace(b"200", b"500") + chunk(b"oops") + chunk(b""),
]
INSERTS = [
    *(b"", b"\r\n", b"\n", b"\r", b" ", b":", b";", b"\0", b"\xff", b"-", b"0", b"1", b"9" * 30, b"f" * 16),
    *(b"000", b"101", b"204", b"304", b"408", OK, GZIPPED, b"Transfer-Encoding: chunked\r\n"),
    *(b"Content-Length: 3\r\n", b"Connection: upgrade\r\nUpgrade: h2c\r\n", b"Connection: close\r\n"),
]


class Wire:
    """A transport that answers a request with these pieces, exactly so split, and then closes."""

    def __init__(self, pieces):
        self.pieces, self.closed = pieces, False
        self.connection = HttpConnection()
        self.connection.connection_made(self)

    def write(self, _):
        asyncio.get_running_loop().call_soon(self.reply)

    def reply(self):
        for piece in self.pieces:
            if not self.closed:
                self.connection.data_received(piece)
        self.closed = True
        self.connection.connection_lost(None)

    def abort(self):
        self.closed = True

    def is_closing(self):
        return self.closed


def answers_to(replies):
    """The `(fault, body)` of a call for each reply, which is given as its pieces."""

    async def main():
        async with HttpClient() as client:
            player, results = client.player("http://bot.test"), []
            for pieces in replies:
                client._take_idle = lambda _, pieces=pieces: Wire(pieces).connection
                answer = await player.call(b"{}", 20_000)
                assert answer.fault is not Fault.TIMEOUT and bool(answer.fault) == bool(answer.detail)
                results.append((answer.fault, answer.body))
                await asyncio.sleep(0)
            return results

    return asyncio.run(main())


def mutated(rng):
    if rng.random() < 0.1:
        return rng.choice([b"", OK, CHUNKED]) + rng.randbytes(rng.randrange(1, 200))
    data = bytearray(rng.choice(SEEDS))
    for _ in range(rng.randrange(1, 4)):
        at = rng.randrange(len(data) + 1)
        new = rng.choice([rng.choice(INSERTS), rng.randbytes(1), rng.choice(SEEDS)[rng.randrange(40) :]])
        data[at : at + rng.choice([0, 1, 3, 20])] = new
    return bytes(data)


def split(data, rng):
    cuts = sorted({0, len(data), *(rng.randrange(len(data) + 1) for _ in range(rng.choice([1, 3, 100])))})
    return [data[start:end] for start, end in pairwise(cuts)]


@pytest.mark.parametrize("name", VALID)
def test_a_valid_reply_is_read_wherever_it_is_split(name):
    data = VALID[name]
    splits = [[data[:at], data[at:]] for at in range(1, len(data))] + [[bytes([byte]) for byte in data]]
    assert set(answers_to(splits)) == {(None, STOP)}


def test_any_bytes_give_a_reply_or_a_named_fault_wherever_they_are_split(seed=1, count=4000):
    rng = random.Random(seed)
    replies = [mutated(rng) for _ in range(count)]
    whole, in_pieces = (
        answers_to([data] for data in replies),
        answers_to(split(data, rng) for data in replies),
    )
    for data, one, other in zip(replies, whole, in_pieces, strict=True):
        assert one == other, data
    assert {fault for fault, _ in whole} == {None, "bad_reply", "bad_status", "unreachable"}


@pytest.mark.parametrize(
    "data",
    [
        OK + GZIPPED * (MAX_HEADERS + 1) + b"\r\n" + zipped(STOP),
        b"HTTP/1.1 000 None\r\nContent-Length: 0\r\n\r\n",
        response(zipped(STOP, STOP)[:-3], headers=GZIPPED),
        response(zlib.compress(STOP, wbits=-15)[:-3], headers=DEFLATED),
        response(zipped(STOP, *[b""] * MAX_GZIP_MEMBERS), headers=GZIPPED),
    ],
    ids=["one header repeated", "status 0", "a member cut short", "deflate cut short", "too many members"],
)
def test_a_broken_reply_is_a_bad_reply(data):
    assert answers_to([[data]]) == [("bad_reply", b"")]


ENDLESS = {
    "status line": (b"HTTP/1.1 200 ", b"a"),
    "header name": (OK, b"a"),
    "header value": (OK + b"a: ", b"a"),
    "blank lines": (b"", b"\r\n"),
    "continues": (b"", b"HTTP/1.1 100 Continue\r\n\r\n"),
    "body": (OK + b"\r\n", b"a"),
    "tiny chunks": (CHUNKED, chunk(b"a")),
    "chunk extension": (CHUNKED + b"1;", b"a"),
    "trailers": (CHUNKED + b"0\r\n", b"a: b\r\n"),
    "gzip bombs": (OK + GZIPPED + b"\r\n", zipped(b" " * 1_000_000)),
}


@pytest.mark.parametrize("name", ENDLESS)
def test_an_endless_reply_is_cut_off_in_bounded_memory(name):
    start, unit = ENDLESS[name]
    pieces = [start, *[unit * (16_384 // len(unit))] * 1000]
    tracemalloc.start()
    try:
        [(fault, body)] = answers_to([pieces])
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert fault == "bad_reply" or len(body) > MAX_REPLY_BYTES  # The referee refuses such a body.
    assert peak < 4 * MAX_WIRE_BYTES


def test_gzip_members_share_one_limit():
    [(_, body)] = answers_to([[response(zipped(*[b" " * 60_000] * 100), headers=GZIPPED)]])
    assert len(body) == MAX_REPLY_BYTES + 1
