"""Decides which tournaments and games count for the leaderboard, and says why the others don't."""

from collections.abc import Sequence

from arena.core.model import ADMIN, Progress, StoredBot, StoredTournament
from arena.core.queue import ChosenGame
from engine.rules import STANDARD, Rules
from sdk.protocol.tournament_options import TournamentOptions

_DEFAULTS = TournamentOptions()
_TAKEN_OUT = "The admin has taken the tournament out of the ratings."


def why_unfair(options: TournamentOptions) -> str | None:
    """Name the first option that would make a tournament's games unfair to rate, if there is one."""
    reasons = {
        "Its rules are not the standard ones.": Rules.from_dict(options.rules) != STANDARD,
        "Its seed was chosen, so the deals could be known.": options.seed is not None,
        "It plays each deal several times.": options.duplicate,
        f"It gives under {_DEFAULTS.timeout_ms} ms a decision.": options.timeout_ms < _DEFAULTS.timeout_ms,
        f"It gives under {_DEFAULTS.reserve_ms} ms in reserve.": options.reserve_ms < _DEFAULTS.reserve_ms,
        f"It waits under {_DEFAULTS.grace_s} s for a bot that is down.": options.grace_s < _DEFAULTS.grace_s,
    }
    return next((reason for reason, holds in reasons.items() if holds), None)


def why_tournament_is_unrated(tournament: StoredTournament) -> str | None:
    """Say why a tournament doesn't count for the leaderboard, or give None if it does."""
    if tournament.rated:
        return _TAKEN_OUT if tournament.is_taken_out else None
    return why_unfair(tournament.options) or (
        "Only the admin's tournaments and the ladder's are rated here, "
        "so that no one can choose opponents that throw their games."
    )


def games_that_count(tournament: StoredTournament, progress: Progress, bots: Sequence[StoredBot]) -> int:
    """Count a tournament's games that are in the ratings now."""
    if tournament.is_taken_out:
        return 0
    return progress.games_rated - (progress.games_left_out if any(bot.disabled for bot in bots) else 0)


def why_no_game_is_rated(
    tournament: StoredTournament, progress: Progress, bots: Sequence[StoredBot]
) -> str | None:
    """The same, but also for a tournament that was to be rated, and has ended with no game that is."""
    if reason := why_tournament_is_unrated(tournament):
        return reason
    if (
        progress.finished_at is None
        or games_that_count(tournament, progress, bots)
        or not progress.games_played
    ):
        return None
    if progress.games_rated:
        return "Each of its rated games had a bot whose account is now disabled or deleted."
    if progress.games_unplayed == progress.games_played:
        return "No game was played."
    if progress.games_void == progress.games_played:
        return "Every game is void."
    causes = {
        "had a withdrawn bot": progress.withdrawn,
        "had two bots with the same owner": not tournament.rates_teammates,
        "is void": progress.games_void,
    }
    return f"Every game {' or '.join(cause for cause, may_hold in causes.items() if may_hold)}."


def is_game_rated(chosen: ChosenGame) -> bool:
    """Whether this game counts for the leaderboard, if it comes to a result."""
    tournament = chosen.active.tournament
    owners = [bot.owner_id for bot in chosen.bots if bot.owner_id != ADMIN.id]
    has_teammates = len(set(owners)) < len(owners)
    return (
        tournament.rated
        and len(chosen.called) == len(chosen.bots)
        and (tournament.rates_teammates or not has_teammates)
    )


def why_game_is_left_out(tournament: StoredTournament, bots: Sequence[StoredBot]) -> str | None:
    """Say why a game that was stored as rated is out of the ratings now, or give None if it is in them."""
    if tournament.is_taken_out or tournament.is_deleted:
        return _TAKEN_OUT
    if any(bot.disabled for bot in bots):
        return "The account of one of its bots is disabled or deleted."
    return None


def why_game_is_unrated(tournament: StoredTournament, is_void: bool, has_withdrawn_bot: bool) -> str:
    """Give the reason for a game that was stored as unrated."""
    if reason := why_tournament_is_unrated(tournament):
        return reason
    if is_void:
        return "It is void."
    return "A bot had been withdrawn." if has_withdrawn_bot else "Two of its bots have the same owner."
