"""Frees what is left of a deleted tournament or account, a little at a time, and then Redis's files.

Each `erase_some_of_...` is a step of recount.py's. It calls `multi()`, and says whether there is more to do.
"""

import secrets
from contextlib import suppress

from msgspec import msgpack
from redis import ResponseError

from arena.core.model import StoredTournament
from arena.store import keys
from arena.store.database import Database, RedisClient
from arena.store.files import release_some_of_account
from arena.store.packing import decompress
from arena.store.recording import StoredFault
from arena.store.scripts import run_in
from arena.store.uploads import erase_some_uploads

_ITEMS_AT_ONCE = 2000
_DRAFT_KEPT_S = 3600
_COMPACT_EVERY_S = 60


def erase_some_of_tournament(pipe: RedisClient, tournament: StoredTournament) -> bool:
    """Take its games out of one bot's list. When no list is left, remove its own keys."""
    id = tournament.id
    if found := pipe.srandmember(keys.lists_to_clear(id)):
        _remove_games_from(pipe, found.decode(), id)
        pipe.srem(keys.lists_to_clear(id), found)
        return True
    for bot in tournament.entrants:
        if pipe.exists(keys.tournament_index(id, bot, None)):
            _remove_details(pipe, bot, id)
            results = None, "win", "draw", "loss", "fault"
            pipe.unlink(*(keys.tournament_index(id, bot, result) for result in results))
            return True
    pipe.multi()
    pipe.unlink(keys.tournament_index(id, None, None), keys.tournament_index(id, None, "fault"))
    own_keys = keys.tournament, keys.games, keys.tournament_tally, keys.walkovers, keys.deals, keys.left_out
    pipe.unlink(*(key(id) for key in own_keys)).srem(keys.DELETED_TOURNAMENTS, id)
    pipe.set(keys.COMPACTION_DUE, 1)
    return False


def erase_some_of_account(pipe: RedisClient, account: int) -> bool:
    if erase_some_uploads(pipe, account) or release_some_of_account(pipe, account):
        return True
    pipe.multi()
    pipe.set(keys.COMPACTION_DUE, 1)
    return False


def ask_for_compaction(pipe: RedisClient) -> None:
    """Have Redis's files written anew as soon as all that is being deleted has gone."""
    pipe.set(keys.COMPACTION_AWAITED, secrets.token_hex(8))


def is_compacted(database: Database) -> bool:
    """Say whether what `ask_for_compaction` asked for has been done."""
    if database.redis.exists(keys.COMPACTION_AWAITED):
        return False
    persistence = database.redis.info("persistence")
    is_under_way = persistence.get("aof_rewrite_in_progress") or persistence.get("aof_rewrite_scheduled")
    return not is_under_way and persistence.get("aof_last_bgrewrite_status", "ok") == "ok"


def compact_if_due(database: Database) -> None:
    """After a deletion, have Redis write its files anew. Until then they hold all that it ever stored."""
    redis = database.redis
    awaited = redis.get(keys.COMPACTION_AWAITED)
    if redis.exists(keys.RECOUNTS):
        awaited = None
    if not awaited and (not redis.exists(keys.COMPACTION_DUE) or redis.exists(keys.COMPACTED_LATELY)):
        return
    persistence, disk = redis.info("persistence"), database.disk_space()
    lacks_room = disk and disk.free_bytes < database.memory().used_bytes
    if persistence.get("aof_rewrite_in_progress") or lacks_room:
        return
    redis.pipeline().set(keys.COMPACTED_LATELY, 1, ex=_COMPACT_EVERY_S).delete(keys.COMPACTION_DUE).execute()
    with suppress(ResponseError):  # A Redis that someone else runs may forbid these.
        if persistence.get("aof_enabled"):
            redis.bgrewriteaof()
        if awaited:
            _note_compacted(database, awaited)
        redis.memory_purge()


def _note_compacted(database: Database, awaited: bytes) -> None:
    """End the wait, unless someone has asked again since the files began to be written."""

    def change(pipe: RedisClient) -> None:
        if pipe.get(keys.COMPACTION_AWAITED) == awaited:
            pipe.multi()
            pipe.delete(keys.COMPACTION_AWAITED)

    database.transact(change, keys.COMPACTION_AWAITED)


def _remove_games_from(pipe: RedisClient, key: str, tournament: str) -> None:
    """Copy a list without a tournament's games, and put the copy in its place. LREM would stall Redis."""
    draft, prefix, read = keys.list_draft(secrets.token_hex(8)), f"{tournament}-".encode(), 0
    while ids := pipe.lrange(key, read, read + _ITEMS_AT_ONCE - 1):
        read += len(ids)
        if kept := [id for id in ids if not id.startswith(prefix)]:
            pipe.rpush(draft, *kept)
            pipe.expire(draft, _DRAFT_KEPT_S)
        if len(ids) < _ITEMS_AT_ONCE:
            break
    pipe.multi()
    run_in(pipe, "replace_list", key, draft, read)


def _remove_details(pipe: RedisClient, bot: int, tournament: str) -> None:
    """Remove a bot's notes and faults from a tournament's games. This calls `multi()`."""
    prefix = f"{tournament}-"
    notes = [game for game in pipe.hkeys(keys.bot_notes(bot)) if game.decode().startswith(prefix)]
    faults = [
        stored
        for stored in pipe.lrange(keys.bot_faults(bot), 0, -1)
        if msgpack.decode(decompress(stored), type=StoredFault).game.startswith(prefix)
    ]
    pipe.multi()
    if notes:
        run_in(pipe, "remove_notes", keys.bot_notes(bot), keys.bot_notes_order(bot), *notes)
    for stored in faults:
        pipe.lrem(keys.bot_faults(bot), 0, stored)
