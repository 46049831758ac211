"""The routes for accounts and keys."""

from typing import Any

from marshmallow import Schema, fields

from arena.api.access import Access, account, viewer
from arena.api.bots import BotSchema
from arena.api.fields import Flag, Name, ReplySchema, Time, text
from arena.api.paging import PageQuery, list_of, listing
from arena.api.routes import Routes
from arena.core.model import StoredAccount, page_of
from arena.http.context import arena
from arena.service import accounts, bots
from arena.service.contest import people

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
    staff = fields.Boolean(attribute="is_staff", metadata={"description": "True for the admin too."})
    disabled = fields.Boolean()
    created_at = Time()


AccountList = list_of(AccountSchema)


class MeSchema(AccountSchema):
    alias = fields.String(allow_none=True, metadata={"description": "If it is one of the contest's teams."})
    bots = fields.List(fields.Nested(BotSchema))


class AccountChangeSchema(Schema):
    disabled = Flag(required=True, metadata={"description": "True also cancels its tournaments."})


@routes.post("/accounts", access=Access.ANYONE)
@routes.arguments(SignUpSchema)
@routes.response(201, KeySchema)
@routes.alt_response(409, "CONFLICT")
def sign_up(body: dict[str, Any]) -> dict[str, str]:
    """Make an account"""
    made, key = accounts.sign_up(arena(), body["name"], body["invite"], viewer())
    return {"name": made.name, "key": key}


@routes.get("/me", access=Access.KEY)
@routes.response(200, MeSchema)
def get_me() -> dict[str, Any]:
    """Your account and its bots"""
    me = account()
    facts = {name: getattr(me, name) for name in ("name", "is_admin", "is_staff", "disabled", "created_at")}
    facts["alias"] = people.alias_of(arena(), me)
    return facts | {"bots": [bots.view(bot, me) for bot in bots.listed(arena(), owner=me.name)]}


@routes.post("/me/key", access=Access.KEY)
@routes.response(200, KeySchema)
def replace_my_key() -> dict[str, str]:
    """Get a new key, which ends the old one"""
    return {"name": account().name, "key": accounts.replace_key(arena(), account())}


@routes.get("/accounts", access=Access.ADMIN)
@routes.arguments(PageQuery, location="query")
@routes.response(200, AccountList)
def list_accounts(query: dict[str, Any]) -> dict[str, object]:
    """List the accounts (admin)"""
    return listing(page_of(accounts.listed(arena()), **query))


@routes.post("/accounts/<name>/key", access=Access.ADMIN)
@routes.response(200, KeySchema)
@routes.alt_response(409, "CONFLICT")
def replace_key(name: str) -> dict[str, str]:
    """Replace a lost key (admin)"""
    found = accounts.find(arena(), name)
    return {"name": found.name, "key": accounts.replace_key(arena(), found)}


@routes.patch("/accounts/<name>", access=Access.ADMIN)
@routes.arguments(AccountChangeSchema)
@routes.response(200, AccountSchema)
def change_account(body: dict[str, Any], name: str) -> StoredAccount:
    """Shut an account and its bots out, or let them back in (admin)"""
    return accounts.set_disabled(arena(), accounts.find(arena(), name), body["disabled"])
