"""Registers, changes, checks and retires bots."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

from msgspec import Struct
from msgspec.structs import replace

from arena.core.errors import Conflict, Forbidden, Invalid, NotFound, Unavailable
from arena.core.model import StoredAccount, StoredBot
from arena.core.names import name_key
from arena.service.concurrency import ConcurrencyLimit
from arena.service.context import Arena
from arena.store.bots import Quota
from arena.store.idempotency import IdempotentRequest
from arena.transports.connections import BotConnections
from sdk.referee.check import Finding, check_bot, probe
from sdk.referee.player import Player, RefereeError

_CHECKS = ConcurrencyLimit("checks of bots", each=24, in_all=96)

T = TypeVar("T")


class BotView(Struct, frozen=True, kw_only=True):
    """What anyone may know of a bot."""

    name: str
    owner: str
    description: str
    version: int
    status: str
    max_games: int
    min_timeout_ms: int
    entry: str
    ladder: bool
    created_at: float


class OwnBotView(BotView, frozen=True, kw_only=True):
    """What its owner and the admin may know too."""

    url: str
    signed: bool


def find(arena: Arena, name: str) -> StoredBot:
    bot = arena.store.bots.directory().named(name)
    if bot is None:
        raise NotFound("There is no bot of this name.")
    return bot


def find_own(arena: Arena, name: str, account: StoredAccount) -> StoredBot:
    bot = find(arena, name)
    if not account.may_change(bot):
        raise Forbidden(f"{bot.name} belongs to {bot.owner}. Only its owner and the admin may do this.")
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
        and (wanted_owner is None or name_key(bot.owner) == wanted_owner)
    ]


def view(bot: StoredBot, viewer: StoredAccount | None) -> BotView:
    """Give what this viewer may know of a bot."""
    public = {name: getattr(bot, name) for name in BotView.__struct_fields__}
    if viewer and viewer.may_change(bot):
        return OwnBotView(**public, url=bot.url, signed=bool(bot.secret))
    return BotView(**public)


def register(
    arena: Arena, owner: StoredAccount, name: str, fields: dict[str, Any], label: str | None = None
) -> StoredBot:
    """Store a new bot, once it has answered one decision."""
    quota = _quota(arena, owner)
    arena.store.bots.check_can_create(owner, name, quota)
    _require_answer(
        arena, StoredBot(id=0, name=name, owner_id=owner.id, owner=owner.name, created_at=0, **fields)
    )
    bot = arena.store.bots.create(owner, name, fields, quota, label)
    return _mark_up(arena, bot) if bot.version > 1 else bot


def change(
    arena: Arena, bot: StoredBot, by: StoredAccount, changes: dict[str, Any], keep_version: bool
) -> StoredBot:
    _refuse_if_retired(bot)
    has_moved = changes.get("url", bot.url) != bot.url
    if has_moved:
        changes = changes | {"house": False}
    # A secret that comes with the URL is tried first, since the one that it replaces can't be got back.
    is_checked = has_moved or {"url", "secret"} <= changes.keys()
    if is_checked:
        _require_answer(arena, replace(bot, **changes))
    arena.store.bots.update(
        bot.id, changes, new_version=has_moved and not keep_version, quota=_quota(arena, by)
    )
    return _mark_up(arena, bot) if is_checked else arena.store.bots.directory().bots[bot.id]


def add_version(
    arena: Arena, bot: StoredBot, by: StoredAccount, label: str | None, idempotency_key: str | None = None
) -> StoredBot:
    """Start a new version of a bot, which will have its own rating."""
    _refuse_if_retired(bot)
    request = IdempotentRequest.of(by.id, idempotency_key, ("version", bot.id, label))
    changed = arena.store.bots.update(
        bot.id, {}, new_version=True, label=label, quota=_quota(arena, by), request=request
    )
    return replace(changed, down=bot.down)


def retire(arena: Arena, bot: StoredBot) -> None:
    """Retire a bot. The workers' upkeep then withdraws it from its tournaments."""
    arena.store.bots.update(bot.id, {"retired": True})


def check(arena: Arena, bot: StoredBot) -> list[Finding]:
    _refuse_if_retired(bot)
    findings = _call_now(arena, bot, lambda player: check_bot(player, bot.max_games))
    if all(finding.ok for finding in findings):
        _mark_up(arena, bot)
    return findings


def _call_now(arena: Arena, bot: StoredBot, calls: Callable[[Player], Awaitable[T]]) -> T:
    """Make some calls to a bot, and wait for them. The bot need not have been stored."""

    async def call() -> T:
        async with BotConnections(arena.settings.allowed_networks) as connections:
            return await calls(connections.player(bot))

    with _CHECKS.admit(bot.owner_id):
        try:
            return asyncio.run(call())
        except (RefereeError, OSError):
            raise Unavailable("The arena is too busy to check a bot now. Try again in a moment.") from None


def _require_answer(arena: Arena, bot: StoredBot) -> None:
    finding = _call_now(arena, bot, probe)
    if not finding.ok:
        raise Invalid.field("url", f"The bot failed its check. {finding.detail}")


def _mark_up(arena: Arena, bot: StoredBot) -> StoredBot:
    arena.store.health.mark(bot.id, is_up=True)
    return arena.store.bots.directory().bots[bot.id]


def _refuse_if_retired(bot: StoredBot) -> None:
    if bot.retired:
        raise Conflict(f"{bot.name} is retired. Its owner can bring it back by registering the name again.")


def _quota(arena: Arena, account: StoredAccount) -> Quota | None:
    return (
        None if account.is_admin else Quota(arena.settings.bots_per_account, arena.settings.versions_per_day)
    )
