"""The part of format 3 that gives the contest records of its own.

In format 2 a hand-in was an upload to a hidden bot, a stage held its tables, and a table had neither scores
nor members. This works on plain JSON, so later changes to the records don't touch it. A result's scores are
worked out from its games when it is first read, as for any that has just finished.
"""

import secrets
from hashlib import sha256
from typing import TYPE_CHECKING, Any

from msgspec import json

from arena.core.model import ADMIN
from arena.store import keys

if TYPE_CHECKING:
    from arena.store.migrations import Migration

Document = dict[str, Any]

_SETTINGS = "arena:contest:settings"
_PERSON_KEYS = "arena:contest:person-keys"
_LOG = "arena:contest:log"
_CONNECTED = {"type": "connected"}


def with_entrants(tournament: Document) -> Document:
    """Give a tournament of format 1 or 2 as format 3 has it, if all its entrants are registered bots."""
    new = dict(tournament)
    pinned, is_contest = new.pop("pinned", {}), new.pop("is_contest", False)
    entrants = {
        id: {"version": version, "hosting": pinned.get(id)} for id, version in new["entrants"].items()
    }
    return new | {"entrants": entrants, "is_private": is_contest, "goes_first": is_contest}


class ContestMigration:
    def __init__(self, migration: "Migration") -> None:
        self._migration, self._redis = migration, migration.redis
        self._teams = self._read_hash(keys.TEAMS)
        self._bots = self._read_hash(keys.BOTS) if self._teams else {}
        self._stages = self._read_hash(keys.STAGES)
        self._addresses: dict[str, Document] = {}
        """The hand-ins that are URLs or connected bots, by id."""
        self._appealed = {
            id: stage["name"]
            for stage in self._stages.values()
            for table in stage["tables"]
            for id in table["appeals"].values()
        }

    def run(self) -> None:
        """Call it once every tournament has its draft key, with `upgraded_tournament` in it."""
        self._move_settings_and_log()
        members = self._number_people()
        for team in self._teams.values():
            self._make_hand_ins(team["account"])
            self._migration.keep_hold()
        for id, bot in self._bots.items():
            if bot.get("is_entry"):
                self._remove_entry_bot(id, bot)
        wanted = {
            id for name, stage in self._stages.items() for id in self._split_stage(name, stage, members)
        }
        wanted.update(self._upgrade_knockouts())
        for status in ("queued", "running"):
            for id in self._redis.zrange(self._migration.old(keys.private_list(status)), 0, -1):
                if id.decode() not in wanted:
                    self._cancel(id.decode(), status)

    def upgraded_tournament(self, old: Document) -> Document:
        """Give any tournament as format 3 has it. A hidden bot becomes an entrant that is not registered."""
        tournament = with_entrants(old)
        for id, entrant in tournament["entrants"].items() if tournament["is_private"] else ():
            bot = self._bots[id]
            team = self._teams.get(str(bot["owner_id"]))
            entrant["label"] = team["alias"] if team else bot["name"]
            if bot.get("is_entry"):
                entrant["hosting"] = entrant["hosting"] or bot["hosting"]
                entrant |= {
                    "is_registered": False,
                    "owner_id": bot["owner_id"],
                    "max_games": bot["max_games"],
                }
            elif team:
                entrant["hosting"] = _CONNECTED
        return tournament

    def _move_settings_and_log(self) -> None:
        migration = self._migration
        if choice := self._redis.hget(migration.old(_SETTINGS), "sign_up"):
            self._redis.set(migration.new(keys.SIGN_UP), choice)
        self._redis.copy(migration.old(_LOG), migration.new(keys.STAFF_LOG))
        migration.remove(_SETTINGS, _LOG, _PERSON_KEYS)

    def _number_people(self) -> dict[int, int]:
        """Give each person a number and a member's record. Return the team of each who has not left.

        Format 2 kept no dates, so each has been in today's team all along, as its grades took them to be.
        """
        members = {}
        for id, person in self._read_hash(keys.PEOPLE).items():
            number, key_hash, team = 1 + secrets.randbelow(10**15), person["key_hash"], person["team"]
            person |= {"number": number, "key_hash": "", "moves": [[0, team if key_hash else None]]}
            self._write(keys.PEOPLE, id, person)
            self._write(keys.MEMBERS, number, {"id": number, "account": team, "key_hash": key_hash})
            if key_hash:
                self._redis.hset(self._migration.new(keys.MEMBER_KEYS), key_hash, number)
                members[number] = team
            self._migration.keep_hold()
        for id, team in self._teams.items():
            account = json.decode(self._redis.hget(self._migration.copy(keys.ACCOUNTS), id))
            self._write(keys.ACCOUNTS, id, account | {"alias": team["alias"]})
        return members

    def _make_hand_ins(self, team: int) -> None:
        migration, redis = self._migration, self._redis
        addresses = f"arena:account:{team}:addresses"
        uploads = keys.account_uploads(team, sha256(f"entry:{team}".encode()).hexdigest()[:32])
        for old in map(json.decode, redis.lrange(migration.old(addresses), 0, -1)):
            reached = {"hosting": old["url"] or _CONNECTED, "connected_bot": old["connected_bot"]}
            self._addresses[old["id"]] = reached
            self._write_hand_in(team, old, reached | {"status": "passed"})
        for id in map(bytes.decode, redis.zrange(migration.old(uploads), 0, -1)):
            old = json.decode(redis.get(migration.old(keys.upload(id))))
            awaits_check = bool(redis.hdel(self._editable(keys.PENDING_UPLOADS), id))
            if awaits_check:
                redis.hset(migration.new(keys.UNCHECKED_HAND_INS), id, team)
            self._write_hand_in(team, old, self._about_upload(old, awaits_check))
            redis.zrem(self._editable(keys.account_uploads(team)), id)
            redis.sadd(migration.new(keys.TEAMS_TO_RECHECK), team)  # Its check played no whole game.
            migration.remove(keys.upload(id))
            migration.keep_hold()
        migration.remove(addresses, uploads)

    def _about_upload(self, old: Document, awaits_check: bool) -> Document:
        if old["version"]:
            versions = self._migration.old(keys.bot_versions(old["bot_id"]))
            files = json.decode(self._redis.lindex(versions, old["version"] - 1))["upload"]
        else:
            files = {name: old[name] for name in ("sha256", "bot", "size")}
            files |= {"type": "uploaded", "built_sha256": old["sha256"]}
        kept = ("status", "attempts", "attempted_at", "checked_at", "message", "decision_ms")
        return {name: old[name] for name in kept} | {
            "hosting": files,
            "file_name": None if old["bot"].startswith(".") else old["bot"].partition("?")[0],
            "limits": old["check"],
            "is_given_up": old["status"] == "error" and not awaits_check,
        }

    def _write_hand_in(self, team: int, old: Document, fields: Document) -> None:
        # Format 2 didn't keep the stage of an appeal's hand-in. If it never played, that stays unknown.
        appeal_in = self._appealed.get(old["id"], "") if old["for_appeal"] else None
        hand_in = {"id": old["id"], "team": team, "arrived_at": old["arrived_at"], "appeal_in": appeal_in}
        self._write(keys.hand_ins(team), old["id"], hand_in | fields)

    def _remove_entry_bot(self, id: str, bot: Document) -> None:
        """Its notes stay under its id, which its games have."""
        self._redis.hdel(self._editable(keys.BOTS), id)
        self._redis.hdel(self._editable(keys.BOT_NAMES), bot["name"])
        self._redis.srem(self._editable(keys.account_bots(bot["owner_id"])), id)
        self._migration.remove(keys.bot_versions(int(id)))
        self._migration.keep_hold()

    def _split_stage(self, name: str, stage: Document, members: dict[int, int]) -> list[str]:
        """Store a stage's tables as results. Give the tournaments of its last."""
        tables, ids, playing = stage.pop("tables"), [], []
        for table in tables:
            ids.append(id := secrets.token_hex(8))
            result = table | {"id": id, "members": members, "entries": self._entries(table["entries"])}
            played = {team: entry["id"] for team, entry in table["entries"].items()}
            fields = {"json": json.encode(result), "entries": json.encode(played)}
            by_person = {f"member:{person}": team for person, team in members.items()}
            self._redis.hset(self._migration.new(keys.result(id)), mapping={**fields, **by_person})
            playing = [part["tournament"] for part in (*table["parts"], table["marks"]) if part]
            self._migration.keep_hold()
        # An extension was taken away by setting it to the deadline.
        extensions = {team: until for team, until in stage["extensions"].items() if until > stage["deadline"]}
        stage |= {"extensions": extensions, "results": ids, "playing": playing}
        self._write(keys.STAGES, name, stage | {"played_at": tables[0]["created_at"] if tables else None})
        return playing

    def _upgrade_knockouts(self) -> list[str]:
        """Give the tournaments that they are playing."""
        knockouts = self._read_hash(keys.KNOCKOUTS)
        for name, knockout in knockouts.items():
            knockout |= {"result": knockout.pop("table"), "entries": self._entries(knockout["entries"])}
            self._write(keys.KNOCKOUTS, name, knockout)
        return [each["playing"]["tournament"] for each in knockouts.values() if each["playing"]]

    def _entries(self, old: dict[str, Document]) -> dict[str, Document]:
        return {
            team: {name: entry[name] for name in ("id", "number", "arrived_at", "first_part")}
            | ({"hosting": entry["upload"]} if entry["upload"] else self._addresses[entry["id"]])
            for team, entry in old.items()
        }

    def _cancel(self, id: str, status: str) -> None:
        """Cancel, as lua/cancel.lua does, a tournament that a crash left with no stage or knockout."""
        redis, stored = self._redis, self._migration.new(keys.tournament(id))
        progress = json.decode(redis.hget(self._editable(keys.QUEUE), id))
        progress.pop("wanted", None)
        self._write(keys.QUEUE, id, progress | {"cancelled": True, "left": 0})
        redis.hset(stored, "status", "cancelled")
        redis.zrem(self._editable(keys.private_list(status)), id)
        redis.zadd(self._editable(keys.private_list("cancelled")), {id: int(redis.hget(stored, "place"))})
        redis.srem(self._editable(keys.account_tournaments(ADMIN.id)), id)

    def _read_hash(self, key: str) -> dict[str, Document]:
        stored = self._redis.hscan_iter(self._migration.old(key))
        return {field.decode(): json.decode(document) for field, document in stored}

    def _write(self, key: str, field: str | int, document: Document) -> None:
        self._redis.hset(self._migration.new(key), field, json.encode(document))

    def _editable(self, key: str) -> str:
        """Name a draft that began as a copy of the old key. If it is emptied, the old key goes too."""
        self._migration.remove(key)
        return self._migration.copy(key)
