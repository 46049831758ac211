"""Opens connections to bots: looks up the host, and dials only the addresses that the guard allows."""

import asyncio
import errno
import socket
import ssl
import threading
from collections.abc import Callable
from concurrent.futures import Future
from ipaddress import ip_address
from pathlib import Path
from typing import NamedTuple

from aiohappyeyeballs import AddrInfoType, start_connection

from sdk.protocol.wire import Fault
from sdk.referee.player import BotFault, RefereeError
from sdk.transports.http.connection import HttpConnection

Guard = Callable[[str], str | None]
"""Given an IP address, says why it may not be called, or None if it may."""

_OUT_OF_RESOURCES = {errno.EMFILE, errno.ENFILE, errno.ENOBUFS, errno.ENOMEM}
_NEXT_ADDRESS_AFTER_S = 0.25


def tls_context() -> ssl.SSLContext:
    """Trust the system's certificate authorities, or certifi's where Python has none, as on macOS."""
    context = ssl.create_default_context()
    folder = ssl.get_default_verify_paths().capath  # Its certificates are read only when they are needed.
    if not context.cert_store_stats()["x509"] and not (folder and any(Path(folder).glob("*"))):
        import certifi

        context.load_verify_locations(certifi.where())
    return context


_TLS = tls_context()  # Made now, since later there may be no file descriptor to read its roots with.


class Origin(NamedTuple):
    host: str
    port: int
    is_tls: bool


class Dialer:
    """Opens connections, and says of each failure whether it is worth trying again.

    Only an arena has a guard, and its bots all answered when they were registered, so they may come back.
    With no guard the URL was just typed: if it has never been reached, its author should hear so at once.
    """

    def __init__(self, guard: Guard | None) -> None:
        self._guard = guard
        self._resolver = HostResolver()
        self._shortages = 0
        self._reached: set[Origin] = set()

    async def dial(self, origin: Origin) -> HttpConnection:
        """Open a connection. Raises BotFault, or RefereeError if this process is short of resources."""
        shortages = self._shortages
        try:
            opened = await self._connect(origin, self._allowed(await self._resolver.resolve(*origin[:2])))
        except OSError as error:
            # Without a file descriptor, a lookup fails just as it does for a name that doesn't exist.
            if self._shortages > shortages or self._is_short_of_sockets():
                raise RefereeError(
                    "This process has no file descriptors left; raise its limit (ulimit -n)."
                ) from None
            may_come_back = self._guard is not None or origin in self._reached
            raise BotFault(Fault.UNREACHABLE, _describe(error), is_final=not may_come_back) from None
        if self._guard is None:
            self._reached.add(origin)
        return opened

    def close(self) -> None:
        self._resolver.close()

    def _allowed(self, addresses: list[AddrInfoType]) -> list[AddrInfoType]:
        """Return the addresses that the guard allows. Only these are dialled, with no second lookup."""
        refusals = [self._guard(str(address[0])) if self._guard else None for *_, address in addresses]
        if all(refusals):
            raise BotFault(Fault.UNREACHABLE, str(refusals[0]), is_final=True)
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
    """Explain a failure to connect. The system's own message is not used, since it may hold the address."""
    if isinstance(error, ssl.SSLCertVerificationError):
        return f"The TLS certificate was refused: {error.verify_message}."
    if isinstance(error, ssl.SSLError):
        return "The TLS handshake failed. Does the bot speak plain http?"
    if isinstance(error, socket.gaierror):
        return "The host's name could not be resolved."
    return "No connection could be made. Is the bot running, and at that host and port?"


MAX_ADDRESSES = 4
"""How many addresses of each family are tried. One that doesn't answer holds a socket until the call ends."""

_REMEMBER_S = 10


class HostResolver:
    """Looks up hosts, each in its own thread: in a shared pool, names that hang would make every bot late."""

    def __init__(self) -> None:
        self._lookups: dict[tuple[str, int], asyncio.Future[list[AddrInfoType]]] = {}

    async def resolve(self, host: str, port: int) -> list[AddrInfoType]:
        """Return the host's addresses. Raises OSError if it has none."""
        try:
            family = socket.AF_INET if ip_address(host).version == 4 else socket.AF_INET6
        except ValueError:
            return await asyncio.shield(self._lookups.get((host, port)) or self._look_up(host, port))
        return [(family, socket.SOCK_STREAM, 0, "", (host, port))]

    def close(self) -> None:
        """Stop waiting for lookups. Their threads are daemons, and end by themselves."""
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
