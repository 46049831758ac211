"""Looking up bots' host names."""

import asyncio
import socket
import threading
from concurrent.futures import Future
from ipaddress import ip_address

from aiohappyeyeballs import AddrInfoType

from sdk.play.player import OwnTrouble

MAX_ADDRESSES = 4
"""For each family. Every address that doesn't answer holds a socket until the call ends."""

_REMEMBER_S = 10


class Resolver:
    """Each host's lookup has a thread: in a shared pool, a few names that hang would make every bot late."""

    def __init__(self) -> None:
        self._lookups: dict[tuple[str, int], asyncio.Future[list[AddrInfoType]]] = {}

    async def resolve(self, host: str, port: int) -> list[AddrInfoType]:
        """Raises OSError if the name has no address."""
        try:
            family = socket.AF_INET if ip_address(host).version == 4 else socket.AF_INET6
        except ValueError:
            return await asyncio.shield(self._lookups.get((host, port)) or self._look_up(host, port))
        return [(family, socket.SOCK_STREAM, 0, "", (host, port))]

    def close(self) -> None:
        """The threads are daemons, and end by themselves."""
        for lookup in self._lookups.values():
            lookup.cancel()

    def _look_up(self, host: str, port: int) -> asyncio.Future[list[AddrInfoType]]:
        found: Future[list[AddrInfoType]] = Future()
        found.set_running_or_notify_cancel()

        def look_up() -> None:
            try:
                found.set_result(_addresses(host, port))
            except (OSError, UnicodeError):
                found.set_exception(socket.gaierror())

        def forget_later(lookup: asyncio.Future[list[AddrInfoType]]) -> None:
            has_failed = lookup.cancelled() or lookup.exception()
            lookup.get_loop().call_later(0 if has_failed else _REMEMBER_S, self._lookups.pop, (host, port))

        try:
            threading.Thread(target=look_up, name="lookup", daemon=True).start()
        except RuntimeError:
            raise OwnTrouble("This process can start no more threads; raise its limit (ulimit -u).") from None
        lookup = self._lookups[host, port] = asyncio.wrap_future(found)
        lookup.add_done_callback(forget_later)
        return lookup


def _addresses(host: str, port: int) -> list[AddrInfoType]:
    found = socket.getaddrinfo(host, port, socket.AF_UNSPEC, socket.SOCK_STREAM)
    families = [family for family, *_ in found]
    return [info for at, info in enumerate(found) if families[:at].count(info[0]) < MAX_ADDRESSES]
