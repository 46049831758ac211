"""The routes for accounts and keys."""

from typing import Any

from marshmallow import Schema

from arena.api.access import Access, account, viewer
from arena.api.fields import Flag, Name, text
from arena.api.paging import PageQuery, listing
from arena.api.routes import Routes
from arena.core.model import page_of
from arena.http.context import arena
from arena.service import accounts, moderation
from sdk.api_replies.accounts import Account, Key, Me
from sdk.api_replies.common import Listing

routes = Routes("accounts", "Sign up once, and keep the key.")


class SignUpSchema(Schema):
    name = Name("alley-cats", required=True)
    invite = text(200, "The code, if this arena asks for one.", load_default=None)


class AccountChangeSchema(Schema):
    name = Name("alley-cats")
    disabled = Flag(
        metadata={
            "description": "True shuts out its key and its bots, cancels its tournaments, and takes its "
            "bots' games out of the ratings. False puts those back."
        },
    )


@routes.post("/accounts", access=Access.ANYONE)
@routes.arguments(SignUpSchema)
@routes.response(201, Key)
@routes.alt_response(409, "CONFLICT")
def sign_up(body: dict[str, Any]) -> Key:
    """Make an account"""
    made, key = accounts.sign_up(arena(), body["name"], body["invite"], viewer())
    return Key(made.name, key)


@routes.get("/me", access=Access.KEY)
@routes.response(200, Me)
def get_me() -> Me:
    """Your account and its bots"""
    return accounts.own_view(arena(), account())


@routes.post("/me/key", access=Access.KEY)
@routes.response(200, Key)
def replace_my_key() -> Key:
    """Get a new key, which ends the old one

    In a contest's team, it replaces only the key of the member who asks.
    """
    return Key(account().name, accounts.replace_key(arena(), account()))


@routes.get("/accounts", access=Access.ADMIN)
@routes.arguments(PageQuery, location="query")
@routes.response(200, Listing[Account])
def list_accounts(query: dict[str, Any]) -> Listing[Account]:
    """List the accounts (admin)"""
    return listing(page_of(accounts.listed(arena()), **query).map(accounts.view))


@routes.post("/accounts/<name>/key", access=Access.ADMIN)
@routes.response(200, Key)
@routes.alt_response(409, "CONFLICT")
def replace_key(name: str) -> Key:
    """Replace a lost key (admin)"""
    found = accounts.find(arena(), name)
    return Key(found.name, accounts.replace_key(arena(), found))


@routes.patch("/accounts/<name>", access=Access.ADMIN)
@routes.arguments(AccountChangeSchema)
@routes.response(200, Account)
@routes.alt_response(409, "CONFLICT")
def change_account(body: dict[str, Any], name: str) -> Account:
    """Rename an account, shut it and its bots out, or let them back in (admin)"""
    return accounts.view(moderation.change_account(arena(), accounts.find(arena(), name), **body))
