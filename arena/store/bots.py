"""Stores bots and their versions."""

import time
from dataclasses import dataclass
from typing import Any

from msgspec import json
from msgspec.structs import replace

from arena.core.errors import Conflict, TooMany
from arena.core.model import FORFEITS_TO_GO_DOWN, StoredAccount, StoredBot, StoredVersion, Uploaded
from arena.core.names import name_key
from arena.store import keys
from arena.store.database import DAY_S, Database, RedisClient, today
from arena.store.idempotency import IdempotentRequest


@dataclass(frozen=True)
class Quota:
    bots: int
    versions_a_day: int | None


@dataclass(frozen=True)
class BotDirectory:
    """Every bot, retired ones too, in the order of registration."""

    serial: int
    bots: dict[int, StoredBot]
    names: dict[str, StoredBot]

    def named(self, name: str) -> StoredBot | None:
        return self.names.get(name_key(name))


class BotStore:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._directory = BotDirectory(0, {}, {})

    def directory(self, serial: int | None = None) -> BotDirectory:
        """Give every bot, from a cache that lasts until one changes. Pass the bots' serial if you have it."""
        if serial is None:
            [serial] = self._database.serials(keys.BOTS_SERIAL)
        directory = self._directory
        if serial != directory.serial:
            directory = self._directory = self._read_directory()
        return directory

    def check_can_create(self, owner: StoredAccount, name: str, quota: Quota | None) -> None:
        """Raise what `create` would, were it called now."""
        _check_claim(self._database.redis, owner.id, name, quota)
        _check_versions(self._database.redis, owner.id, quota)

    def create(
        self,
        owner: StoredAccount,
        name: str,
        fields: dict[str, Any],
        quota: Quota | None,
        label: str | None = None,
    ) -> StoredBot:
        """Store a new bot. The owner's retired bot of this name comes back instead, as its next version."""

        def change(pipe: RedisClient) -> StoredBot:
            _check_claim(pipe, owner.id, name, quota)
            version = NextVersion(pipe, owner, name, quota)
            pipe.multi()
            return version.write(fields, label)

        return self._database.transact(change, keys.BOTS, keys.ACCOUNTS)

    def update(
        self,
        id: int,
        changes: dict[str, Any],
        new_version: bool = False,
        label: str | None = None,
        quota: Quota | None = None,
        request: IdempotentRequest | None = None,
    ) -> StoredBot:
        """Change a bot's fields. If the request has been sent before, give the version that it made then."""

        def change(pipe: RedisClient) -> StoredBot:
            bot = replace(json.decode(pipe.hget(keys.BOTS, id), type=StoredBot), **changes)
            if request and (version := request.earlier_result(pipe)):
                return replace(bot, version=int(version))
            if new_version:
                _check_versions(pipe, bot.owner_id, quota)
            pipe.multi()
            if new_version:
                bot = replace(bot, version=bot.version + 1)
                _add_version(pipe, bot, label)
            if request:
                request.remember(pipe, bot.version)
            put_bot(pipe, bot)
            return bot

        return self._database.transact(change, keys.BOTS)

    def versions(self, id: int) -> list[StoredVersion]:
        """List a bot's versions, the oldest first."""
        documents = self._database.redis.lrange(keys.bot_versions(id), 0, -1)
        return [json.decode(document, type=StoredVersion) for document in documents]

    def _read_directory(self) -> BotDirectory:
        """Read every bot, without MULTI, which a full Redis 6.2 refuses.

        The serial is read first, so a change halfway through only makes the result stale.
        """
        pipe = self._database.redis.pipeline(transaction=False)
        serial, streaks, documents = (
            pipe.hget(keys.SERIALS, keys.BOTS_SERIAL).hgetall(keys.STREAKS).hvals(keys.BOTS).execute()
        )
        stored = json.decode(b"[%b]" % b",".join(documents), type=list[StoredBot])
        bots = {bot.id: bot for bot in sorted(stored, key=lambda bot: bot.id)}
        for id, streak in streaks.items():
            if int(streak) >= FORFEITS_TO_GO_DOWN:
                bots[int(id)] = replace(bots[int(id)], down=True)
        return BotDirectory(
            int(serial or 0), bots, {name_key(bot.name): bot for bot in bots.values() if not bot.is_entry}
        )


