"""Stores accounts, and the hashes of their keys."""

import time
from typing import Any

from msgspec import json
from msgspec.structs import replace

from arena.core.errors import Conflict
from arena.core.model import ADMIN, StoredAccount, StoredBot
from arena.core.names import name_key
from arena.store import keys
from arena.store.bots import put_bot
from arena.store.database import Database, RedisClient


class AccountStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    def create(self, name: str, key_hash: str, staff: bool = False) -> StoredAccount:
        def change(pipe: RedisClient) -> StoredAccount:
            if name_key(name) == ADMIN.name or pipe.hexists(keys.ACCOUNT_NAMES, name_key(name)):
                raise Conflict.field(
                    "name",
                    f"There is already an account named {name}. If it is yours and you lost its key, ask the "
                    "admin for a new one. Otherwise choose another name.",
                )
            account = StoredAccount(pipe.hlen(keys.ACCOUNTS) + 1, name, time.time(), key_hash, staff=staff)
            pipe.multi()
            put_new_account(pipe, account)
            return account

        return self._database.transact(change, keys.ACCOUNT_NAMES)

    def update(self, id: int, **changes: Any) -> StoredAccount:
        """Change an account's fields. Its bots are disabled and enabled with it."""

        def change(pipe: RedisClient) -> StoredAccount:
            old = json.decode(pipe.hget(keys.ACCOUNTS, id), type=StoredAccount)
            new = replace(old, **changes)
            bots = pipe.smembers(keys.account_bots(id)) if new.disabled != old.disabled else ()
            documents = [pipe.hget(keys.BOTS, bot) for bot in bots]
            pipe.multi()
            pipe.hdel(keys.ACCOUNT_KEYS, old.key_hash)
            _put(pipe, new)
            for document in documents:
                put_bot(pipe, replace(json.decode(document, type=StoredBot), disabled=new.disabled))
            return new

        return self._database.transact(change, keys.ACCOUNTS, keys.BOTS)

    def get(self, id: int) -> StoredAccount:
        return json.decode(self._database.redis.hget(keys.ACCOUNTS, id), type=StoredAccount)

    def named(self, name: str) -> StoredAccount | None:
        return self._found_in(keys.ACCOUNT_NAMES, name_key(name))

    def with_key(self, key_hash: str) -> StoredAccount | None:
        return self._found_in(keys.ACCOUNT_KEYS, key_hash)

    def all(self) -> list[StoredAccount]:
        accounts = [
            json.decode(document, type=StoredAccount)
            for document in self._database.redis.hvals(keys.ACCOUNTS)
        ]
        return sorted(accounts, key=lambda account: account.id)

    def _found_in(self, index: str, field: str) -> StoredAccount | None:
        id = self._database.redis.hget(index, field)
        return self.get(int(id)) if id else None


def put_new_account(pipe: RedisClient, account: StoredAccount) -> None:
    pipe.hset(keys.ACCOUNT_NAMES, name_key(account.name), account.id)
    _put(pipe, account)


def _put(pipe: RedisClient, account: StoredAccount) -> None:
    pipe.hset(keys.ACCOUNTS, account.id, json.encode(account))
    if account.key_hash:
        pipe.hset(keys.ACCOUNT_KEYS, account.key_hash, account.id)
