"""Stores uploads, from their arrival to their outcome. Their records are kept for ever, as receipts."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from hashlib import sha256

from msgspec import json
from msgspec.structs import replace

from arena.core import clock
from arena.core.errors import Conflict, TooMany
from arena.core.model import Page, StoredBot, StoredUpload, StoredVersion, Uploaded
from arena.core.names import name_key
from arena.store import keys
from arena.store.accounts import read_account
from arena.store.bots import NextVersion, Quota, check_next_version, put_bot, read_bot, read_versions
from arena.store.changes import note_change
from arena.store.database import DAY_S, Database, RedisClient, today
from arena.store.files import FileSet, FilesToAdd, FilesToRelease, StorageLimits, read_listing
from arena.store.idempotency import IdempotentRequest
from arena.store.scripts import STREAK_CHANGE

MAX_PENDING_PER_ACCOUNT = 8
MAX_PENDING = 2000

_UPLOADS_AT_ONCE = 500


@dataclass(frozen=True)
class UploadQuota:
    storage: StorageLimits
    bots: Quota | None


class UploadStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(
        self,
        upload: StoredUpload,
        files: FileSet,
        quota: UploadQuota,
        request: IdempotentRequest | None = None,
    ) -> StoredUpload:
        """Store a pending upload with its files, or nothing. A repeated request gives the earlier one."""
        account, sent_today = upload.owner_id, keys.account_uploads_today(upload.owner_id, today())

        def change(pipe: RedisClient) -> StoredUpload:
            if request and (id := request.earlier_result(pipe)):
                return _read(pipe, [id])[0]
            read_account(pipe, account)  # It may have been deleted while the files came.
            check_next_version(pipe, account, upload.name, quota.bots)
            _check_counts(pipe, upload, quota.bots.versions_a_day if quota.bots else None)
            adding = FilesToAdd(pipe, account, files, quota.storage)
            pipe.multi()
            adding.write()
            _put(pipe, upload)
            for index in (keys.account_uploads(account), _index_of(account, upload.name)):
                pipe.zadd(index, {upload.id: upload.arrived_at})
            pipe.incr(sent_today).expire(sent_today, DAY_S)
            if request:
                request.remember(pipe, upload.id)
            return upload

        return self._database.transact(change, sent_today)

    def get(self, id: str) -> StoredUpload | None:
        return next(iter(_read(self._database.redis, [id])), None)

    def listed(
        self, account: int, name: str | None = None, limit: int | None = None, cursor: int | None = None
    ) -> Page[StoredUpload]:
        """List an account's uploads, or those under one bot's name, the last to arrive first."""
        index, start = _index_of(account, name) if name else keys.account_uploads(account), cursor or 0
        ids = self._database.redis.zrevrange(index, start, start + limit if limit else -1)
        uploads = _read(self._database.redis, [id.decode() for id in ids[:limit]])
        return Page(uploads, start + limit if limit and len(ids) > limit else None)

    def unsettled(self, account: int | None = None) -> list[StoredUpload]:
        """List the uploads that are still to be checked, or one account's, the first to arrive first.

        Those are the pending ones, and those in `error` that will be tried again.
        """
        return _unsettled(self._database.redis, account)

    def begin_attempt(self, id: str) -> StoredUpload | None:
        """Note that its check is starting. Like each method below, it does nothing unless it is unsettled."""

        def change(pipe: RedisClient, upload: StoredUpload) -> StoredUpload:
            pipe.multi()
            return replace(upload, attempts=upload.attempts + 1, attempted_at=clock.now())

        return self._change_if_unsettled(id, change)

    def accept(self, id: str, built: FileSet | None, quota: UploadQuota) -> StoredUpload | None:
        """Make the upload its bot's next version, or a new bot. Raises Conflict if that can't be done now.

        If it is the code that the bot runs already, the version stays, and only the settings change.
        """

        def change(pipe: RedisClient, upload: StoredUpload) -> StoredUpload:
            before = check_next_version(pipe, upload.owner_id, upload.name, quota.bots)
            if upload.status == "error" and before:
                _refuse_if_overtaken(pipe, upload, before)
            if before and _runs_the_same_code(pipe, before, upload, built):
                bot = _keep_version(pipe, before, upload, built, quota)
                if isinstance(bot.hosting, Uploaded) and bot.hosting != before.hosting:
                    upload = replace(upload, rebuilt_sha256=bot.hosting.built_sha256)
                message = f"These are the files of version {bot.version}, which stays, with its rating."
            else:
                bot, message = _write_version(pipe, upload, built, quota), None
            pipe.hdel(keys.STREAKS, bot.id).hdel(keys.PROBES, bot.id)  # It has just answered, so it is up.
            note_change(pipe, keys.QUEUE_CHANGES, f"{STREAK_CHANGE}{bot.id}")
            return replace(
                upload,
                status="passed",
                checked_at=clock.now(),
                message=message,
                bot_id=bot.id,
                version=bot.version,
            )

        return self._change_if_unsettled(id, change)

    def reject(self, id: str, message: str) -> StoredUpload | None:
        """Record that it failed, and free its files."""

        def change(pipe: RedisClient, upload: StoredUpload) -> StoredUpload:
            releasing = FilesToRelease(pipe, upload.owner_id, upload.sha256)
            pipe.multi()
            releasing.write()
            return replace(upload, status="failed", checked_at=clock.now(), message=message)

        return self._change_if_unsettled(id, change)

    def note_error(self, id: str, message: str, is_final: bool) -> StoredUpload | None:
        """Record that the arena could not check it. If it won't be tried again, free its files."""

        def change(pipe: RedisClient, upload: StoredUpload) -> StoredUpload:
            releasing = FilesToRelease(pipe, upload.owner_id, upload.sha256) if is_final else None
            pipe.multi()
            if releasing:
                releasing.write()
                pipe.hdel(keys.PENDING_UPLOADS, id)
            return replace(upload, status="error", checked_at=clock.now(), message=message)

        return self._change_if_unsettled(id, change)

    def delete_files(
        self, id: int, choose: Callable[[StoredBot, list[StoredVersion]], Collection[int]]
    ) -> None:
        """Delete the files of those of a bot's versions that `choose` gives, as the bot is at that moment."""

        def change(pipe: RedisClient) -> None:
            bot, stored = read_bot(pipe, id), read_versions(pipe, id)
            chosen = set(choose(bot, stored))
            versions = {
                each.version: each
                for each in stored
                if each.version in chosen and each.upload and not each.are_files_deleted
            }
            # Each upload that passed has a use of its own files, and each build that differs has one of its.
            uploads = [each for each in _uploads_of(pipe, bot) if each.version in versions]
            made = [each.upload for each in versions.values() if each.upload]
            releasing = FilesToRelease(
                pipe,
                bot.owner_id,
                *(each.sha256 for each in uploads),
                *(each.rebuilt_sha256 for each in uploads if each.rebuilt_sha256),
                *(files.built_sha256 for files in made if files.built_sha256 != files.sha256),
            )
            pipe.multi()
            releasing.write()
            for number, version in versions.items():
                pipe.lset(
                    keys.bot_versions(id), number - 1, json.encode(replace(version, are_files_deleted=True))
                )
                pipe.set(keys.COMPACTION_DUE, 1)

        self._database.transact(change, keys.bot_versions(id))

    def _change_if_unsettled(
        self, id: str, changed: Callable[[RedisClient, StoredUpload], StoredUpload]
    ) -> StoredUpload | None:
        def change(pipe: RedisClient) -> StoredUpload | None:
            found = _read(pipe, [id])
            if not found or not pipe.hexists(keys.PENDING_UPLOADS, id):
                return None
            _put(pipe, upload := changed(pipe, found[0]))
            return upload

        return self._database.transact(change, keys.upload(id), keys.EDITS)


