"""Undoes what should not stand: a rigged rating, an offensive name, and an account to be forgotten."""

from typing import Any

from arena.core.errors import Conflict, Forbidden, Invalid
from arena.core.model import StoredAccount, StoredBot, StoredTournament
from arena.core.rated import why_tournament_is_unrated
from arena.service import accounts
from arena.service.context import Arena


def change_tournament(
    arena: Arena, tournament: StoredTournament, name: str | None = None, rated: bool | None = None
) -> StoredTournament:
    """Rename a tournament, or take one that has ended out of the ratings, or put it back."""
    changes: dict[str, Any] = {}
    if name is not None:
        if not name.strip():
            raise Invalid.field("name", "A tournament's name can't be empty.")
        changes["name"] = name.strip()
    if rated is not None:
        _require_ended(arena, tournament)
        if tournament.rated:
            changes["is_taken_out"] = not rated
        elif rated:
            raise Conflict.field(
                "rated",
                f"It was never rated, so it can't be put back. {why_tournament_is_unrated(tournament)}",
            )
    return arena.store.moderation.change_tournament(tournament.id, **changes)


def delete_tournament(arena: Arena, tournament: StoredTournament) -> None:
    _require_ended(arena, tournament)
    arena.store.moderation.delete_tournament(tournament.id)


def rename_bot(
    arena: Arena, bot: StoredBot, name: str, by: StoredAccount, has_other_changes: bool
) -> StoredBot:
    if not by.is_admin:
        raise Forbidden.field("name", "Only the admin may rename a bot.")
    if has_other_changes:
        raise Invalid.field("name", "Send a new name by itself, with no other change.")
    if bot.house:
        raise Conflict(f"{bot.name} is a house bot, which the arena knows by that name.")
    arena.store.moderation.rename_bot(bot.id, name)
    return arena.store.bots.directory().bots[bot.id]


def change_account(arena: Arena, account: StoredAccount, **changes: Any) -> StoredAccount:
    """Change its `name`, or whether it is `disabled`: shut out, with its bots' games out of the ratings."""
    if "name" in changes and account.is_team:
        raise Conflict(f"{account.name} is a contest's team, which goes by its alias. Change that instead.")
    return arena.store.moderation.change_account(account.id, **changes)


def delete_account(arena: Arena, name: str, by: StoredAccount) -> None:
    account = accounts.find_own(arena, name, by)
    if account.is_admin:
        raise Conflict("The admin's account can't be deleted.")
    if account.is_team:
        raise Conflict(
            f"{account.name} is a contest's team, and grades depend on it, so it can't be deleted."
        )
    arena.store.moderation.delete_account(account.id)


def _require_ended(arena: Arena, tournament: StoredTournament) -> None:
    if arena.store.tournaments.progress(tournament.id).finished_at is None:
        raise Conflict("This tournament has not ended. Wait for it, or cancel it first.")
