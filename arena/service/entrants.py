"""Chooses a tournament's bots, within what their owners allow."""

from arena.core.errors import Invalid
from arena.core.model import StoredAccount, StoredBot, TournamentOptions
from arena.store.bots import BotDirectory
from sdk.api_replies.tournaments import SkippedBot

MAX_ENTRANTS = 512


def choose_entrants(
    directory: BotDirectory, by: StoredAccount, names: list[str] | None, options: TournamentOptions
) -> tuple[list[StoredBot], list[SkippedBot]]:
    """Give the named bots, or else all that can play, and also those that are left out."""
    if names is None:
        bots = [bot for bot in directory.bots.values() if not bot.has_left]
    else:
        bots = _named(directory, names)
    reasons = {bot.id: reason for bot in bots if (reason := _barred(bot, by, options))}
    if names is not None and reasons:
        problems = [
            f"{directory.bots[id].name} can't be entered: {reason}." for id, reason in reasons.items()
        ]
        raise Invalid(" ".join(problems[:3]), {"bots": problems})
    if names is None:
        reasons |= {bot.id: "it is down" for bot in bots if bot.down}
    if options.one_per_owner:
        newest = {bot.owner_id: bot for bot in sorted(bots, key=lambda bot: bot.created_at)}
        reasons |= {bot.id: "its owner has a newer bot" for bot in bots if newest[bot.owner_id] is not bot}
        if names and options.format == "gauntlet" and bots[0].id in reasons:
            raise Invalid.field("bots", f"{bots[0].name} can't run the gauntlet: {reasons[bots[0].id]}.")

    entrants = [bot for bot in bots if bot.id not in reasons]
    skipped = [SkippedBot(bot.name, reasons[bot.id]) for bot in bots if bot.id in reasons]
    if len(entrants) < options.table_size:
        left_out = "".join(f" {skip.bot} is left out: {skip.reason}." for skip in skipped[:5])
        raise Invalid.field(
            "bots",
            f"Tables of {options.table_size} need that many bots, but {len(entrants)} can play.{left_out}",
        )
    if len(entrants) > MAX_ENTRANTS:
        raise Invalid.field(
            "bots", f"{len(entrants)} bots can play, and {MAX_ENTRANTS} is the most. Name them."
        )
    return entrants, skipped


def _named(directory: BotDirectory, names: list[str]) -> list[StoredBot]:
    bots: dict[int, StoredBot] = {}
    for name in names:
        bot = directory.named(name)
        if bot is None:
            raise Invalid.field("bots", f"There is no bot named {name}.")
        if bot.id in bots:
            raise Invalid.field("bots", f"{bot.name} is named twice. Name each bot once.")
        bots[bot.id] = bot
    return list(bots.values())


def _barred(bot: StoredBot, by: StoredAccount, options: TournamentOptions) -> str | None:
    if bot.has_left:
        return f"it is {bot.status}"
    if bot.entry == "owner" and not by.may_change(bot):
        return "only its owner may enter it"
    if options.timeout_ms < bot.min_timeout_ms:
        return f"it needs a timeout_ms of at least {bot.min_timeout_ms}"
    return None
