"""Stores accounts, teams' members, the hashes of their keys, and whether sign-up is open."""

from typing import Any

from msgspec import json
from msgspec.structs import replace

from arena.core import clock
from arena.core.errors import Conflict, NotFound
from arena.core.model import ADMIN, StoredAccount, StoredMember
from arena.core.names import name_key
from arena.store import keys
from arena.store.changes import read_watched, write_watched
from arena.store.database import Database, RedisClient

_decode = json.Decoder(StoredAccount).decode


class AccountStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    def create(self, name: str, key_hash: str, staff: bool = False) -> StoredAccount:
        if name_key(name) != ADMIN.name:
            account = StoredAccount(0, name, clock.now(), key_hash, staff=staff)
            fields = json.encode(account).removeprefix(b'{"id":0,')
            if id := self._database.run("sign_up", name_key(name), key_hash, fields):
                return replace(account, id=id)
        raise Conflict.field(
            "name",
            f"There is already an account named {name}. If it is yours and you lost its key, ask the "
            "admin for a new one. Otherwise choose another name.",
        )

    def update(self, id: int, **changes: Any) -> StoredAccount:
        """Change an account's key or role. moderation.py changes what its bots must follow."""

        def change(pipe: RedisClient) -> StoredAccount:
            old = read_account(pipe, id)
            pipe.multi()
            pipe.hdel(keys.ACCOUNT_KEYS, old.key_hash)
            _put(pipe, new := replace(old, **changes))
            return new

        return self._database.transact(change)

    def get(self, id: int) -> StoredAccount:
        return _decode(self._database.redis.hget(keys.ACCOUNTS, id))

    def named(self, name: str) -> StoredAccount | None:
        return self._found_in(keys.ACCOUNT_NAMES, name_key(name))

    def with_key(self, key_hash: str) -> StoredAccount | None:
        return self._found_in(keys.ACCOUNT_KEYS, key_hash)

    def all(self) -> list[StoredAccount]:
        accounts = map(_decode, self._database.redis.hvals(keys.ACCOUNTS))
        return sorted((each for each in accounts if not each.is_deleted), key=lambda account: account.id)

    def member_with_key(self, key_hash: str) -> StoredMember | None:
        id = self._database.redis.hget(keys.MEMBER_KEYS, key_hash)
        return json.decode(self._database.redis.hget(keys.MEMBERS, id), type=StoredMember) if id else None

    def replace_member_key(self, id: int, old_hash: str, new_hash: str) -> None:
        """Replace a member's key. Raises Conflict if it is no longer the old one."""

        def change(pipe: RedisClient) -> None:
            member = json.decode(pipe.hget(keys.MEMBERS, id), type=StoredMember)
            if member.key_hash != old_hash:
                raise Conflict("This key has just been replaced or revoked.")
            pipe.multi()
            put_member(pipe, replace(member, key_hash=new_hash), old_hash)

        self._database.transact(change, keys.MEMBERS)

    def has_teams(self) -> bool:
        return bool(self._database.redis.exists(keys.MEMBERS))

    def is_sign_up_open(self) -> bool:
        """Say whether strangers may sign up. Unless the admin has chosen, they may until there are teams."""
        choice = self._database.redis.get(keys.SIGN_UP)
        return json.decode(choice, type=bool) if choice else not self.has_teams()

    def set_sign_up(self, is_open: bool) -> None:
        def change(pipe: RedisClient) -> None:
            pipe.multi()
            pipe.set(keys.SIGN_UP, json.encode(is_open))

        self._database.transact(change)

    def _found_in(self, index: str, field: str) -> StoredAccount | None:
        id = self._database.redis.hget(index, field)
        return self.get(int(id)) if id else None


def read_account(pipe: RedisClient, id: int) -> StoredAccount:
    """Read an account before `multi()`, or raise NotFound. The transaction starts again if it changes."""
    document = read_watched(pipe, keys.ACCOUNTS, id)
    account = _decode(document) if document else ADMIN
    if account.is_deleted or account.id != id:
        raise NotFound("This account has been deleted.")
    return account


def put_new_account(pipe: RedisClient, account: StoredAccount) -> None:
    pipe.hset(keys.ACCOUNT_NAMES, name_key(account.name), account.id)
    _put(pipe, account)


def put_member(pipe: RedisClient, member: StoredMember, old_key_hash: str) -> None:
    pipe.hdel(keys.MEMBER_KEYS, old_key_hash).hset(keys.MEMBERS, member.id, json.encode(member))
    if member.key_hash:
        pipe.hset(keys.MEMBER_KEYS, member.key_hash, member.id)


def _put(pipe: RedisClient, account: StoredAccount) -> None:
    write_watched(pipe, keys.ACCOUNTS, account.id, json.encode(account))
    if account.key_hash:
        pipe.hset(keys.ACCOUNT_KEYS, account.key_hash, account.id)
