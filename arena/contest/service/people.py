"""Finds a contest's teams and people, changes an alias, and resets a key."""

from collections.abc import Mapping

from msgspec.structs import asdict, replace

from arena.contest.core.aliases import alias_key
from arena.contest.core.roster import Person, Roster, Team
from arena.contest.core.scale import MARKS
from arena.contest.service.context import store_of
from arena.contest.store.roster import RosterEdit
from arena.core.errors import Conflict, Forbidden, NotFound
from arena.core.model import ADMIN, StoredAccount
from arena.service import staff_log
from arena.service.api_keys import hashed, new_key
from arena.service.context import Arena
from sdk.api_replies.contest.people import KeyHolder, RosterMember, TeamAlias
from sdk.protocol.key_fingerprints import fingerprint
from sdk.protocol.person_ids import find_by_id


def teams(arena: Arena) -> dict[int, Team]:
    """Give the teams that have a member, by account."""
    roster = store_of(arena).roster.get()
    return {account: roster.teams[account] for account in sorted(roster.members())}


def all_teams(arena: Arena) -> dict[int, Team]:
    """Give every team by account, with those that have been emptied, which old results may name."""
    return store_of(arena).roster.teams()


def members(arena: Arena) -> dict[int, list[Person]]:
    """Give each team's members, by its account."""
    return store_of(arena).roster.get().members()


def listed(arena: Arena) -> list[RosterMember]:
    """List the people who have not left, by name. It is for staff only."""
    roster = store_of(arena).roster.get()
    return [
        view(person, roster.teams[person.team]) for person in roster.people.values() if not person.has_left
    ]


def view(person: Person, team: Team) -> RosterMember:
    return RosterMember(
        id=person.id,
        name=person.name,
        team=team.name,
        alias=team.alias,
        group=team.group,
        key_fingerprints=list(person.key_fingerprints),
    )


def find_team(arena: Arena, text: str) -> Team:
    """Find a team by a member's id, its account's name or its alias. It is for staff only."""
    return team_in(store_of(arena).roster.get(), text, {})


def team_in(roster: Roster, text: str, teams: Mapping[int, int]) -> Team:
    """Find a team. A person's id means the one that `teams` has for their number, or else today's.

    An id comes first, or a team could take another's extension by choosing its member's id as an alias.
    """
    if find_by_id(text, roster.people.values()):
        person = member_with_id(roster, text)
        return roster.teams[teams.get(person.number, person.team)]
    for team in roster.teams.values():
        if alias_key(text) in (team.name, alias_key(team.alias)) and not team.is_erased:
            return team
    raise NotFound("No one on the roster has this id, and no team has it as its name or alias.")


def team_of(arena: Arena, account: StoredAccount) -> Team:
    team = store_of(arena).roster.team(account.id)
    if team is None:
        raise Forbidden(
            f"{account.name} is not one of the contest's teams. Use the key that its staff sent you."
        )
    return team


def aliases(arena: Arena) -> list[TeamAlias]:
    """List the teams that have a member, by name."""
    by_name = sorted(teams(arena).values(), key=lambda team: team.name)
    return [TeamAlias(team.name, team.alias) for team in by_name]


def change_alias(arena: Arena, by: StoredAccount, alias: str, of: str | None, reason: str) -> TeamAlias:
    """Change the alias of one's own team. Staff say which team it is `of`, as `find_team` takes it."""
    if of is not None and not by.is_staff:
        raise Forbidden("Only staff may name a team. Leave it out to change your own team's alias.")
    team = team_of(arena, by) if of is None else find_team(arena, of)
    if alias_key(alias) in MARKS:
        raise Conflict.field(
            "alias", "This is a house bot's name, which a table may show too. Choose another."
        )

    def change(edit: RosterEdit) -> TeamAlias:
        old = edit.before.teams[team.account]
        if alias_key(alias) in names_in_use(edit) - {old.name, alias_key(old.alias)}:
            raise Conflict.field("alias", "Another team or account has this name. Choose another.")
        edit.teams.append(replace(old, alias=alias))
        if by.is_staff:
            edit.log.append(staff_log.line(by, "changed the alias", team.name, reason))
        return TeamAlias(team.name, alias)

    return store_of(arena).roster.edit(change)


def names_in_use(edit: RosterEdit) -> set[str]:
    """Give the `alias_key` of every account's name and every team's alias."""
    return {ADMIN.name, *edit.account_names, *(alias_key(team.alias) for team in edit.before.teams.values())}


def reset_key(arena: Arena, by: StoredAccount, id: str, reason: str) -> KeyHolder:
    """Give someone a new key, which ends their old one. Their team's other keys go on working."""

    def change(edit: RosterEdit) -> KeyHolder:
        person, key = with_new_key(member_with_id(edit.before, id))
        team = edit.before.teams[person.team]
        edit.people.append(person)
        edit.log.append(staff_log.line(by, "reset a member's key", team.name, reason, person.number))
        return KeyHolder(**asdict(view(person, team)), key=key)

    return store_of(arena).roster.edit(change)


def with_new_key(person: Person) -> tuple[Person, str]:
    """Make a key for staff to pass on, and give it with the person who now has it."""
    key = new_key()
    fingerprints = (*person.key_fingerprints, fingerprint(key))
    return replace(person, key_hash=hashed(key), key_fingerprints=fingerprints), key


def person_with_id(roster: Roster, id: str) -> Person:
    """Find someone who is on the roster, or has left it."""
    person = find_by_id(id, roster.people.values())
    if person is None:
        raise NotFound("No one on the roster has this id. Give all of it, with any leading zeros.")
    return person


def member_with_id(roster: Roster, id: str) -> Person:
    person = person_with_id(roster, id)
    if person.has_left:
        raise NotFound("The person with this id has left. To bring them back, import a roster that has them.")
    return person
