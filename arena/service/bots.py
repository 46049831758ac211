"""Registers, changes, checks and retires bots."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from typing import Any, TypeVar

from msgspec.structs import asdict, replace

from arena.core.errors import Conflict, Forbidden, Invalid, NotFound, Unavailable
from arena.core.model import (
    AtUrl,
    Connected,
    Hosting,
    StoredAccount,
    StoredBot,
    Uploaded,
    as_datetime,
    name_of,
)
from arena.core.names import name_key
from arena.service import staff_log
from arena.service.concurrency import ConcurrencyLimit
from arena.service.context import Arena
from arena.service.views import reply_from
from arena.store.bots import Quota
from arena.store.idempotency import IdempotentRequest
from arena.transports.connections import BotConnections
from sdk.api_replies.bots import PublicBot, RegisteredBot
from sdk.referee.check import Finding, check_bot, probe
from sdk.referee.player import Player, RefereeError

_CHECKS = ConcurrencyLimit("checks of bots", each=24, in_all=96)
_HOSTING_FIELDS = {"hosting": None, "url": "url", "secret": "url", "code_digest": "connected"}
"""The API's fields that say how a bot is reached, each with the hosting that it belongs to."""

T = TypeVar("T")


def find(arena: Arena, name: str, or_deleted: bool = False) -> StoredBot:
    """Find a bot by its name. What stands for a deleted one is good only for narrowing a list of games."""
    bot = arena.store.bots.directory().named(name)
    if bot is None or (bot.is_deleted and not or_deleted):
        raise NotFound("There is no bot of this name.")
    return bot


def find_own(arena: Arena, name: str, account: StoredAccount) -> StoredBot:
    bot = find(arena, name)
    if not account.may_change(bot):
        raise Forbidden(f"{bot.name} belongs to {bot.owner}. Only its owner and the admin may do this.")
    return bot


def find_readable(arena: Arena, name: str, account: StoredAccount, what: str) -> StoredBot:
    """Find a bot in order to read its faults or code. Staff may read anyone's, and that is logged."""
    bot = find(arena, name) if account.is_staff else find_own(arena, name, account)
    staff_log.record_reading(arena, account, bot.owner_id, what)
    return bot


def require_version(bot: StoredBot, version: int) -> int:
    """Give the number back, or raise NotFound if the bot has no such version."""
    if not 1 <= version <= bot.version:
        raise NotFound.field("version", f"{bot.name} has no version {version}. Its newest is {bot.version}.")
    return version


def listed(arena: Arena, owner: str | None = None, status: str | None = None) -> list[StoredBot]:
    """List bots, the oldest first. Retired ones are listed only when that status is asked for."""
    wanted_owner = None if owner is None else name_key(owner)
    return [
        bot
        for bot in arena.store.bots.directory().bots.values()
        if (bot.status == status if status else not bot.retired)
        and not bot.is_deleted
        and (wanted_owner is None or name_key(bot.owner) == wanted_owner)
    ]


def view(bot: StoredBot, viewer: StoredAccount | None) -> PublicBot:
    """Give what this viewer may know of a bot."""
    if viewer and viewer.may_change(bot):
        return own_view(bot)
    return reply_from(PublicBot, bot, hosting=name_of(bot.hosting), created_at=as_datetime(bot.created_at))


def own_view(bot: StoredBot) -> RegisteredBot:
    """Give what a bot's owner and the admin may know of it."""
    public = asdict(view(bot, viewer=None))
    match bot.hosting:
        case AtUrl(url, secret):
            return RegisteredBot(**public, url=url, signed=bool(secret))
        case Connected(code_digest):
            return RegisteredBot(**public, signed=False, code_digest=code_digest)
        case Uploaded(sha256):
            return RegisteredBot(**public, signed=False, sha256=sha256)
    raise AssertionError("No registered bot is built in.")


def register(
    arena: Arena, owner: StoredAccount, name: str, asked: dict[str, Any], label: str | None = None
) -> StoredBot:
    """Store a new bot. One at a URL must first answer a decision, and a connected one starts as down."""
    quota, fields = _quota(arena, owner), _stored_fields(None, asked)
    arena.store.bots.check_can_create(owner, name, quota)
    if is_at_url := isinstance(fields["hosting"], AtUrl):
        require_answer(arena, unregistered(owner, fields["hosting"]))
    bot = arena.store.bots.create(owner, name, fields, quota, label)
    return bot if is_at_url and bot.version == 1 else _mark(arena, bot, is_up=is_at_url)


