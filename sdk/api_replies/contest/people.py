"""Replies about a contest's roster, teams and staff."""

from datetime import datetime
from typing import Annotated

from msgspec import Struct

from sdk.api_replies.common import one_of

CHANGES = ("added", "returned", "moved", "unchanged", "missing", "removed")


class RosterMember(Struct):
    """Someone on the roster. Real names, ids and groups are shown to staff alone."""

    id: str
    """The first that a class list gave them."""
    name: str
    team: str | None
    """The name of its account. In a dry run it is null, like `alias`, if the team would be new."""
    alias: str | None
    group: str
    """What the class list calls their team, if anything."""
    key_fingerprints: list[str]
    """The first 16 hex digits of the SHA-256 of each key that staff got for them."""


class KeyHolder(RosterMember):
    key: str | None
    """Their key, if it has just been made. It is shown this once."""


class ImportedMember(KeyHolder):
    change: Annotated[str, one_of(*CHANGES)]
    """What the import did to them. One who is `missing` from the file keeps their key."""
    former_team: str | None
    """The team that they left, if they moved."""


class RosterImport(Struct):
    dry_run: bool
    """Nothing has changed."""
    id_column: str
    """The column that the ids were taken from."""
    teams: int
    """How many have a member afterwards."""
    people: list[ImportedMember]
    """Those in the file, in its order but with teams together, and then those who are missing from it."""
    warnings: list[str]
    """For example, of everyone who leaves hand-ins behind."""


class TeamAlias(Struct):
    name: str
    """Its account's name, which is made up and never changes."""
    alias: str


class SignUpState(Struct):
    open: bool
    """Whether anyone may make an account."""


class LoggedPerson(Struct):
    id: str
    name: str


class StaffAction(Struct):
    """A line of the staff's log."""

    at: datetime
    by: str
    """The name of the account that did it."""
    action: str
    """What was done. A reading of a team's faults or code is logged once an hour for each reader."""
    team: str | None
    person: LoggedPerson | None
    """Whose key was reset, or who was put in the team. The log itself stores only a number."""
    reason: str
