"""Opening connections to bots, at the addresses that the guard allows."""

import asyncio
import errno
import socket
import ssl
from collections.abc import Callable
from typing import NamedTuple

from aiohappyeyeballs import AddrInfoType, start_connection

from sdk.play.connection import Connection
from sdk.play.player import BotTrouble, OwnTrouble
from sdk.play.resolver import Resolver
from sdk.protocol.wire import Fault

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
        self._resolver = Resolver()
        self._shortages = 0

    async def dial(self, origin: Origin) -> Connection:
        """Raises BotTrouble or OwnTrouble."""
        shortages = self._shortages
        try:
            return await self._connect(origin, self._allowed(await self._resolver.resolve(*origin[:2])))
        except OSError as error:
            # Without a file descriptor, a lookup fails just as it does for a name that doesn't exist.
            if self._shortages > shortages or self._is_short_of_sockets():
                raise OwnTrouble(
                    "This process has no file descriptors left; raise its limit (ulimit -n)."
                ) from None
            raise BotTrouble(Fault.UNREACHABLE, _describe(error)) from None

    def close(self) -> None:
        self._resolver.close()

    def _allowed(self, addresses: list[AddrInfoType]) -> list[AddrInfoType]:
        """These very addresses are then dialled, so no name can be re-pointed after the check."""
        refusals = [self._guard(str(address[0])) if self._guard else None for *_, address in addresses]
        if all(refusals):
            raise BotTrouble(Fault.UNREACHABLE, str(refusals[0]))
        return [address for address, refusal in zip(addresses, refusals, strict=True) if not refusal]

    async def _connect(self, origin: Origin, addresses: list[AddrInfoType]) -> Connection:
        sock = await start_connection(
            addresses,
            happy_eyeballs_delay=_NEXT_ADDRESS_AFTER_S,
            socket_factory=lambda address: self._new_socket(address[0]),
        )
        tls, name = (_TLS, origin.host.rstrip(".")) if origin.is_tls else (None, None)
        try:
            sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            loop = asyncio.get_running_loop()
            _, opened = await loop.create_connection(Connection, sock=sock, ssl=tls, server_hostname=name)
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