def change(
    arena: Arena,
    bot: StoredBot,
    by: StoredAccount,
    asked: dict[str, Any],
    keep_version: bool,
    label: str | None = None,
) -> StoredBot:
    """Change a bot's settings or hosting. Other code, or another place, starts a version with this label."""
    refuse_if_retired(bot)
    changes = _stored_fields(bot.hosting, asked)
    old, new = bot.hosting, changes.get("hosting", bot.hosting)
    has_moved = new.url != old.url if isinstance(old, AtUrl) and isinstance(new, AtUrl) else new != old
    if has_moved and keep_version and isinstance(old, Uploaded):
        raise Invalid.field(
            "keep_version", "An uploaded version never changes, so this must start a new one."
        )
    # A secret that comes with the URL is tried first, since the one that it replaces can't be got back.
    is_checked = isinstance(new, AtUrl) and (has_moved or {"url", "secret"} <= asked.keys())
    if is_checked:
        require_answer(arena, replace(bot, **changes))
    arena.store.bots.update(bot.id, changes, has_moved and not keep_version, label, _quota(arena, by))
    if is_checked or type(new) is not type(old):
        return _mark(arena, bot, is_up=is_checked)
    return arena.store.bots.directory().bots[bot.id]


def add_version(
    arena: Arena, bot: StoredBot, by: StoredAccount, label: str | None, idempotency_key: str | None = None
) -> StoredBot:
    """Start a new version of a bot, which will have its own rating."""
    refuse_if_retired(bot)
    if isinstance(bot.hosting, Uploaded):
        raise Conflict(f"{bot.name} runs the code that was uploaded. For a new version, upload it again.")
    request = IdempotentRequest.of(by.id, idempotency_key, ("version", bot.id, label))
    changed = arena.store.bots.update(
        bot.id, {}, new_version=True, label=label, quota=_quota(arena, by), request=request
    )
    return replace(changed, down=bot.down)


def retire(arena: Arena, bot: StoredBot) -> None:
    """Retire a bot. The workers' upkeep then withdraws it from its tournaments."""
    arena.store.bots.update(bot.id, {"retired": True})


def check(arena: Arena, bot: StoredBot) -> list[Finding]:
    refuse_if_retired(bot)
    is_http = isinstance(bot.hosting, AtUrl)
    [findings] = _call_now(arena, [bot], lambda player: check_bot(player, bot.max_games, is_http))
    if all(finding.ok for finding in findings):
        _mark(arena, bot, is_up=True)
    return findings


def _stored_fields(old: Hosting | None, asked: dict[str, Any]) -> dict[str, Any]:
    """Turn the API's fields into a StoredBot's, by gathering those that say how it is reached."""
    fields = {name: value for name, value in asked.items() if name not in _HOSTING_FIELDS}
    if old and fields == asked:
        return fields
    kind = asked.get("hosting") or ("url" if "url" in asked or old is None else name_of(old))
    for name, needs in _HOSTING_FIELDS.items():
        if needs not in (None, kind) and asked.get(name) is not None:
            raise Invalid.field(name, f"A bot whose hosting is {kind} has no {name}.")
    if kind == "connected":
        digest = old.code_digest if isinstance(old, Connected) else None
        return fields | {"hosting": Connected(asked.get("code_digest", digest))}
    if kind == "uploaded":
        return fields
    before = old if isinstance(old, AtUrl) else AtUrl("")
    if not (url := asked.get("url", before.url)):
        raise Invalid.field("url", "A bot whose hosting is url needs one.")
    return fields | {
        "hosting": AtUrl(url, asked.get("secret", before.secret), before.house and url == before.url)
    }


def unregistered(owner: StoredAccount, hosting: AtUrl) -> StoredBot:
    """Make a bot that is not stored, in order to call a URL."""
    return StoredBot(id=0, name="", owner_id=owner.id, owner=owner.name, created_at=0, hosting=hosting)


def require_answer(arena: Arena, bot: StoredBot) -> None:
    """Send a bot one decision, and refuse the request unless it answers."""
    [finding] = probe_all(arena, [bot])
    if not finding.ok:
        raise Invalid.field("url", f"The bot failed its check. {finding.detail}")


def probe_all(arena: Arena, bots: Sequence[StoredBot]) -> list[Finding]:
    """Send each bot one decision, all at once."""
    return _call_now(arena, bots, probe) if bots else []


def _call_now(arena: Arena, bots: Sequence[StoredBot], calls: Callable[[Player], Awaitable[T]]) -> list[T]:
    """Make some calls to each bot, and wait for them. The bots need not have been stored."""

    async def call() -> list[T]:
        async with BotConnections(arena.settings.allowed_networks, arena.settings.redis_url) as connections:
            return await asyncio.gather(*(calls(connections.player(bot)) for bot in bots))

    with _CHECKS.admit(bots[0].owner_id):
        try:
            return asyncio.run(call())
        except (RefereeError, OSError):
            raise Unavailable("The arena is too busy to check a bot now. Try again in a moment.") from None


def _mark(arena: Arena, bot: StoredBot, is_up: bool) -> StoredBot:
    arena.store.health.mark(bot.id, is_up)
    return arena.store.bots.directory().bots[bot.id]


def refuse_if_retired(bot: StoredBot) -> None:
    if bot.retired:
        raise Conflict(f"{bot.name} is retired. Its owner can bring it back by registering the name again.")


def _quota(arena: Arena, account: StoredAccount) -> Quota | None:
    settings = arena.settings
    return None if account.is_admin else Quota(settings.bots_per_account, settings.versions_per_day)
