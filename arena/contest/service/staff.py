"""Adds and removes the contest's staff. Each is an account with a key of its own."""

from arena.core.errors import NotFound
from arena.core.model import StoredAccount
from arena.service import staff_log
from arena.service.api_keys import hashed, new_key
from arena.service.context import Arena


def listed(arena: Arena) -> list[StoredAccount]:
    return [account for account in arena.store.accounts.all() if account.staff]


def add(arena: Arena, by: StoredAccount, name: str) -> tuple[StoredAccount, str]:
    """Make a staff account, or bring back a removed one, and give it with its key.

    No other account is ever promoted, since anyone might have signed up under an assistant's name.
    """
    key, old = new_key(), arena.store.accounts.named(name)
    if old and not old.key_hash and not old.is_team:
        account = arena.store.accounts.update(old.id, key_hash=hashed(key), staff=True)
    else:
        account = arena.store.accounts.create(name, hashed(key), staff=True)
    staff_log.record(arena, by, f"added {account.name} to the staff")
    return account, key


def remove(arena: Arena, by: StoredAccount, name: str) -> StoredAccount:
    """Take someone off the staff, and end their key."""
    account = arena.store.accounts.named(name)
    if not (account and account.staff):
        raise NotFound("No one on the staff has this name.")
    account = arena.store.accounts.update(account.id, key_hash="", staff=False)
    staff_log.record(arena, by, f"removed {account.name} from the staff")
    return account
