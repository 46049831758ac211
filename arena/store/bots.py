"""Stores bots and their versions."""

from dataclasses import dataclass
from typing import Any

from msgspec import json
from msgspec.structs import replace

from arena.core import clock
from arena.core.errors import Conflict, NotFound, TooMany
from arena.core.model import FORFEITS_TO_GO_DOWN, StoredAccount, StoredBot, StoredVersion, Uploaded
from arena.core.names import name_key
from arena.store import keys
from arena.store.accounts import read_account
from arena.store.changes import note_change, read_watched, write_watched
from arena.store.database import DAY_S, Database, RedisClient, today
from arena.store.idempotency import IdempotentRequest
from arena.store.scripts import pairs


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
    mark: bytes = b""
    """The last of `keys.BOT_CHANGES` that it has taken in."""

    def named(self, name: str) -> StoredBot | None:
        return self.names.get(name_key(name))


class BotStore:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._directory = BotDirectory(0, {}, {})

    def directory(self, serial: int | None = None) -> BotDirectory:
        """Give every bot, reading only those that have changed. Pass the bots' serial if you have it."""
        if serial is None:
            [serial] = self._database.serials(keys.BOTS_SERIAL)
        directory = self._directory
        if serial != directory.serial:
            directory = self._directory = self._brought_up_to_date(directory)
        return directory

    def check_can_create(self, owner: StoredAccount, name: str, quota: Quota | None) -> None:
        """Raise what `create` would, were it called now."""
        redis = self._database.redis
        _check_claim(redis, owner.id, self.directory().named(name), quota)
        _check_versions(redis, owner.id, quota)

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
            version = NextVersion(pipe, owner.id, name, quota, must_be_new=True)
            pipe.multi()
            return version.write(fields, label)

        return self._database.transact(change)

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
            bot = replace(read_bot(pipe, id), **changes)
            if request and (version := request.earlier_result(pipe)):
                return replace(bot, version=int(version))
            if new_version:
                _watch_quota(pipe, bot.owner_id, quota)
                _check_versions(pipe, bot.owner_id, quota)
            pipe.multi()
            if new_version:
                bot = replace(bot, version=bot.version + 1)
                _add_version(pipe, bot, label)
            if request:
                request.remember(pipe, bot.version)
            put_bot(pipe, bot)
            return bot

        return self._database.transact(change, *([request.stored_at] if request else []))

    def reserve_ids(self, count: int) -> list[int]:
        """Take ids that no bot will ever have, for entrants that are not registered."""

        def change(pipe: RedisClient) -> list[int]:
            pipe.multi()
            [last] = pipe.hincrby(keys.LAST_NUMBERS, keys.BOTS, count).execute()
            return list(range(last - count + 1, last + 1))

        return self._database.transact(change)

    def versions(self, id: int) -> list[StoredVersion]:
        """List a bot's versions, the oldest first."""
        return read_versions(self._database.redis, id)

    def _brought_up_to_date(self, old: BotDirectory) -> BotDirectory:
        serial, mark, are_all, documents, streaks = self._database.run("changed_bots", old.mark)
        down = {int(id) for id, streak in pairs(streaks) if int(streak) >= FORFEITS_TO_GO_DOWN}
        stored = json.decode(b"[%b]" % b",".join(documents), type=list[StoredBot])
        changed = {bot.id: replace(bot, down=True) if bot.id in down else bot for bot in stored}
        bots, names = ({}, {}) if are_all else (old.bots, old.names)
        renamed = {
            name_key(bots[id].name) for id, bot in changed.items() if bots.get(id, bot).name != bot.name
        }
        if renamed:
            names = {name: bot for name, bot in names.items() if name not in renamed}
        bots = bots | changed
        in_order = sorted(bots)
        if list(bots) != in_order:  # Registrations may end in another order than they began.
            bots = {id: bots[id] for id in in_order}
        names = names | {name_key(bot.name): bot for bot in changed.values()}
        return BotDirectory(serial, bots, names, mark)