class UploadsToRename:
    """Renames a bot's uploads, in a transaction. Make it before `multi()`, and `write` after."""

    def __init__(self, pipe: RedisClient, bot: StoredBot, name: str) -> None:
        self._pipe, self._name, self._old_index = pipe, name, _index_of(bot.owner_id, bot.name)
        pipe.watch(self._old_index, keys.PENDING_UPLOADS)
        self._uploads = _read(pipe, map(bytes.decode, pipe.zrange(self._old_index, 0, -1)))

    def write(self) -> None:
        self._pipe.unlink(self._old_index)
        for upload in self._uploads:
            self._pipe.set(keys.upload(upload.id), json.encode(replace(upload, name=self._name)))
            self._pipe.zadd(_index_of(upload.owner_id, self._name), {upload.id: upload.arrived_at})


def erase_some_uploads(pipe: RedisClient, account: int) -> bool:
    """Remove some of a deleted account's receipts, and call `multi()`. If it has none, only give False."""
    ids = [id.decode() for id in pipe.zrange(keys.account_uploads(account), 0, _UPLOADS_AT_ONCE - 1)]
    if not ids:
        return False
    indexes = {_index_of(account, upload.name) for upload in _read(pipe, ids)}
    pipe.multi()
    pipe.unlink(*indexes, *map(keys.upload, ids)).zrem(keys.account_uploads(account), *ids)
    return True


def _uploads_of(redis: RedisClient, bot: StoredBot) -> list[StoredUpload]:
    """List the uploads that passed as this bot's."""
    ids = redis.zrange(_index_of(bot.owner_id, bot.name), 0, -1)
    return [upload for upload in _read(redis, map(bytes.decode, ids)) if upload.bot_id == bot.id]