class NextVersion:
    """Makes the next version of an account's bot of some name, or a new bot, as part of a transaction.

    Make it before `multi()`, when it raises any refusal, and `write` after. Watch BOTS and ACCOUNTS.
    """

    def __init__(self, pipe: RedisClient, owner: StoredAccount, name: str, quota: Quota | None) -> None:
        self._pipe, self._owner, self._name = pipe, owner, name
        self._before = before = _named(pipe, name)
        if not before or before.retired or before.owner_id != owner.id:
            _check_claim(pipe, owner.id, name, quota)
        _check_versions(pipe, owner.id, quota)
        self._id: int = before.id if before else pipe.hlen(keys.BOTS) + 1
        self._version = before.version + 1 if before else 1
        if stored := pipe.hget(keys.ACCOUNTS, owner.id):  # It may have been disabled during the bot's check.
            self._owner = json.decode(stored, type=StoredAccount)

    def write(self, fields: dict[str, Any], label: str | None) -> StoredBot:
        """A retired bot comes back with only these fields. Any other keeps those that are left out."""
        if self._before and not self._before.retired:
            bot = replace(self._before, version=self._version, **fields)
        else:
            bot = StoredBot(
                id=self._id, name=self._name, version=self._version, owner_id=self._owner.id,
                owner=self._owner.name, created_at=time.time(), disabled=self._owner.disabled, **fields,
            )  # fmt: skip
            self._pipe.hset(keys.BOT_NAMES, name_key(bot.name), bot.id)
        _add_version(self._pipe, bot, label)
        put_bot(self._pipe, bot)
        return bot


def put_bot(pipe: RedisClient, bot: StoredBot) -> None:
    pipe.hset(keys.BOTS, bot.id, json.encode(bot))
    (pipe.srem if bot.retired else pipe.sadd)(keys.account_bots(bot.owner_id), bot.id)
    pipe.hincrby(keys.SERIALS, keys.BOTS_SERIAL, 1)


def _named(redis: RedisClient, name: str) -> StoredBot | None:
    id = redis.hget(keys.BOT_NAMES, name_key(name))
    return json.decode(redis.hget(keys.BOTS, id), type=StoredBot) if id else None


def _check_claim(redis: RedisClient, owner: int, name: str, quota: Quota | None) -> None:
    """Raise Conflict unless the owner may give the name to a new bot."""
    holder = _named(redis, name)
    if holder and holder.owner_id != owner:
        raise Conflict.field(
            "name", f"The name {holder.name} is taken by another account's bot. Choose another."
        )
    if holder and not holder.retired:
        raise Conflict.field(
            "name", f"You already have a bot named {holder.name}. Change that one, or choose another name."
        )
    if quota and redis.scard(keys.account_bots(owner)) >= quota.bots:
        raise Conflict(f"An account may have {quota.bots} bots (ARENA_BOTS_PER_ACCOUNT). Retire one first.")


def _check_versions(redis: RedisClient, owner: int, quota: Quota | None) -> None:
    made = int(redis.get(keys.account_versions(owner, today())) or 0)
    if quota and quota.versions_a_day and made >= quota.versions_a_day:
        raise TooMany(
            f"An account may make {quota.versions_a_day} new bots and versions a day "
            "(ARENA_VERSIONS_PER_DAY). Try again after midnight UTC.",
            DAY_S - time.time() % DAY_S,
        )


def _add_version(pipe: RedisClient, bot: StoredBot, label: str | None) -> None:
    upload = bot.hosting if isinstance(bot.hosting, Uploaded) else None
    pipe.rpush(keys.bot_versions(bot.id), json.encode(StoredVersion(bot.version, label, time.time(), upload)))
    made = keys.account_versions(bot.owner_id, today())
    pipe.incr(made).expire(made, DAY_S)
