"""A contest's people and teams as they are stored, and finding them in a file's rows."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping
from typing import NamedTuple

from msgspec import Struct

from arena.contest.core.class_list import ClassList, ListedPerson, refuse_repeats, unique_ids
from sdk.protocol.spreadsheet import SheetError, folded


class Team(Struct, frozen=True):
    """An account that the roster made. Each of its members' keys acts as it."""

    account: int
    name: str
    """The account's name, which is made up and never changes."""
    alias: str
    group: str = ""
    """What the roster calls it. It is for staff only, since groups are often named after their members."""
    is_erased: bool = False
    """Its only member has been, with its account and hand-ins. It is left for the tables that it is in."""


class TeamMove(NamedTuple):
    at: float
    team: int | None
    """The team that someone was in from then on. None means that they left the class."""


class Person(Struct, frozen=True):
    id: str
    name: str
    team: int
    """The team's account. For one who has left, it is their last."""
    key_hash: str = ""
    """Empty once they have left. It is filled in on reading, from their `StoredMember`."""
    key_fingerprints: tuple[str, ...] = ()
    """Of every key that staff were given for them. By these their row is found in a file of keys."""
    ids: dict[str, str] = {}
    """All that files have known them by, such as an email address. Another export may lack their `id`."""
    former_teams: tuple[int, ...] = ()
    number: int = 0
    """Stands for them in every other record, so that this one alone says who they are. It is random."""
    moves: tuple[TeamMove, ...] = ()
    """Each time that they joined a team, or left the class."""

    def team_at(self, time: float) -> int | None:
        return next((move.team for move in reversed(self.moves) if move.at <= time), None)

    @property
    def has_left(self) -> bool:
        return not self.key_hash

    @property
    def other_ids(self) -> list[str]:
        return sorted({*self.ids.values()} - {self.id})


class Roster(Struct, frozen=True):
    people: dict[str, Person]
    """By id, with those who have left."""
    teams: dict[int, Team]
    """By account, with those that have no member now."""

    def members(self, teams: Mapping[int, int] | None = None) -> dict[int, list[Person]]:
        """Give the members of each team that has any: today's, or by each number's team in `teams`."""
        members = defaultdict(list)
        for person in self.people.values():
            if teams is None and not person.has_left:
                members[person.team].append(person)
            elif teams and person.number in teams:
                members[teams[person.number]].append(person)
        return dict(members)


def match_people(listed: ClassList, people: Collection[Person]) -> dict[int, Person]:
    """Find who each row of a file is, by its number. Strangers are left out. Raises SheetError.

    A row is known by the column that has most of the roster's ids. Failing that, it is known by any other id
    that an earlier file gave the person, or by an id that a spreadsheet has stripped of its leading zeros.
    """
    by_id = {_compared(person.id): person for person in people}

    def known_by(kind: str) -> dict[int, Person]:
        ids = {one.row.number: _compared(one.ids.get(kind, "")) for one in listed.people}
        return {number: by_id[id] for number, id in ids.items() if id in by_id}

    main_kind = listed.chosen_kind or max(listed.id_columns, key=lambda kind: len(known_by(kind)))
    matched = {
        number: person
        for number, person in known_by(main_kind).items()
        # A Canvas ID of 811 is not the person whose student number is 811.
        if _compared(person.ids.get(main_kind, person.id)) == _compared(person.id)
    }
    if matched:
        refuse_repeats(listed, main_kind)
        _refuse_mixed_up_ids(listed, matched, people)
    rows = {person.id: number for number, person in matched.items()}
    by_other_id = {(kind, _compared(id)): person for person in people for kind, id in person.ids.items()}
    ids = unique_ids(listed)
    for one in listed.people:
        number = one.row.number
        found = (by_other_id.get((kind, _compared(id))) for kind, id in ids[number].items())
        person = next((person for person in found if person and _may_be(one, person)), None)
        if person and number not in matched:
            if rows.setdefault(person.id, number) != number:
                raise SheetError(
                    f"Rows {rows[person.id]} and {number} both seem to be {person.id}. Keep one."
                )
            matched[number] = person
    missing = {person.id.lstrip("0"): person for person in people if person.id not in rows}
    for one in listed.people:
        if one.row.number not in matched and (person := _without_zeros(one, missing)):
            matched[one.row.number] = missing.pop(person.id.lstrip("0"))
    return matched


def _refuse_mixed_up_ids(listed: ClassList, matched: dict[int, Person], people: Collection[Person]) -> None:
    """Refuse a row with one person's id and another's name, as when a list has been numbered again."""
    by_name = {name_words(person.name): person for person in people if person.name}
    for one in listed.people:
        person, named = matched.get(one.row.number), by_name.get(name_words(one.name))
        if person and person.name and named and not _has_name_of(one, person):
            raise SheetError(
                f"Row {one.row.number} has the id {person.id}, but the name of {named.id}. "
                "Correct the row, or choose another column of ids."
            )


def _may_be(listed: ListedPerson, person: Person) -> bool:
    """Say whether a row that shares one id with a person is theirs. A running number may have been reused."""
    shared = listed.ids.keys() & person.ids.keys()
    ids_agree = all(_compared(listed.ids[kind]) == _compared(person.ids[kind]) for kind in shared)
    return ids_agree or _has_name_of(listed, person)


def _without_zeros(listed: ListedPerson, missing: dict[str, Person]) -> Person | None:
    """Find the person whose id differs from a row's only in leading zeros. Their names must agree."""
    for id in listed.ids.values():
        person = missing.get(id.lstrip("0"))
        if person is None or person.id == id or not id.isdecimal():
            continue
        if _has_name_of(listed, person):
            return person
        if not person.has_left:
            raise SheetError(
                f"Row {listed.row.number} has the id {id}, and the roster has {person.id} by another name. "
                f"If a spreadsheet dropped the zeros, write {person.id} again, in a column formatted as text."
            )
    return None


def _compared(id: str) -> str:
    """Give the form in which ids are compared. A roster may have them with Brightspace's # before them."""
    return folded(id).removeprefix("#")


def _has_name_of(listed: ListedPerson, person: Person) -> bool:
    return bool(listed.name) and name_words(listed.name) == name_words(person.name)


def name_words(name: str) -> frozenset[str]:
    """Give the form in which names are compared: one file has "Last, First" and another "First Last"."""
    return frozenset(re.findall(r"\w+", folded(name)))
