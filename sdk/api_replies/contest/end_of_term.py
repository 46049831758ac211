"""Replies for a contest's archive, and about erasing a person."""

from datetime import datetime

from msgspec import Struct


class Membership(Struct):
    """A time for which someone was in a team."""

    id: str
    name: str
    other_ids: list[str]
    """What else class lists have known them by, such as an email address."""
    joined_at: datetime | None
    """Null if it was before the arena kept such times."""
    left_at: datetime | None
    """Null if they are still in it."""


class ArchivedTeam(Struct):
    team: str
    alias: str
    group: str
    """What the class list calls it, if anything."""
    erased: bool
    """Its only member has been erased, and its hand-ins with them."""
    members: list[Membership]
    """Past and present."""


class ArchivedTable(Struct):
    stage: str
    number: int
    """Its place among the stage's tables, from 1."""
    members: dict[str, list[str]]
    """By each team's name, the ids of the people who get its grade."""
    tournaments: list[str]
    """Those whose games it was made from. A game's id starts with its tournament's."""


class ArchiveIndex(Struct):
    teams: list[ArchivedTeam]
    """Every team that there has been."""
    tables: list[ArchivedTable]
    """Every table of every stage."""
    knockouts: list[str]
    """The stages that have one."""


class ErasedPerson(Struct):
    dry_run: bool
    """Nothing has changed."""
    id: str
    name: str
    own_teams: list[str]
    """The aliases of the teams that no one else has been in. Their hand-ins and practice bots go too."""
    shared_teams: list[str]
    """The aliases of their other teams, which keep their code."""


class ErasureProgress(Struct):
    finished: bool
    """Redis has written its files anew since the last erasure, so they no longer hold what it removed."""
