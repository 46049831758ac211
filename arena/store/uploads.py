"""Stores uploads, from their arrival to their outcome. Their records are kept for ever, as receipts."""

import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from hashlib import sha256

from msgspec import json
from msgspec.structs import replace

from arena.core.errors import TooMany
from arena.core.model import Page, StoredAccount, StoredUpload, Uploaded
from arena.core.names import name_key
from arena.store import keys
from arena.store.bots import NextVersion, Quota, check_next_version
from arena.store.changes import note_change
from arena.store.database import DAY_S, Database, RedisClient, today
from arena.store.files import FileSet, FilesToAdd, FilesToRelease, StorageLimits
from arena.store.idempotency import IdempotentRequest
from arena.store.scripts import STREAK_CHANGE

MAX_PENDING_PER_ACCOUNT = 8
MAX_PENDING = 2000


@dataclass(frozen=True)
class UploadQuota:
    storage: StorageLimits
    uploads_a_day: int | None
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
            check_next_version(pipe, account, upload.name, quota.bots)
            _check_counts(pipe, upload, quota.uploads_a_day)
            adding = FilesToAdd(pipe, account, files, quota.storage)
            pipe.multi()
            adding.write()
            _put(pipe, upload)
            for index in (keys.account_uploads(account), _index_of(account, upload.name)):
                pipe.zadd(index, {upload.id: upload.arrived_at})
            pipe.hincrby(sent_today, _kind_of(upload), 1).expire(sent_today, DAY_S)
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

    def pending(self, account: int | None = None) -> list[StoredUpload]:
        """List the uploads that wait for their check, or one account's, the first to arrive first."""
        return _pending(self._database.redis, account)

    def begin_attempt(self, id: str) -> StoredUpload | None:
        """Note that its check is starting. Like each method below, it does nothing unless it is pending."""

        def change(pipe: RedisClient, upload: StoredUpload) -> StoredUpload:
            pipe.multi()
            return replace(upload, attempts=upload.attempts + 1, attempted_at=time.time())

        return self._change_if_pending(id, change)

    def accept(
        self, id: str, built: FileSet | None, quota: UploadQuota, decision_ms: float
    ) -> StoredUpload | None:
        """Make the upload its bot's next version, or a new bot. Raises Conflict if that can't be done now."""

        def change(pipe: RedisClient, upload: StoredUpload) -> StoredUpload:
            files = Uploaded(upload.sha256, built.sha256 if built else upload.sha256, upload.bot, upload.size)
            version = NextVersion(pipe, _owner_of(upload), upload.name, quota.bots)
            adding = built and FilesToAdd(pipe, upload.owner_id, built, quota.storage)
            pipe.multi()
            if adding:
                adding.write()
            bot = version.write(upload.settings | {"hosting": files}, upload.label)
            pipe.hdel(keys.STREAKS, bot.id).hdel(keys.PROBES, bot.id)  # It has just answered, so it is up.
            note_change(pipe, keys.QUEUE_CHANGES, f"{STREAK_CHANGE}{bot.id}")
            return replace(
                upload,
                status="passed",
                checked_at=time.time(),
                bot_id=bot.id,
                version=bot.version,
                decision_ms=decision_ms,
            )

        return self._change_if_pending(id, change)

    def reject(self, id: str, message: str) -> StoredUpload | None:
        """Record that it failed, and free its files."""

        def change(pipe: RedisClient, upload: StoredUpload) -> StoredUpload:
            releasing = FilesToRelease(pipe, upload.owner_id, upload.sha256)
            pipe.multi()
            releasing.write()
            return replace(upload, status="failed", checked_at=time.time(), message=message)

        return self._change_if_pending(id, change)

    def give_up(self, id: str, message: str) -> StoredUpload | None:
        """Record that the arena could not check it. Its files are kept, since they may have been on time."""

        def change(pipe: RedisClient, upload: StoredUpload) -> StoredUpload:
            pipe.multi()
            return replace(upload, status="error", checked_at=time.time(), message=message)

        return self._change_if_pending(id, change)

    def _change_if_pending(
        self, id: str, changed: Callable[[RedisClient, StoredUpload], StoredUpload]
    ) -> StoredUpload | None:
        def change(pipe: RedisClient) -> StoredUpload | None:
            upload = next(iter(_read(pipe, [id])), None)
            if upload is None or upload.status != "pending":
                return None
            _put(pipe, upload := changed(pipe, upload))
            return upload

        return self._database.transact(change, keys.upload(id))


def _read(redis: RedisClient, ids: Iterable[str]) -> list[StoredUpload]:
    documents = redis.mget(names) if (names := list(map(keys.upload, ids))) else []
    return [json.decode(document, type=StoredUpload) for document in documents if document]


def _put(pipe: RedisClient, upload: StoredUpload) -> None:
    pipe.set(keys.upload(upload.id), json.encode(upload))
    if upload.status == "pending":
        pipe.hset(keys.PENDING_UPLOADS, upload.id, upload.owner_id)
    else:
        pipe.hdel(keys.PENDING_UPLOADS, upload.id)


def _pending(redis: RedisClient, account: int | None) -> list[StoredUpload]:
    owners = redis.hgetall(keys.PENDING_UPLOADS)
    uploads = _read(redis, [id.decode() for id, owner in owners.items() if account in (None, int(owner))])
    return sorted((each for each in uploads if each.status == "pending"), key=lambda each: each.arrived_at)


def _owner_of(upload: StoredUpload) -> StoredAccount:
    return StoredAccount(upload.owner_id, upload.owner, 0)


def _index_of(account: int, name: str) -> str:
    return keys.account_uploads(account, sha256(name_key(name).encode()).hexdigest()[:32])


def _kind_of(upload: StoredUpload) -> str:
    return "urgent" if upload.urgent else "ordinary"


def _check_counts(redis: RedisClient, upload: StoredUpload, uploads_a_day: int | None) -> None:
    """Urgent uploads are counted apart, so that practice never stands in their way."""
    sent = redis.hget(keys.account_uploads_today(upload.owner_id, today()), _kind_of(upload))
    if uploads_a_day and int(sent or 0) >= uploads_a_day:
        raise TooMany(
            f"An account may upload {uploads_a_day} times a day (ARENA_VERSIONS_PER_DAY). "
            "Try again after midnight UTC.",
            DAY_S - time.time() % DAY_S,
        )
    if (
        sum(each.urgent == upload.urgent for each in _pending(redis, upload.owner_id))
        >= MAX_PENDING_PER_ACCOUNT
    ):
        raise TooMany(f"You have {MAX_PENDING_PER_ACCOUNT} uploads waiting for their check. Let one end.", 5)
    if not upload.urgent and redis.hlen(keys.PENDING_UPLOADS) >= MAX_PENDING:
        raise TooMany(f"{MAX_PENDING:,} uploads are waiting for their check. Try again in a minute.", 60)
