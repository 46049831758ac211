"""The routes for a contest's roster, teams, staff and log. Ids and real names are never in a URL."""

from typing import Any

from marshmallow import Schema, ValidationError, fields

from arena.api.access import Access, account
from arena.api.fields import Flag, Name, text
from arena.api.paging import PageQuery, listing
from arena.api.parsing import raw_body
from arena.api.routes import Routes
from arena.contest.core.aliases import clean_alias
from arena.contest.core.class_list import MAX_CELL_CHARS
from arena.contest.service import log, people, roster_import, staff
from arena.core.model import page_of
from arena.core.names import MAX_NAME_CHARS
from arena.http.context import arena
from arena.service import accounts
from sdk.api_replies.accounts import Account, Key
from sdk.api_replies.common import Listing
from sdk.api_replies.contest.people import (
    KeyHolder,
    RosterImport,
    RosterMember,
    SignUpState,
    StaffAction,
    TeamAlias,
)
from sdk.protocol.spreadsheet import MAX_SHEET_BYTES

routes = Routes("people", "A contest's roster, teams and staff.")

MAX_REASON_CHARS = 500


def heading(description: str, **options: Any) -> fields.String:
    """Make the field that names a column of a CSV file."""
    return text(MAX_CELL_CHARS, description, least=1, **options)


def _query_flag(description: str) -> fields.Boolean:
    return fields.Boolean(
        truthy={"true"}, falsy={"false"}, load_default=False, metadata={"description": description}
    )


class Alias(fields.String):
    def __init__(self) -> None:
        rule = "Letters, digits, spaces, `-`, `_` and `.`, starting with a letter or a digit."
        metadata = {
            "description": rule,
            "minLength": 1,
            "maxLength": MAX_NAME_CHARS,
            "examples": ["Bin There"],
        }
        super().__init__(required=True, metadata=metadata)

    def _deserialize(self, value: Any, *args: Any, **kwargs: Any) -> str:
        try:
            return clean_alias(super()._deserialize(value, *args, **kwargs))
        except ValueError as error:
            raise ValidationError(str(error)) from None


class RosterQuery(Schema):
    id_column = heading(
        "The column of ids. Left out, it is the first of these that everyone has: a student number "
        "(`SIS User ID`, `ID number`), `id`, an email address, a login, and Canvas's own `ID`.",
        load_default=None,
    )
    team_column = heading(
        "The column of groups. Case and spacing are ignored, and a blank or `-` means working alone. Without "
        "it, no one changes team, and newcomers work alone.",
        load_default=None,
    )
    remove_leavers = _query_flag("Revoke the keys of those who are missing from the file.")
    dry_run = _query_flag("Only say what would change.")


class KeyResetSchema(Schema):
    id = text(MAX_CELL_CHARS, "The person's id on the roster.", least=1, required=True)
    reason = text(MAX_REASON_CHARS, "Why, for the log.", least=1, required=True)


class AliasChangeSchema(Schema):
    alias = Alias()
    team = text(MAX_CELL_CHARS, "For staff: a member's id, or its name or alias.", least=1, load_default=None)
    reason = text(MAX_REASON_CHARS, "For staff: why, for the log.", load_default="")


class NewStaffSchema(Schema):
    name = Name("lab-assistant", required=True)


class SignUpChangeSchema(Schema):
    open = Flag(required=True, metadata={"description": "Whether anyone may make an account."})


@routes.post("/contest/roster", access=Access.ADMIN, raw_body=lambda _: MAX_SHEET_BYTES, raw_type="text/csv")
@routes.arguments(RosterQuery, location="query")
@routes.response(200, RosterImport)
def import_roster(query: dict[str, Any]) -> RosterImport:
    """Import a class list (admin)

    The body is a CSV file of up to 5 MB and 5,000 people: an export from Canvas or Moodle, or a list made by
    hand. It is not kept.
    """
    return roster_import.import_roster(arena(), account(), raw_body().read(), **query)


@routes.get("/contest/people", access=Access.STAFF)
@routes.arguments(PageQuery, location="query")
@routes.response(200, Listing[RosterMember])
def list_people(query: dict[str, Any]) -> Listing[RosterMember]:
    """List the people on the roster (staff)"""
    return listing(page_of(people.listed(arena()), **query))


@routes.post("/contest/people/key", access=Access.STAFF)
@routes.arguments(KeyResetSchema)
@routes.response(200, KeyHolder)
@routes.alt_response(404, "NOT_FOUND")
def reset_key(body: dict[str, Any]) -> KeyHolder:
    """Give a person a new key, which ends their old one (staff)"""
    return people.reset_key(arena(), account(), body["id"], body["reason"])


@routes.get("/contest/aliases")
@routes.arguments(PageQuery, location="query")
@routes.response(200, Listing[TeamAlias])
def list_aliases(query: dict[str, Any]) -> Listing[TeamAlias]:
    """List the teams' names and aliases"""
    return listing(page_of(people.aliases(arena()), **query))


@routes.post("/contest/alias", access=Access.KEY)
@routes.arguments(AliasChangeSchema)
@routes.response(200, TeamAlias)
@routes.alt_response(404, "NOT_FOUND")
@routes.alt_response(409, "CONFLICT")
def change_alias(body: dict[str, Any]) -> TeamAlias:
    """Change your team's alias, or as staff any team's"""
    return people.change_alias(arena(), account(), body["alias"], body["team"], body["reason"])


@routes.get("/contest/staff", access=Access.STAFF)
@routes.arguments(PageQuery, location="query")
@routes.response(200, Listing[Account])
def list_staff(query: dict[str, Any]) -> Listing[Account]:
    """List the staff (staff)"""
    return listing(page_of(staff.listed(arena()), **query).map(accounts.view))


@routes.post("/contest/staff", access=Access.ADMIN)
@routes.arguments(NewStaffSchema)
@routes.response(201, Key)
@routes.alt_response(409, "CONFLICT")
def add_staff(body: dict[str, Any]) -> Key:
    """Make an account for a member of staff (admin)"""
    made, key = staff.add(arena(), account(), body["name"])
    return Key(made.name, key)


@routes.delete("/contest/staff/<name>", access=Access.ADMIN)
@routes.response(200, Account)
def remove_staff(name: str) -> Account:
    """Take someone off the staff, and end their key (admin)

    To replace a lost key, remove them and add them again.
    """
    return accounts.view(staff.remove(arena(), account(), name))


@routes.get("/contest/sign-up")
@routes.response(200, SignUpState)
def get_sign_up() -> SignUpState:
    """Whether anyone may make an account"""
    return SignUpState(accounts.is_sign_up_open(arena()))


@routes.post("/contest/sign-up", access=Access.ADMIN)
@routes.arguments(SignUpChangeSchema)
@routes.response(200, SignUpState)
def set_sign_up(body: dict[str, Any]) -> SignUpState:
    """Open or close sign-up (admin)

    Until you choose, it is open only while there is no roster. Strangers can't hand in.
    """
    accounts.set_sign_up(arena(), account(), body["open"])
    return SignUpState(body["open"])


@routes.get("/contest/log", access=Access.STAFF)
@routes.arguments(PageQuery, location="query")
@routes.response(200, Listing[StaffAction])
def list_staff_log(query: dict[str, Any]) -> Listing[StaffAction]:
    """List what staff have done, the oldest first (staff)"""
    return listing(log.listed(arena(), **query))
