"""Erases a person from every record of the contest. core/erasure.py says what each record loses.

The person's own record goes last. So if an erasure is cut short, asking for it again completes it.
"""

import secrets
from collections.abc import Callable, Iterator

from msgspec import json
from msgspec.structs import replace

from arena.contest.core.erasure import Erasure
from arena.contest.core.hand_ins import StoredHandIn
from arena.contest.core.knockout import StoredKnockout
from arena.contest.core.results import StoredResult
from arena.contest.core.roster import Person, Roster
from arena.contest.core.stages import StoredStage
from arena.contest.store.knockouts import KnockoutStore
from arena.contest.store.roster import RosterStore
from arena.contest.store.stages import StageStore, put_result, put_stage
from arena.core.errors import Conflict
from arena.core.model import StaffLogLine, StoredAccount, StoredMember, StoredTournament
from arena.core.names import name_key
from arena.store import erasing, keys
from arena.store.accounts import put_member
from arena.store.changes import read_watched, write_watched
from arena.store.database import Database, RedisClient
from arena.store.staff_log import put_log_line
from arena.store.tournaments import note_edits, put_tournament, read_tournament

_WATCHED = keys.PEOPLE, keys.MEMBERS, keys.TEAMS, keys.STAGES, keys.KNOCKOUTS, keys.STAFF_LOG, keys.EDITS


class ErasureStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    def plan(self, find: Callable[[Roster], Person]) -> Erasure:
        """Say what erasing the person whom `find` gives would take. Raises Conflict if it must wait."""
        return self._read(find)[0]

    def clear_records(self, find: Callable[[Roster], Person]) -> Erasure:
        """End their key, and in the same write take them out of every record but their own."""

        def change(pipe: RedisClient) -> Erasure:
            erasure, stages, results, knockouts = self._read(find)
            log = [json.decode(line, type=StaffLogLine) for line in pipe.lrange(keys.STAFF_LOG, 0, -1)]
            reasons = {line.reason for line in log if line.reason and erasure.is_about_them(line)}
            pipe.watch(*map(keys.hand_ins, erasure.teams))
            hand_ins = [each for team in erasure.teams for each in pipe.hvals(keys.hand_ins(team))]
            accounts = [read_watched(pipe, keys.ACCOUNTS, team) or b"" for team in erasure.teams]
            tournaments = list(self._tournaments_changed_by(erasure))
            pipe.multi()
            _clear_roster(pipe, erasure, [json.decode(each, type=StoredAccount) for each in accounts])
            _clear_hand_ins(pipe, erasure, [json.decode(each, type=StoredHandIn) for each in hand_ins])
            _clear_tournaments(pipe, erasure, tournaments)
            for place, line in enumerate(log):
                if (cleared := erasure.log_line(line)) != line:
                    pipe.lset(keys.STAFF_LOG, place, json.encode(cleared))
            for stage in stages:
                put_stage(pipe, erasure.stage(stage))
            for result in results:
                pipe.hdel(keys.result(result.id), f"member:{erasure.person.number}")
                put_result(pipe, erasure.result(result, reasons))
            for knockout in knockouts:
                without = replace(knockout, entries=erasure.entries(knockout.entries))
                pipe.hset(keys.KNOCKOUTS, name_key(knockout.stage), json.encode(without))
            return erasure

        return self._database.transact(change, *_WATCHED)

    def remove(self, person: Person, line: StaffLogLine) -> None:
        """Remove their own record, and have Redis write its files anew."""

        def change(pipe: RedisClient) -> None:
            member, is_last = pipe.hget(keys.MEMBERS, person.number), pipe.hlen(keys.MEMBERS) == 1
            pipe.multi()
            if member:
                pipe.hdel(keys.MEMBER_KEYS, json.decode(member, type=StoredMember).key_hash)
                pipe.hdel(keys.MEMBERS, person.number).hdel(keys.PEOPLE, person.id)
                put_log_line(pipe, line)
            if is_last:  # With no members, sign-up would open by itself.
                pipe.set(keys.SIGN_UP, json.encode(False), nx=True)
            erasing.ask_for_compaction(pipe)

        self._database.transact(change, keys.MEMBERS)

    def _read(
        self, find: Callable[[Roster], Person]
    ) -> tuple[Erasure, list[StoredStage], list[StoredResult], list[StoredKnockout]]:
        roster, store = RosterStore(self._database).get(), StageStore(self._database)
        person, stages = find(roster), store.all()
        results = {id: store.result(id) for stage in stages for id in stage.results}
        knockouts = KnockoutStore(self._database).all()
        placements = [*(stage.corrections for stage in stages), *(each.members for each in results.values())]
        erasure = Erasure.of(person, roster, placements)
        under_way = {stage.name: results[stage.results[-1]].entries for stage in stages if stage.playing}
        under_way |= {f"The knockout of {each.stage}": each.entries for each in knockouts if each.playing}
        for name, entries in under_way.items():
            if entries.keys() & erasure.own_teams:
                raise Conflict(f"{name} is being played with their code. Erase them when it has ended.")
        return erasure, stages, list(results.values()), knockouts

    def _tournaments_changed_by(self, erasure: Erasure) -> Iterator[StoredTournament]:
        redis = self._database.redis
        for listed in (keys.private_list(None), keys.tournament_list(False, None)):
            for id in redis.zrange(listed, 0, -1):
                old = read_tournament(redis, id.decode())
                if old and (new := erasure.tournament(old)) != old:
                    yield new


def _clear_roster(pipe: RedisClient, erasure: Erasure, accounts: list[StoredAccount]) -> None:
    person = erasure.person
    put_member(pipe, StoredMember(person.number, person.team, ""), person.key_hash)
    for account in accounts:
        team = erasure.team(erasure.teams[account.id])
        pipe.hset(keys.TEAMS, team.account, json.encode(team))
        if not account.is_deleted:  # A new `key_hash` ends the WebSockets that their key opened.
            changed = replace(account, alias=team.alias, key_hash=secrets.token_hex(32))
            write_watched(pipe, keys.ACCOUNTS, account.id, json.encode(changed))


def _clear_hand_ins(pipe: RedisClient, erasure: Erasure, hand_ins: list[StoredHandIn]) -> None:
    """The files of their own teams go with those teams' accounts."""
    for hand_in in hand_ins:
        if hand_in.team in erasure.own_teams:
            pipe.hdel(keys.hand_ins(hand_in.team), hand_in.id).hdel(keys.UNCHECKED_HAND_INS, hand_in.id)
        elif erasure.is_named_in(hand_in.file_name or ""):
            pipe.hset(keys.hand_ins(hand_in.team), hand_in.id, json.encode(replace(hand_in, file_name=None)))


def _clear_tournaments(pipe: RedisClient, erasure: Erasure, tournaments: list[StoredTournament]) -> None:
    for tournament in tournaments:
        put_tournament(pipe, tournament)
        for id, entrant in tournament.entrants.items():
            if entrant.owner_id in erasure.own_teams:
                pipe.unlink(*keys.bot_details(id), keys.bot_faults(id, tournament.id))
    note_edits(pipe)
