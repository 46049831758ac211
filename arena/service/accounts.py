"""Signs accounts up, checks and replaces their keys, and shuts them out."""

from msgspec.structs import asdict, replace

from arena.core.errors import ACCOUNT_DISABLED, Conflict, Forbidden, NotFound, Unauthorized
from arena.core.model import ADMIN, StoredAccount, as_datetime
from arena.core.names import name_key
from arena.service import bots, staff_log
from arena.service.api_keys import hashed, matches, new_key
from arena.service.context import Arena
from sdk.api_replies.accounts import Account, Me


def sign_up(
    arena: Arena, name: str, invite: str | None, by: StoredAccount | None
) -> tuple[StoredAccount, str]:
    """Make an account, and give it with its key, which is never seen again."""
    needed, is_admin = arena.settings.invite, bool(by and by.is_admin)
    if not is_admin and not is_sign_up_open(arena):
        raise Forbidden(
            "Sign-up is closed here. If you are in this arena's contest, its staff have a key for you: "
            "sign in with that."
        )
    if needed and not is_admin and not matches((invite or "").strip(), needed):
        raise Forbidden.field(
            "invite", "This arena needs the right invite code to sign up. Ask its admin for it."
        )
    key = new_key()
    return arena.store.accounts.create(name, hashed(key)), key


def is_sign_up_open(arena: Arena) -> bool:
    return arena.store.accounts.is_sign_up_open()


def set_sign_up(arena: Arena, by: StoredAccount, is_open: bool) -> None:
    arena.store.accounts.set_sign_up(is_open)
    staff_log.record(arena, by, "opened sign-up" if is_open else "closed sign-up")


def has_teams(arena: Arena) -> bool:
    return arena.store.accounts.has_teams()


def authenticate(arena: Arena, key: str) -> StoredAccount:
    if arena.settings.admin_key and matches(key, arena.settings.admin_key):
        return ADMIN
    account = arena.store.accounts.with_key(hashed(key)) or _team_with_key(arena, hashed(key))
    if account is None:
        raise Unauthorized("This key is not known here. If you have lost yours, the admin can replace it.")
    if account.disabled:
        raise Forbidden(ACCOUNT_DISABLED)
    return account


def listed(arena: Arena) -> list[StoredAccount]:
    return arena.store.accounts.all()


def find(arena: Arena, name: str) -> StoredAccount:
    account = arena.store.accounts.named(name)
    if account is None:
        raise NotFound("There is no account of this name.")
    return account


def find_own(arena: Arena, name: str, by: StoredAccount) -> StoredAccount:
    """Find an account for itself or for the admin."""
    if name_key(name) == name_key(by.name):
        return by
    if not by.is_admin:
        raise Forbidden("Only that account and the admin may do this.")
    return find(arena, name)


def view(account: StoredAccount) -> Account:
    return Account(
        account.name, account.is_admin, account.is_staff, account.disabled, as_datetime(account.created_at)
    )


def own_view(arena: Arena, account: StoredAccount) -> Me:
    own_bots = [bots.own_view(bot) for bot in bots.listed(arena, owner=account.name)]
    return Me(**asdict(view(account)), alias=account.alias, bots=own_bots)


def replace_key(arena: Arena, account: StoredAccount) -> str:
    """Replace an account's key. For a team, that is the key of the member who asks, and no other."""
    if account.is_admin:
        raise Forbidden("The admin's key is a setting: change ARENA_ADMIN_KEY, and restart the arena.")
    key = new_key()
    if account.member is not None:
        arena.store.accounts.replace_member_key(account.member, account.key_hash, hashed(key))
        return key
    if account.is_team:
        raise Conflict(
            f"{account.name} is a team, whose members each have a key. Reset that person's key instead."
        )
    arena.store.accounts.update(account.id, key_hash=hashed(key))
    return key


def _team_with_key(arena: Arena, key_hash: str) -> StoredAccount | None:
    """Give the team that a member's key acts as, with their id as its `member`, and their key's hash."""
    member = arena.store.accounts.member_with_key(key_hash)
    if member is None:
        return None
    return replace(arena.store.accounts.get(member.account), member=member.id, key_hash=key_hash)
