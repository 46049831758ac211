"""Stores a contest's people and teams, with the accounts and members that the arena knows them as."""

import secrets
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TypeVar

from msgspec import json
from msgspec.structs import replace

from arena.contest.core.roster import Person, Roster, Team, TeamMove
from arena.core import clock
from arena.core.model import StaffLogLine, StoredAccount, StoredMember
from arena.store import keys
from arena.store.accounts import put_member, put_new_account
from arena.store.changes import write_watched
from arena.store.database import Database, RedisClient
from arena.store.staff_log import put_log_line

T = TypeVar("T")

_decode_person, _decode_team = json.Decoder(Person).decode, json.Decoder(Team).decode
_decode_member = json.Decoder(StoredMember).decode


@dataclass
class RosterEdit:
    """The roster as it is, and what is to be written to it. All of that is written at once, or none."""

    before: Roster
    account_names: set[str]
    """The `name_key` of every account."""
    last_account_id: int
    people: list[Person] = field(default_factory=list)
    teams: list[Team] = field(default_factory=list)
    new_accounts: list[StoredAccount] = field(default_factory=list)
    log: list[StaffLogLine] = field(default_factory=list)

    def next_account_id(self) -> int:
        return self.last_account_id + len(self.new_accounts) + 1

    def teams_that_lose_a_key(self) -> set[int]:
        """Give the teams with a member whose key is replaced or revoked, or who moves away."""
        pairs = ((self.before.people.get(new.id), new) for new in self.people)
        return {
            old.team
            for old, new in pairs
            if old and not old.has_left and (old.team, old.key_hash) != (new.team, new.key_hash)
        }


class RosterStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    def get(self) -> Roster:
        pipe = self._database.redis.pipeline()
        return _roster(*pipe.hvals(keys.PEOPLE).hvals(keys.MEMBERS).hvals(keys.TEAMS).execute())

    def teams(self) -> dict[int, Team]:
        return _teams(self._database.redis.hvals(keys.TEAMS))

    def team(self, account: int) -> Team | None:
        document = self._database.redis.hget(keys.TEAMS, account)
        return _decode_team(document) if document else None

    def edit(self, fill: Callable[[RosterEdit], T]) -> T:
        """Write what `fill` adds to an edit. It is called again if another change comes in between."""

        def change(pipe: RedisClient) -> T:
            edit = _begin_edit(pipe)
            result = fill(edit)
            accounts = _changed_accounts(pipe, edit)
            pipe.multi()
            for account in edit.new_accounts:
                put_new_account(pipe, account)
            for account in accounts:
                write_watched(pipe, keys.ACCOUNTS, account.id, json.encode(account))
            for team in edit.teams:
                pipe.hset(keys.TEAMS, team.account, json.encode(team))
            for person in edit.people:
                _put_person(pipe, person, edit.before.people.get(person.id))
            for line in edit.log:
                put_log_line(pipe, line)
            return result

        return self._database.transact(change, keys.PEOPLE, keys.MEMBERS, keys.TEAMS, keys.ACCOUNTS)

    def draft(self) -> RosterEdit:
        """Begin an edit that is never written, to see what it would do."""
        return _begin_edit(self._database.redis)


def _begin_edit(redis: RedisClient) -> RosterEdit:
    before = _roster(redis.hvals(keys.PEOPLE), redis.hvals(keys.MEMBERS), redis.hvals(keys.TEAMS))
    return RosterEdit(
        before, {name.decode() for name in redis.hkeys(keys.ACCOUNT_NAMES)}, redis.hlen(keys.ACCOUNTS)
    )


def _roster(people: list[bytes], members: list[bytes], teams: list[bytes]) -> Roster:
    key_hashes = {member.id: member.key_hash for member in map(_decode_member, members)}
    in_order = sorted(map(_decode_person, people), key=lambda person: (person.name.casefold(), person.id))
    by_id = {person.id: replace(person, key_hash=key_hashes[person.number]) for person in in_order}
    return Roster(by_id, _teams(teams))


def _teams(documents: list[bytes]) -> dict[int, Team]:
    in_order = sorted(map(_decode_team, documents), key=lambda team: team.account)
    return {team.account: team for team in in_order}


def _changed_accounts(pipe: RedisClient, edit: RosterEdit) -> list[StoredAccount]:
    """Give the accounts of the teams whose alias changes, or whose WebSockets must end.

    Those last only while their account's `key_hash` stays the same. A team has no key of its own, so its
    `key_hash` is a random one that no key has.
    """
    old, losing = edit.before.teams, edit.teams_that_lose_a_key()
    aliases = {
        team.account: team.alias
        for team in edit.teams
        if team.account in old and team.alias != old[team.account].alias
    }
    accounts = [json.decode(pipe.hget(keys.ACCOUNTS, id), type=StoredAccount) for id in {*aliases, *losing}]
    return [
        replace(
            account,
            alias=aliases.get(account.id, account.alias),
            key_hash=secrets.token_hex(32) if account.id in losing else account.key_hash,
        )
        for account in accounts
    ]


def _put_person(pipe: RedisClient, person: Person, old: Person | None) -> None:
    team = None if person.has_left else person.team
    if not person.moves or person.moves[-1].team != team:
        person = replace(person, moves=(*person.moves, TeamMove(clock.now(), team)))
    put_member(pipe, StoredMember(person.number, person.team, person.key_hash), old.key_hash if old else "")
    pipe.hset(keys.PEOPLE, person.id, json.encode(replace(person, key_hash="")))