def _keep_version(
    pipe: RedisClient, bot: StoredBot, upload: StoredUpload, built: FileSet | None, quota: UploadQuota
) -> StoredBot:
    """Give a bot the build that has just passed, since its old one may no longer run on this arena's workers.

    Call it before `multi()`, which it calls.
    """
    files, adding = bot.hosting, None
    assert isinstance(files, Uploaded)
    if built and built.sha256 != files.built_sha256:
        adding = FilesToAdd(pipe, upload.owner_id, built, quota.storage)
        files = replace(files, built_sha256=built.sha256)
    pipe.multi()
    if adding:
        adding.write()
    put_bot(pipe, bot := replace(bot, hosting=files, **upload.settings))
    return bot


def _write_version(
    pipe: RedisClient, upload: StoredUpload, built: FileSet | None, quota: UploadQuota
) -> StoredBot:
    """Call it before `multi()`, which it calls."""
    files = Uploaded(upload.sha256, built.sha256 if built else upload.sha256, upload.bot, upload.size)
    version = NextVersion(pipe, upload.owner_id, upload.name, quota.bots)
    is_new = built and built.sha256 != upload.sha256
    adding = FilesToAdd(pipe, upload.owner_id, built, quota.storage) if built and is_new else None
    pipe.multi()
    if adding:
        adding.write()
    return version.write(upload.settings | {"hosting": files}, upload.label)


def _runs_the_same_code(
    redis: RedisClient, bot: StoredBot, upload: StoredUpload, built: FileSet | None
) -> bool:
    """Whether a bot runs these very files and parameters.

    Two builds of them may differ, as by a date. That matters only if the bot's own build took a file for up
    to date that this one has made again, since the bot then runs older code than its sources.
    """
    files = bot.hosting
    if (
        bot.retired
        or not isinstance(files, Uploaded)
        or (files.sha256, files.bot) != (upload.sha256, upload.bot)
    ):
        return False
    sent, running = (
        {file.path: file for file in read_listing(redis, name)} for name in (files.sha256, files.built_sha256)
    )
    changed = [file.path for file in (built.listing if built else ()) if sent.get(file.path, file) != file]
    return not any(running.get(path) == sent[path] for path in changed)


def _refuse_if_overtaken(redis: RedisClient, upload: StoredUpload, bot: StoredBot) -> None:
    """An upload that is checked late must not undo what its owner has done with the bot since."""
    later_ids = redis.zrangebyscore(_index_of(upload.owner_id, upload.name), f"({upload.arrived_at}", "+inf")
    later = _read(redis, [id.decode() for id in later_ids])
    newest = json.decode(redis.lindex(keys.bot_versions(bot.id), -1) or b"", type=StoredVersion)
    has_moved = not newest.upload and newest.created_at > upload.arrived_at
    if bot.retired or has_moved or any(each.status == "passed" for each in later):
        raise Conflict(
            f"The arena could check this upload only now, and {bot.name} has since had a newer version or is"
            " retired. To play these files, send them again."
        )


def _read(redis: RedisClient, ids: Iterable[str]) -> list[StoredUpload]:
    documents = redis.mget(names) if (names := list(map(keys.upload, ids))) else []
    return [json.decode(document, type=StoredUpload) for document in documents if document]


def _put(pipe: RedisClient, upload: StoredUpload) -> None:
    pipe.set(keys.upload(upload.id), json.encode(upload))
    if upload.status == "pending":
        pipe.hset(keys.PENDING_UPLOADS, upload.id, upload.owner_id)
    elif upload.status != "error":
        pipe.hdel(keys.PENDING_UPLOADS, upload.id)


def _unsettled(redis: RedisClient, account: int | None) -> list[StoredUpload]:
    owners = redis.hgetall(keys.PENDING_UPLOADS)
    uploads = _read(redis, [id.decode() for id, owner in owners.items() if account in (None, int(owner))])
    return sorted(uploads, key=lambda each: each.arrived_at)


def _index_of(account: int, name: str) -> str:
    return keys.account_uploads(account, sha256(name_key(name).encode()).hexdigest()[:32])


def _check_counts(redis: RedisClient, upload: StoredUpload, uploads_a_day: int | None) -> None:
    sent = redis.get(keys.account_uploads_today(upload.owner_id, today()))
    if uploads_a_day and int(sent or 0) >= uploads_a_day:
        raise TooMany(
            f"An account may upload {uploads_a_day} times a day (ARENA_VERSIONS_PER_DAY). "
            "Try again after midnight UTC.",
            DAY_S - clock.now() % DAY_S,
        )
    pending = [each for each in _unsettled(redis, upload.owner_id) if each.status == "pending"]
    if len(pending) >= MAX_PENDING_PER_ACCOUNT:
        raise TooMany(f"You have {MAX_PENDING_PER_ACCOUNT} uploads waiting for their check. Let one end.", 5)
    if redis.hlen(keys.PENDING_UPLOADS) >= MAX_PENDING:
        raise TooMany(f"{MAX_PENDING:,} uploads are waiting for their check. Try again in a minute.", 60)
