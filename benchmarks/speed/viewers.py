"""Simulated browsers on a live page, all in one process that costs as little as it can.

Each does as live.js does. It keeps one connection, sends the ETag of its copy, takes gzip, gives up after
20 s, and asks again some seconds after each reply.
"""

import asyncio
import math
import random
import re
import time
from collections.abc import AsyncIterator
from multiprocessing.connection import Connection
from typing import NamedTuple
from urllib.parse import urlsplit

import uvloop

from arena.cli.startup import prepare_process

_TIMEOUT_S, _RETRY_S = 20, 3
_LENGTH = re.compile(rb"(?i)\r\ncontent-length: (\d+)")
_ETAG = re.compile(rb"(?i)\r\netag: ([^\r]+)")


class Visit(NamedTuple):
    seconds: float
    is_ok: bool


def watch(url: str, viewers: int, every_s: float, seconds: float, results: Connection) -> None:
    """Send back the viewers' first visits once all have arrived, and so many seconds later the rest."""
    prepare_process("viewers")

    async def run() -> list[Visit]:
        visits: list[Visit] = []
        firsts, until = [], math.inf

        async def follow(viewer: AsyncIterator[Visit]) -> None:
            nonlocal until
            firsts.append(await anext(viewer))
            if len(firsts) == viewers:
                results.send(firsts)
                visits.clear()
                until = time.monotonic() + seconds
            while time.monotonic() + every_s < until:
                visits.append(await anext(viewer))

        await asyncio.gather(*(follow(_visits(url, every_s)) for _ in range(viewers)))
        return visits

    results.send(uvloop.run(run()))


async def _visits(url: str, every_s: float) -> AsyncIterator[Visit]:
    parts, etag, connection = urlsplit(url), b"", None
    head = f"GET {parts.path} HTTP/1.1\r\nHost: {parts.netloc}\r\nAccept-Encoding: gzip\r\n".encode()
    wait_s = random.uniform(0, every_s)
    while True:
        await asyncio.sleep(wait_s)
        started = time.monotonic()
        try:
            async with asyncio.timeout(_TIMEOUT_S):
                reader, writer = connection = connection or await asyncio.open_connection(
                    parts.hostname, parts.port
                )
                writer.write(b"%b%b\r\n" % (head, etag and b"If-None-Match: %b\r\n" % etag))
                reply = await reader.readuntil(b"\r\n\r\n")
                if reply[9:12] != b"304" and (length := _LENGTH.search(reply)):
                    await reader.readexactly(int(length[1]))
            is_ok, etag = reply[9:12] in (b"200", b"304"), tag[1] if (tag := _ETAG.search(reply)) else b""
        except (OSError, EOFError):
            if connection:
                connection[1].close()
            is_ok, connection = False, None
        yield Visit(time.monotonic() - started, is_ok)
        wait_s = every_s if is_ok else _RETRY_S
