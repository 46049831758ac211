"""Renames, disables and deletes accounts, and renames, unrates and deletes tournaments.

Each is one small transaction, after which readers see the whole change. It leaves what grows with the number
of games or files as a task for recount.py, so a kill loses none of that and no one waits for it.
"""

from collections.abc import Callable, Iterator, Mapping
from typing import Any, TypeVar

from msgspec import json
from msgspec.structs import replace

from arena.core.errors import Conflict, NotFound
from arena.core.model import ADMIN, Connected, StoredAccount, StoredBot, StoredTournament
from arena.core.names import deleted_name, name_key
from arena.store import keys
from arena.store.accounts import read_account
from arena.store.bots import BotStore, put_bot, read_bot
from arena.store.changes import read_watched, remove_watched, write_watched
from arena.store.database import Database, RedisClient
from arena.store.recount import add_task
from arena.store.tournaments import (
    UNKNOWN_TOURNAMENT,
    note_edits,
    put_cancellation,
    put_tournament,
    read_tournament,
)
from arena.store.uploads import UploadsToRename

_TOURNAMENTS_AT_ONCE = 500

T = TypeVar("T")


class ModerationStore:
    def __init__(self, database: Database, bots: BotStore) -> None:
        self._database, self._bots = database, bots

    def change_tournament(self, id: str, **changes: Any) -> StoredTournament:
        """Change a tournament's `name` or `is_taken_out`."""

        def change(pipe: RedisClient) -> StoredTournament:
            old = _existing_tournament(pipe, id)
            new = replace(old, **changes)
            pipe.multi()
            put_tournament(pipe, new)
            if new.is_taken_out != old.is_taken_out:
                add_task(pipe, "tournament", id)
            return new

        return self._edit(change)

    def delete_tournament(self, id: str) -> None:
        """Delete a tournament that has ended."""

        def change(pipe: RedisClient) -> None:
            tournament = _existing_tournament(pipe, id)
            status = pipe.hget(keys.tournament(id), "status").decode()
            pipe.multi()
            put_tournament(pipe, replace(tournament, is_deleted=True))
            pipe.sadd(keys.DELETED_TOURNAMENTS, id)
            for listed in (None, status):
                pipe.zrem(keys.tournament_list(tournament.ladder, listed), id)
            for bot in tournament.entrants:
                pipe.zrem(keys.bot_tournaments(bot, tournament.ladder), id)
            add_task(pipe, "tournament", id)

        self._edit(change)

    def rename_bot(self, id: int, name: str) -> None:
        def change(pipe: RedisClient) -> None:
            bot = read_bot(pipe, id)
            if int(read_watched(pipe, keys.BOT_NAMES, name_key(name)) or id) != id:
                raise Conflict.field("name", f"There is already a bot named {name}. Choose another name.")
            uploads = UploadsToRename(pipe, bot, name)
            tournaments = list(self._tournaments_with_new_names({}, {bot.name: name}))
            pipe.multi()
            remove_watched(pipe, keys.BOT_NAMES, name_key(bot.name))
            write_watched(pipe, keys.BOT_NAMES, name_key(name), id)
            put_bot(pipe, replace(bot, name=name))
            uploads.write()
            for tournament in tournaments:
                put_tournament(pipe, tournament)
            add_task(pipe, "bot", id)

        self._edit(change)

    def change_account(self, id: int, **changes: Any) -> StoredAccount:
        """Change an account's `name` or `disabled`, with its bots. Disabling cancels its tournaments."""

        def change(pipe: RedisClient) -> StoredAccount:
            old, bots = read_account(pipe, id), self._bots_of(pipe, id)
            new = replace(old, **changes)
            holder = read_watched(pipe, keys.ACCOUNT_NAMES, name_key(new.name))
            if int(holder or id) != id or name_key(new.name) == ADMIN.name:
                raise Conflict.field("name", f"There is already an account named {new.name}. Choose another.")
            self._replace_account(pipe, old, new, {})
            for bot in bots:
                put_bot(pipe, replace(bot, owner=new.name, disabled=new.disabled))
                if bot.disabled != new.disabled:
                    add_task(pipe, "bot", bot.id)
            return new

        # Only a name is held elsewhere too, so disabling need not wait its turn among the other edits.
        return (
            self._edit(change, keys.ACCOUNT_NAMES) if "name" in changes else self._database.transact(change)
        )

    def delete_account(self, id: int) -> None:
        """Leave nothing of an account and its bots but their ids, which games refer to and none may reuse."""

        def change(pipe: RedisClient) -> None:
            old, bots = read_account(pipe, id), self._bots_of(pipe, id)
            pipe.watch(keys.account_uploads(id))
            pending = [
                upload for upload, owner in pipe.hgetall(keys.PENDING_UPLOADS).items() if int(owner) == id
            ]
            new = StoredAccount(id, deleted_name(id), 0, disabled=True, is_deleted=True)
            self._replace_account(pipe, old, new, {bot.name: deleted_name(bot.id) for bot in bots})
            pipe.hdel(keys.ACCOUNT_KEYS, old.key_hash)
            for upload in pending:
                pipe.hdel(keys.PENDING_UPLOADS, upload)
            for bot in bots:
                _erase_bot(pipe, bot, new)
            add_task(pipe, "account", id)

        self._edit(change)

    def _edit(self, change: Callable[[RedisClient], T], *watched: str) -> T:
        """Run a transaction that no other edit overlaps, and that makes every cache read its records anew."""

        def noting(pipe: RedisClient) -> T:
            result = change(pipe)
            note_edits(pipe)
            return result

        return self._database.transact(noting, keys.EDITS, *watched)

    def _bots_of(self, pipe: RedisClient, account: int) -> list[StoredBot]:
        """Read all its bots. The retired ones count too: their games are in the ratings."""
        pipe.watch(keys.account_bots(account))
        return [
            read_bot(pipe, id) for id, bot in self._bots.directory().bots.items() if bot.owner_id == account
        ]

    def _replace_account(
        self, pipe: RedisClient, old: StoredAccount, new: StoredAccount, bots_names: Mapping[str, str]
    ) -> None:
        """Call it before `multi()`, which it calls."""
        pipe.watch(keys.account_tournaments(old.id))
        unfinished = pipe.smembers(keys.account_tournaments(old.id)) if new.disabled else ()
        is_renamed = new.name != old.name
        tournaments = list(
            self._tournaments_with_new_names({old.id: new.name}, bots_names) if is_renamed else ()
        )
        pipe.multi()
        pipe.hdel(keys.ACCOUNT_NAMES, name_key(old.name))
        if not new.is_deleted:
            pipe.hset(keys.ACCOUNT_NAMES, name_key(new.name), new.id)
        write_watched(pipe, keys.ACCOUNTS, new.id, json.encode(new))
        for tournament in tournaments:
            put_tournament(pipe, tournament)
        for id in unfinished:
            put_cancellation(pipe, id)

    def _tournaments_with_new_names(
        self, owners: Mapping[int, str], bots: Mapping[str, str]
    ) -> Iterator[StoredTournament]:
        """Give people's tournaments that hold these names, as their owner or as a bot that was left out."""
        redis = self._database.redis
        found = redis.zscan_iter(keys.tournament_list(False, None), count=_TOURNAMENTS_AT_ONCE)
        ids = list({id.decode() for id, _ in found})
        for start in range(0, len(ids), _TOURNAMENTS_AT_ONCE):
            pipe = redis.pipeline(transaction=False)
            for id in ids[start : start + _TOURNAMENTS_AT_ONCE]:
                pipe.hget(keys.tournament(id), "json")
            for document in filter(None, pipe.execute()):
                old = json.decode(document, type=StoredTournament)
                skipped = [replace(each, bot=bots.get(each.bot, each.bot)) for each in old.skipped]
                new = replace(old, owner=owners.get(old.owner_id, old.owner), skipped=skipped)
                if new != old:
                    yield new


def _existing_tournament(pipe: RedisClient, id: str) -> StoredTournament:
    tournament = read_tournament(pipe, id)
    if tournament is None or tournament.is_deleted:
        raise NotFound(UNKNOWN_TOURNAMENT)
    return tournament


def _erase_bot(pipe: RedisClient, bot: StoredBot, owner: StoredAccount) -> None:
    erased = StoredBot(
        id=bot.id, name=deleted_name(bot.id), version=bot.version, owner_id=owner.id, owner=owner.name,
        created_at=0, hosting=Connected(), retired=True, disabled=True, is_deleted=True,
    )  # fmt: skip
    put_bot(pipe, erased)
    remove_watched(pipe, keys.BOT_NAMES, name_key(bot.name))
    pipe.unlink(keys.bot_versions(bot.id), *keys.bot_details(bot.id))
    add_task(pipe, "bot", bot.id)
