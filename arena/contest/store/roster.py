"""Stores a contest's people and teams, whether sign-up is open, and the log of what staff did."""

import secrets
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TypeVar

from msgspec import json
from msgspec.structs import replace

from arena.contest.core.roster import Person, Roster, StaffLogLine, Team
from arena.core.model import Page, StoredAccount
from arena.store import keys
from arena.store.accounts import put_new_account
from arena.store.changes import write_watched
from arena.store.database import Database, RedisClient

T = TypeVar("T")

_SIGN_UP = "sign_up"  # A field of CONTEST_SETTINGS.

_decode_person, _decode_team = json.Decoder(Person).decode, json.Decoder(Team).decode


@dataclass
class RosterEdit:
    """The roster as it is, and what is to be written to it. All of that is written at once, or none."""

    before: Roster
    account_names: set[str]
    """The `name_key` of every account."""
    people: list[Person] = field(default_factory=list)
    teams: list[Team] = field(default_factory=list)
    new_accounts: list[StoredAccount] = field(default_factory=list)
    log: list[StaffLogLine] = field(default_factory=list)

    def next_account_id(self) -> int:
        return len(self.account_names) + len(self.new_accounts) + 1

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
        return _roster(*pipe.hvals(keys.PEOPLE).hvals(keys.TEAMS).execute())

    def exists(self) -> bool:
        return bool(self._database.redis.exists(keys.PEOPLE))

    def team(self, account: int) -> Team | None:
        document = self._database.redis.hget(keys.TEAMS, account)
        return _decode_team(document) if document else None

    def person_with_key(self, key_hash: str) -> Person | None:
        id = self._database.redis.hget(keys.PERSON_KEYS, key_hash)
        return _decode_person(self._database.redis.hget(keys.PEOPLE, id)) if id else None

    def edit(self, fill: Callable[[RosterEdit], T]) -> T:
        """Write what `fill` adds to an edit. It is called again if another change comes in between."""

        def change(pipe: RedisClient) -> T:
            edit = _begin_edit(pipe)
            result = fill(edit)
            left = [pipe.hget(keys.ACCOUNTS, account) for account in edit.teams_that_lose_a_key()]
            pipe.multi()
            for account in edit.new_accounts:
                put_new_account(pipe, account)
            for document in left:
                _end_connections(pipe, json.decode(document, type=StoredAccount))
            for team in edit.teams:
                pipe.hset(keys.TEAMS, team.account, json.encode(team))
            for person in edit.people:
                _put_person(pipe, person, edit.before.people.get(person.id))
            for line in edit.log:
                pipe.rpush(keys.STAFF_LOG, json.encode(line))
            return result

        return self._database.transact(change, keys.PEOPLE, keys.TEAMS, keys.ACCOUNTS)

    def draft(self) -> RosterEdit:
        """Begin an edit that is never written, to see what it would do."""
        return _begin_edit(self._database.redis)

    def sign_up_choice(self) -> bool | None:
        """Say whether the admin has opened or closed sign-up, or None if they have done neither."""
        choice = self._database.redis.hget(keys.CONTEST_SETTINGS, _SIGN_UP)
        return json.decode(choice, type=bool) if choice else None

    def choose_sign_up(self, is_open: bool) -> None:
        def change(pipe: RedisClient) -> None:
            pipe.multi()
            pipe.hset(keys.CONTEST_SETTINGS, _SIGN_UP, json.encode(is_open))

        self._database.transact(change)

    def add_to_log(self, line: StaffLogLine) -> None:
        def change(pipe: RedisClient) -> None:
            pipe.multi()
            pipe.rpush(keys.STAFF_LOG, json.encode(line))

        self._database.transact(change)

    def log(self, limit: int, cursor: int | None) -> Page[StaffLogLine]:
        """Give a page of the log, the oldest first."""
        start = cursor or 0
        documents = self._database.redis.lrange(keys.STAFF_LOG, start, start + limit)
        lines = [json.decode(document, type=StaffLogLine) for document in documents[:limit]]
        return Page(lines, start + limit if len(documents) > limit else None)


def _begin_edit(redis: RedisClient) -> RosterEdit:
    before = _roster(redis.hvals(keys.PEOPLE), redis.hvals(keys.TEAMS))
    return RosterEdit(before, {name.decode() for name in redis.hkeys(keys.ACCOUNT_NAMES)})


def _roster(people: list[bytes], teams: list[bytes]) -> Roster:
    in_order = sorted(map(_decode_person, people), key=lambda person: (person.name.casefold(), person.id))
    return Roster(
        {person.id: person for person in in_order},
        {team.account: team for team in sorted(map(_decode_team, teams), key=lambda team: team.account)},
    )


def _end_connections(pipe: RedisClient, team: StoredAccount) -> None:
    """End a team's WebSockets, which last only while their account's `key_hash` stays the same.

    A team has no key of its own, so its `key_hash` is a random one that no key has.
    """
    write_watched(pipe, keys.ACCOUNTS, team.id, json.encode(replace(team, key_hash=secrets.token_hex(32))))


def _put_person(pipe: RedisClient, person: Person, old: Person | None) -> None:
    if old and old.key_hash:
        pipe.hdel(keys.PERSON_KEYS, old.key_hash)
    if person.key_hash:
        pipe.hset(keys.PERSON_KEYS, person.key_hash, person.id)
    pipe.hset(keys.PEOPLE, person.id, json.encode(person))
