"""Finds out who sent a request, and whether they may make it."""

from contextlib import suppress
from enum import Enum
from ipaddress import IPv6Address, ip_network

from flask import g, request

from arena.api.parsing import read_body
from arena.core.errors import Forbidden, Refusal, Unauthorized
from arena.core.model import StoredAccount
from arena.core.network import parse_address
from arena.http.context import arena
from arena.service import accounts, freeze, rate_limits

READS = frozenset({"GET", "HEAD", "OPTIONS"})


class Access(Enum):
    """Who may use a route."""

    ANYONE = "anyone"
    VISITOR = "anyone, even in a freeze: it changes nothing that counts, and its service has its own limits"
    KEY = "any account's key"
    READER = "any account's key, even in a freeze: as for a visitor, nothing that counts is changed"
    STAFF = "the key of the admin or of a member of staff"
    ADMIN = "the admin's key"

    @property
    def needs_key(self) -> bool:
        return self not in (Access.ANYONE, Access.VISITOR)


def admit(access: Access) -> None:
    """Refuse a request that lacks the key that its route needs, or that writes when or more than it may."""
    if access.needs_key:
        account()
    if request.method not in READS and access not in (Access.VISITOR, Access.READER):
        _admit_write(access)
    if access is Access.ADMIN and not account().is_admin:
        raise Forbidden("Only the admin's key may do this.")
    if access is Access.STAFF and not account().is_staff:
        raise Forbidden("Only the contest's staff and the admin may do this.")


def account() -> StoredAccount:
    """Give the account whose key the request has. Raises a refusal if it has none that works."""
    if "account" not in g:
        scheme, _, key = request.headers.get("Authorization", "").strip().partition(" ")
        if scheme.lower() != "bearer" or not key.strip():
            raise Unauthorized(
                "Send your key as `Authorization: Bearer KEY`. POST /api/v1/accounts gives one."
            )
        g.account = accounts.authenticate(arena(), key.strip())
    found: StoredAccount = g.account
    return found


def viewer() -> StoredAccount | None:
    """Give the request's account, if it has one. Reads are public, so a bad key only shows less."""
    with suppress(Refusal):
        return account()
    return None


def client_address() -> str:
    """Give the address that limits are counted by. One customer has a whole /64 of IPv6."""
    address = parse_address(request.remote_addr or "")
    if isinstance(address, IPv6Address):
        return str(address.ipv4_mapped or ip_network((address, 64), strict=False))
    return str(address)


def _admit_write(access: Access) -> None:
    writer = viewer()
    if writer and writer.is_admin:
        return
    read_body()  # Or a write could be begun before a deadline, and its body sent after.
    if not (writer and writer.is_staff) and (frozen := freeze.in_force(arena())):
        raise Forbidden(f"The admin has frozen the arena: {frozen.reason}")
    if access is Access.ANYONE:  # Signing up is the only such write.
        rate_limits.count_sign_up(arena(), client_address())
    else:
        rate_limits.count_write(arena(), account())
