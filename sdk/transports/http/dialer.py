"""Opens connections to bots: looks up the host, and dials only the addresses that the guard allows."""

import asyncio
import errno
import socket
import ssl
import threading
from collections.abc import Callable
from concurrent.futures import Future
from ipaddress import ip_address
from typing import NamedTuple

from aiohappyeyeballs import AddrInfoType, start_connection

from sdk.protocol.wire import Fault
from sdk.referee.player import BotFault, RefereeError
from sdk.transports.http.connection import HttpConnection

Guard = Callable[[str], str | None]
"""Given an IP address, says why it may not be called, or None if it may."""

_OUT_OF_RESOURCES = {errno.EMFILE, errno.ENFILE, errno.ENOBUFS, errno.ENOMEM}
_NEXT_ADDRESS_AFTER_S = 0.25
# Made now, since later there may be no file descriptor to read its roots with.
_TLS = ssl.create_default_context()


class Origin(NamedTuple):
    host: str
    port: int
    is_tls: bool


class Dialer:
    def __init__(self, guard: Guard | None) -> None:
        self._guard = guard
        self._resolver = HostResolver()
        self._shortages = 0

    async def dial(self, origin: Origin) -> HttpConnection:
        """Raises BotFault or RefereeError."""
        shortages = self._shortages
        try:
            return await self._connect(origin, self._allowed(await self._resolver.resolve(*origin[:2])))
        except OSError as error:
            # Without a file descriptor, a lookup fails just as it does for a name that doesn't exist.
            if self._shortages > shortages or self._is_short_of_sockets():
                raise RefereeError(
                    "This process has no file descriptors left; raise its limit (ulimit -n)."
                ) from None
            raise BotFault(Fault.UNREACHABLE, _describe(error)) from None

    def close(self) -> None:
        self._resolver.close()

    def _allowed(self, addresses: list[AddrInfoType]) -> list[AddrInfoType]:
        """These very addresses are then dialled, so no name can be re-pointed after the check."""
        refusals = [self._guard(str(address[0])) if self._guard else None for *_, address in addresses]
        if all(refusals):
            raise BotFault(Fault.UNREACHABLE, str(refusals[0]))
        return [address for address, refusal in zip(addresses, refusals, strict=True) if not refusal]

    async def _connect(self, origin: Origin, addresses: list[AddrInfoType]) -> HttpConnection:
        sock = await start_connection(
            addresses,
            happy_eyeballs_delay=_NEXT_ADDRESS_AFTER_S,
            socket_factory=lambda address: self._new_socket(address[0]),
        )
        tls, name = (_TLS, origin.host.rstrip(".")) if origin.is_tls else (None, None)
        try:
            sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            loop = asyncio.get_running_loop()
            _, opened = await loop.create_connection(HttpConnection, sock=sock, ssl=tls, server_hostname=name)
        except BaseException:
            sock.close()
            raise
        return opened

    def _new_socket(self, family: int) -> socket.socket:
        try:
            return socket.socket(family, socket.SOCK_STREAM)
        except OSError as error:
            self._shortages += error.errno in _OUT_OF_RESOURCES
            raise

    def _is_short_of_sockets(self) -> bool:
        try:
            self._new_socket(socket.AF_INET).close()
        except OSError as error:
            return error.errno in _OUT_OF_RESOURCES
        return False


def _describe(error: OSError) -> str:
    """In words of our own, since the system's may hold the address."""
    if isinstance(error, ssl.SSLCertVerificationError):
        return f"The TLS certificate was refused: {error.verify_message}."
    if isinstance(error, ssl.SSLError):
        return "The TLS handshake failed. Does the bot speak plain http?"
    if isinstance(error, socket.gaierror):
        return "The host's name could not be resolved."
    return "No connection could be made. Is the bot running, and at that host and port?"


MAX_ADDRESSES = 4
"""For each family. Every address that doesn't answer holds a socket until the call ends."""

_REMEMBER_S = 10


class HostResolver:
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
            raise RefereeError(
                "This process can start no more threads; raise its limit (ulimit -u)."
            ) from None
        lookup = self._lookups[host, port] = asyncio.wrap_future(found)
        lookup.add_done_callback(forget_later)
        return lookup


def _addresses(host: str, port: int) -> list[AddrInfoType]:
    found = socket.getaddrinfo(host, port, socket.AF_UNSPEC, socket.SOCK_STREAM)
    families = [family for family, *_ in found]
    return [info for at, info in enumerate(found) if families[:at].count(info[0]) < MAX_ADDRESSES]