class NextVersion:
    """Makes the next version of an account's bot of some name, or a new bot, as part of a transaction.

    Make it before `multi()`, when it raises any refusal, and `write` after. It watches only this name, this
    bot and its owner, so other people's changes never make the transaction start again.
    """

    def __init__(
        self, pipe: RedisClient, owner: int, name: str, quota: Quota | None, must_be_new: bool = False
    ) -> None:
        self._pipe, self._name = pipe, name
        self._before = before = check_next_version(pipe, owner, name, quota, must_be_new)
        # A retry leaves a gap in the ids, so the number of bots says nothing of the next one's.
        self._id: int = before.id if before else pipe.hincrby(keys.LAST_NUMBERS, keys.BOTS)
        self._version = before.version + 1 if before else 1
        self._owner = read_account(pipe, owner)  # It may have changed during the bot's check.

    def write(self, fields: dict[str, Any], label: str | None) -> StoredBot:
        """A retired bot comes back with only these fields. Any other keeps those that are left out."""
        if self._before and not self._before.retired:
            bot = replace(self._before, version=self._version, **fields)
        else:
            bot = StoredBot(
                id=self._id, name=self._name, version=self._version, owner_id=self._owner.id,
                owner=self._owner.name, created_at=clock.now(), disabled=self._owner.disabled, **fields,
            )  # fmt: skip
            write_watched(self._pipe, keys.BOT_NAMES, name_key(bot.name), bot.id)
        _add_version(self._pipe, bot, label)
        put_bot(self._pipe, bot)
        return bot


def check_next_version(
    pipe: RedisClient, owner: int, name: str, quota: Quota | None, must_be_new: bool = False
) -> StoredBot | None:
    """Raise any refusal of a next version under this name, and give the bot that has it, if any."""
    id = read_watched(pipe, keys.BOT_NAMES, name_key(name))
    holder = read_bot(pipe, int(id)) if id else None
    _watch_quota(pipe, owner, quota)
    if must_be_new or not holder or holder.retired or holder.owner_id != owner:
        _check_claim(pipe, owner, holder, quota)
    _check_versions(pipe, owner, quota)
    return holder


def read_bot(pipe: RedisClient, id: int) -> StoredBot:
    """Read a bot before `multi()`. The transaction starts again if another changes it."""
    bot = json.decode(read_watched(pipe, keys.BOTS, id) or b"", type=StoredBot)
    if bot.is_deleted:
        raise NotFound("This bot has been deleted.")
    return bot


def read_versions(redis: RedisClient, bot: int) -> list[StoredVersion]:
    return [json.decode(each, type=StoredVersion) for each in redis.lrange(keys.bot_versions(bot), 0, -1)]


def put_bot(pipe: RedisClient, bot: StoredBot) -> None:
    write_watched(pipe, keys.BOTS, bot.id, json.encode(bot))
    (pipe.srem if bot.retired else pipe.sadd)(keys.account_bots(bot.owner_id), bot.id)
    pipe.hincrby(keys.SERIALS, keys.BOTS_SERIAL, 1)
    note_change(pipe, keys.BOT_CHANGES, bot.id)


def _watch_quota(pipe: RedisClient, owner: int, quota: Quota | None) -> None:
    if quota:
        pipe.watch(keys.account_bots(owner), keys.account_versions(owner, today()))


def _check_claim(redis: RedisClient, owner: int, holder: StoredBot | None, quota: Quota | None) -> None:
    """Raise Conflict unless the owner may have a new bot. `holder` has its name now, if any bot does."""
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
            DAY_S - clock.now() % DAY_S,
        )


def _add_version(pipe: RedisClient, bot: StoredBot, label: str | None) -> None:
    upload = bot.hosting if isinstance(bot.hosting, Uploaded) else None
    pipe.rpush(keys.bot_versions(bot.id), json.encode(StoredVersion(bot.version, label, clock.now(), upload)))
    made = keys.account_versions(bot.owner_id, today())
    pipe.incr(made).expire(made, DAY_S)
