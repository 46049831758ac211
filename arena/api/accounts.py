"""Accounts and keys."""

from collections.abc import Mapping
from typing import Any

from marshmallow import Schema, fields

from arena.api.bots import BotSchema
from arena.api.fields import Flag, Name, PageQuery, ReplySchema, Time, list_of, text
from arena.api.request import account, admin, listing, viewer
from arena.api.routes import Routes
from arena.core.model import StoredAccount, page_of
from arena.http.context import arena
from arena.service import accounts, bots

routes = Routes("accounts", "Sign up once, and keep the key.")


class SignUpSchema(Schema):
    name = Name("alley-cats", required=True)
    invite = text(200, "The code, if this arena asks for one.", load_default=None)


class KeySchema(ReplySchema):
    name = fields.String()
    key = fields.String(metadata={"description": "It is shown this once."})


class AccountSchema(ReplySchema):
    name = fields.String()
    admin = fields.Boolean(attribute="is_admin")
    disabled = fields.Boolean()
    created_at = Time()


class MeSchema(AccountSchema):
    bots = fields.List(fields.Nested(BotSchema))


class AccountChangeSchema(Schema):
    disabled = Flag(required=True, metadata={"description": "True also cancels its tournaments."})


@routes.on("POST", "/accounts", keyed=False, also=(409,))
@routes.body(SignUpSchema)
@routes.gives(201, KeySchema)
def sign_up(body: dict[str, Any]) -> dict[str, str]:
    """Make an account"""
    made, key = accounts.sign_up(arena(), body["name"], body["invite"], viewer())
    return {"name": made.name, "key": key}


@routes.on("GET", "/me", keyed=True)
@routes.gives(200, MeSchema)
def get_me() -> dict[str, Any]:
    """Your account and its bots"""
    me = account()
    facts = {name: getattr(me, name) for name in ("name", "is_admin", "disabled", "created_at")}
    return facts | {"bots": [bots.shown(bot, me) for bot in bots.listed(arena(), owner=me.name)]}


@routes.on("POST", "/me/key")
@routes.gives(200, KeySchema)
def replace_my_key() -> dict[str, str]:
    """Get a new key, which ends the old one"""
    return {"name": account().name, "key": accounts.replace_key(arena(), account())}


@routes.on("GET", "/accounts", keyed=True)
@routes.query(PageQuery)
@routes.gives(200, list_of(AccountSchema))
def list_accounts(query: dict[str, Any]) -> Mapping[str, Any]:
    """List the accounts (admin)"""
    admin()
    return listing(page_of(arena().store.accounts.all(), **query))


@routes.on("POST", "/accounts/<name>/key")
@routes.gives(200, KeySchema)
def replace_key(name: str) -> dict[str, str]:
    """Replace a lost key (admin)"""
    admin()
    found = accounts.find(arena(), name)
    return {"name": found.name, "key": accounts.replace_key(arena(), found)}


@routes.on("PATCH", "/accounts/<name>")
@routes.body(AccountChangeSchema)
@routes.gives(200, AccountSchema)
def change_account(body: dict[str, Any], name: str) -> StoredAccount:
    """Shut an account and its bots out, or let them back in (admin)"""
    admin()
    return accounts.set_disabled(arena(), accounts.find(arena(), name), body["disabled"])
