"""Signs accounts up, checks and replaces their keys, and shuts them out."""

import hmac
import secrets
from hashlib import sha256

from arena.core.errors import Forbidden, NotFound, Unauthorized
from arena.core.model import ADMIN, StoredAccount
from arena.service.context import Arena


def new_key() -> str:
    return f"tpa_{secrets.token_urlsafe(32)}"


def sign_up(
    arena: Arena, name: str, invite: str | None, by: StoredAccount | None
) -> tuple[StoredAccount, str]:
    """Make an account, and give it with its key, which is never seen again."""
    needed = arena.settings.invite
    if needed and not (by and by.is_admin) and not _matches((invite or "").strip(), needed):
        raise Forbidden.field(
            "invite", "This arena needs the right invite code to sign up. Ask its admin for it."
        )
    key = new_key()
    return arena.store.accounts.create(name, _hashed(key)), key


def authenticate(arena: Arena, key: str) -> StoredAccount:
    if arena.settings.admin_key and _matches(key, arena.settings.admin_key):
        return ADMIN
    account = arena.store.accounts.with_key(_hashed(key))
    if account is None:
        raise Unauthorized("This key is not known here. If you have lost yours, the admin can replace it.")
    if account.disabled:
        raise Forbidden("This account has been disabled. Ask the arena's admin.")
    return account


def listed(arena: Arena) -> list[StoredAccount]:
    return arena.store.accounts.all()


def find(arena: Arena, name: str) -> StoredAccount:
    account = arena.store.accounts.named(name)
    if account is None:
        raise NotFound("There is no account of this name.")
    return account


def replace_key(arena: Arena, account: StoredAccount) -> str:
    if account.is_admin:
        raise Forbidden("The admin's key is a setting: change ARENA_ADMIN_KEY, and restart the arena.")
    key = new_key()
    arena.store.accounts.update(account.id, key_hash=_hashed(key))
    return key


def set_disabled(arena: Arena, account: StoredAccount, disabled: bool) -> StoredAccount:
    """Shut an account out, which also withdraws its bots and cancels its tournaments, or let it back in."""
    account = arena.store.accounts.update(account.id, disabled=disabled)
    if disabled:
        for id in arena.store.tournaments.unfinished_of(account.id):
            arena.store.tournaments.cancel(id)
    return account


def _hashed(key: str) -> str:
    """Hash a key for storing. Keys are long and random, so a slow hash would add nothing."""
    return sha256(key.encode(errors="replace")).hexdigest()


def _matches(given: str, secret: str) -> bool:
    return hmac.compare_digest(_hashed(given), _hashed(secret))
