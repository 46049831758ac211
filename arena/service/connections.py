"""Decides who may connect a bot, and when a connection must end."""

from dataclasses import dataclass

from arena.core.errors import ACCOUNT_DISABLED, Conflict, Forbidden
from arena.core.model import Connected, StoredAccount, StoredBot, StoredMember, Uploaded
from arena.service import bots, rate_limits
from arena.service.context import Arena
from sdk.protocol.socket_frames import ByeFrame, ByeReason


@dataclass(frozen=True)
class Admission:
    """Leave to open a bot's WebSocket, and what its client said of itself."""

    account: StoredAccount
    bot: StoredBot
    code_digest: str | None
    resume: str | None
    draining: bool


def admit(
    arena: Arena,
    name: str,
    account: StoredAccount,
    code_digest: str | None = None,
    resume: str | None = None,
    draining: bool = False,
) -> Admission:
    """Admit the owner's client, if it runs the newest version's code or only has games to finish."""
    bot = bots.find(arena, name)
    if bot.owner_id != account.id:
        raise Forbidden(f"{bot.name} belongs to {bot.owner}. Only its owner's key may connect it.")
    if not account.is_admin:
        rate_limits.count_write(arena, account)
    admission = Admission(account, bot, code_digest, resume, draining)
    if not draining and (change := change_since(admission, bot)):
        raise Conflict(change)
    return admission


def change_since(admission: Admission, bot: StoredBot) -> str | None:
    """Say why the admitted client may begin no more games for the bot as it is now, if that is so."""
    if bot.retired:
        return f"{bot.name} is retired. Its owner can bring it back by registering the name again."
    if not isinstance(bot.hosting, Connected):
        what = "an upload" if isinstance(bot.hosting, Uploaded) else "a URL"
        return (
            f"{bot.name} is not a connected bot now: {what} plays as its version {bot.version}, with no need "
            f"of a connection. To play from your own machine instead, run: panda connect {bot.name} BOT"
        )
    if bot.hosting.code_digest != admission.code_digest:
        return (
            f"Version {bot.version} of {bot.name} was registered with another code_digest than this "
            "connection's. Other code must be registered as a new version."
        )
    return None


def revocation(
    admission: Admission, account: StoredAccount | None, member: StoredMember | None, bot: StoredBot | None
) -> ByeFrame | None:
    """Give the reason to end a connection at once, if the key or the bot is no longer as admitted.

    `member` is the one in a team whose key connected, as they are now.
    """
    if account and account.is_deleted:
        return ByeFrame(ByeReason.REVOKED, "This account has been deleted.")
    if not admission.account.is_admin:  # The admin's key is a setting, which only a restart changes.
        holder = account if admission.account.member is None else member
        if account is None or holder is None or holder.key_hash != admission.account.key_hash:
            return ByeFrame(
                ByeReason.REVOKED, "The account's key has been replaced. Connect with the new one."
            )
        if member and member.account != account.id:
            return ByeFrame(ByeReason.REVOKED, "You have moved to another team. This bot is your old team's.")
        if account.disabled:
            return ByeFrame(ByeReason.REVOKED, ACCOUNT_DISABLED)
    if bot and bot.created_at == admission.bot.created_at and bot.name.lower() != admission.bot.name.lower():
        return ByeFrame(ByeReason.CHANGED, f"The admin has renamed this bot. Connect it as {bot.name}.")
    if bot is None or (bot.owner_id, bot.name.lower()) != (admission.account.id, admission.bot.name.lower()):
        return ByeFrame(ByeReason.CHANGED, "The arena has been restored from a backup without this bot.")
    return None
