"""What a route knows of the request in hand: the arena, who asks, and where to send them."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any
from urllib.parse import urlencode

from flask import g, request

from arena.core.errors import Forbidden, Refusal, Unauthorized
from arena.core.model import Page, StoredAccount
from arena.http.context import arena, link
from arena.service import accounts


def account() -> StoredAccount:
    """Whose key the request has. It must have one."""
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
    """Reads are public, so a key that is missing or no good only shows less."""
    with suppress(Refusal):
        return account()
    return None


def admin() -> StoredAccount:
    if not account().is_admin:
        raise Forbidden("Only the admin's key may do this.")
    return account()


def next_link(cursor: int | None) -> str | None:
    query = request.args.to_dict() | {"cursor": str(cursor)}
    return None if cursor is None else f"{link(request.path)}?{urlencode(query)}"


def listing(page: Page[Any]) -> Mapping[str, Any]:
    return {"items": page.items, "next": next_link(page.cursor)}
