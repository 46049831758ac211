"""Looking up bots' host names."""

import asyncio
import socket
import threading
from concurrent.futures import Future

from aiohttp.abc import AbstractResolver, ResolveResult

from sdk.play.player import OwnTrouble

MAX_ADDRESSES = 4
"""For each family. Every address that doesn't answer holds a socket until the call ends."""


class ThreadPerLookup(AbstractResolver):
    """A shared pool has few threads, so a few names that hang would make every other bot late.

    The connector runs one lookup at a time for each host, which bounds the threads.
    """

    async def resolve(
        self, host: str, port: int = 0, family: socket.AddressFamily = socket.AF_UNSPEC
    ) -> list[ResolveResult]:
        found: Future[list[ResolveResult]] = Future()
        found.set_running_or_notify_cancel()

        def look_up() -> None:
            try:
                found.set_result(_addresses(host, port, family))
            except (OSError, UnicodeError) as error:
                found.set_exception(error)

        try:
            threading.Thread(target=look_up, name="lookup", daemon=True).start()
        except RuntimeError:
            raise OwnTrouble("This process can start no more threads; raise its limit (ulimit -u).") from None
        return await asyncio.wrap_future(found)

    async def close(self) -> None:
        """The threads are daemons, and end by themselves."""


def _addresses(host: str, port: int, wanted: socket.AddressFamily) -> list[ResolveResult]:
    numeric = socket.AI_NUMERICHOST | socket.AI_NUMERICSERV
    found = socket.getaddrinfo(host, port, wanted, socket.SOCK_STREAM)
    families = [family for family, *_ in found]
    return [
        ResolveResult(
            hostname=host, host=str(address[0]), port=port, family=family, proto=proto, flags=numeric
        )
        for at, (family, _, proto, _, address) in enumerate(found)
        if families[:at].count(family) < MAX_ADDRESSES
    ]
