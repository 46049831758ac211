"""Works out what importing a class list would do: who is new, who is missing, and who has which team."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field

from msgspec.structs import replace

from arena.contest.core.class_list import (
    ClassList,
    choose_id_kind,
    find_column,
    groups_of,
    likely_group_column,
    unique_ids,
)
from arena.contest.core.roster import Person, Roster, match_people, name_words
from sdk.protocol.spreadsheet import SheetError, folded

MAX_PEOPLE = 5_000

NO_TEAM = -1
"""A newcomer's team, until the plan is carried out."""


@dataclass
class PlannedTeam:
    """People who are to share a team. Each still has the `team` that they had before."""

    group: str
    members: list[Person] = field(default_factory=list)
    account: int | None = None
    """The team that they keep. With None, they get a new one."""


@dataclass(frozen=True)
class RosterPlan:
    id_column: str
    teams: list[PlannedTeam]
    missing: list[Person]
    """They are on the roster, but not in the file."""
    warnings: list[str]


def plan_roster(
    roster: Roster,
    listed: ClassList,
    team_column: str | None,
    last_hand_ins: Mapping[int, float],
    remove_leavers: bool,
) -> RosterPlan:
    """Plan an import. `last_hand_ins` says when each team last handed in. Raises SheetError.

    Without a `team_column` no one changes team, so an export that lacks the groups can't split them up.
    """
    id_kind, people = _people_in(listed, roster)
    if len(roster.people.keys() | {person.id for person in people}) > MAX_PEOPLE:
        raise SheetError(f"A roster has at most {MAX_PEOPLE:,} people, counting those who have left.")
    column = find_column(listed.sheet, team_column) if team_column else None
    groups = {} if column is None else groups_of(listed, column)
    teams: dict[object, PlannedTeam] = {}
    for one, person in zip(listed.people, people, strict=True):
        if column is None and not person.has_left:
            kept = PlannedTeam(roster.teams[person.team].group, account=person.team)
            teams.setdefault(person.team, kept).members.append(person)
        else:
            group = groups.get(one.row.number, "")
            teams.setdefault(folded(group) or (person.id,), PlannedTeam(group)).members.append(person)
    in_file = {person.id for person in people}
    missing = [
        person for person in roster.people.values() if person.id not in in_file and not person.has_left
    ]
    of_the_missing = set() if remove_leavers else {person.team for person in missing}
    _hand_on_teams(
        [team for team in teams.values() if team.account is None], roster, last_hand_ins, of_the_missing
    )
    warnings = _warnings(listed, team_column) + _namesakes(people, missing)
    return RosterPlan(listed.heading(id_kind), list(teams.values()), missing, warnings)


def _people_in(listed: ClassList, roster: Roster) -> tuple[str, list[Person]]:
    """Give the kind of id that newcomers get, and the person for each row, brought up to date."""
    matched, ids = match_people(listed, roster.people.values()), unique_ids(listed)
    kinds = Counter(kind for person in matched.values() for kind, id in person.ids.items() if id == person.id)
    usual = max(kinds, key=kinds.__getitem__, default=None)
    kind = choose_id_kind(listed, [one for one in listed.people if one.row.number not in matched], usual)
    taken, has_names = set(map(folded, roster.people)), any(one.name for one in listed.people)
    people = []
    for one in listed.people:
        number = one.row.number
        if known := matched.get(number):
            # An id that has only lost its leading zeros is no news.
            news = {k: id for k, id in ids[number].items() if id != known.ids.get(k, known.id).lstrip("0")}
            people.append(replace(known, name=one.name or known.name, ids=known.ids | news))
        elif folded(one.ids[kind]) in taken:
            raise SheetError(
                f"Row {number} has the id {one.ids[kind]}, which is someone else's on the roster."
            )
        elif has_names and not one.name:
            raise SheetError(f"Row {number} has an id but no name. Fill it in, or delete the row.")
        else:
            people.append(Person(one.ids[kind], one.name, NO_TEAM, ids=ids[number]))
    return kind, people


def _hand_on_teams(
    planned: list[PlannedTeam], roster: Roster, last_hand_ins: Mapping[int, float], of_the_missing: set[int]
) -> None:
    """Choose which of the old teams each planned one continues, with its bots and its hand-ins.

    A team never goes to strangers. It stays with a group that keeps its name and a member, and otherwise goes
    with most of its members. Two who join up keep the team that handed in last. Someone who works alone again
    gets their old team back, if it is empty. The teams `of_the_missing` keep a member who is not in the file,
    so they go to no other group, whose code and grade that person would then share.
    """
    occupied, claims = roster.members(), []
    for team in planned:
        claimants = defaultdict(list)
        for person in team.members:
            for account in {person.team, *person.former_teams} & roster.teams.keys():
                if account not in occupied or (account == person.team and not person.has_left):
                    claimants[account].append(person)
        for account, people in claimants.items():
            keeps_name = bool(team.group) and folded(team.group) == folded(roster.teams[account].group)
            if account in of_the_missing and not keeps_name:
                continue
            fewest_moves = min(len(person.former_teams) for person in people)
            strength = (
                account in occupied,
                keeps_name,
                len(people),
                last_hand_ins.get(account, 0),
                -fewest_moves,
            )
            claims.append((strength, team, account))
    given = set()
    for _, team, account in sorted(claims, key=lambda claim: claim[0], reverse=True):
        if team.account is None and account not in given:
            team.account = account
            given.add(account)


def _namesakes(people: list[Person], missing: list[Person]) -> list[str]:
    """Warn of each newcomer who has a missing person's name, and so may be on the roster twice."""
    by_name = {name_words(person.name): person for person in missing if person.name}
    return [
        f"The newcomer {new.id} has the name of {old.id}, who is not in the file. If they are one person, "
        "their row needs the old id, which has their key and their hand-ins."
        for new in people
        if new.team == NO_TEAM and (old := by_name.get(name_words(new.name)))
    ]


def _warnings(listed: ClassList, team_column: str | None) -> list[str]:
    warnings = []
    if listed.sheet.is_encoding_guessed:
        warnings.append('The file was read as Western European. If names look wrong, save it as "CSV UTF-8".')
    if not any(one.name for one in listed.people):
        warnings.append('The file gives no names. To add them, give it a column "Name".')
    if not team_column and (heading := likely_group_column(listed.sheet)):
        warnings.append(
            f'The column "{heading}" was not used. To make teams from it, name it as the team column.'
        )
    return warnings
