"""Starting, describing and cancelling tournaments."""

import secrets
import time
from collections import Counter
from contextlib import suppress
from hashlib import sha256
from typing import Any

import msgspec
from msgspec.structs import asdict, replace

from arena.core.errors import Conflict, Forbidden, Invalid
from arena.core.model import (
    ADMIN,
    Progress,
    SkippedBot,
    StoredAccount,
    StoredBot,
    StoredTournament,
    TournamentOptions,
)
from arena.core.schedule import Schedule
from arena.service.context import Arena
from arena.service.entrants import choose_entrants
from arena.store.database import REDIS_ERRORS
from arena.store.tournaments import IdempotentRequest
from engine import Rules, RulesError
from engine.rules import STANDARD

_ID_LETTERS = "23456789abcdefghjkmnpqrstuvwxyz"
_DEFAULTS = TournamentOptions()


def start(
    arena: Arena,
    by: StoredAccount,
    options: TournamentOptions,
    names: list[str] | None = None,
    name: str | None = None,
    idempotency_key: str | None = None,
) -> StoredTournament:
    request = None
    if idempotency_key:
        fingerprint = sha256(msgspec.json.encode((options, names, name), order="sorted")).hexdigest()
        request = IdempotentRequest(by.id, idempotency_key, fingerprint)
        if earlier := arena.store.tournaments.made_by(request):
            return earlier
    bots, skipped = choose_entrants(arena.store.bots.directory(), by, names, options)
    most_unfinished = None if by.is_admin else arena.settings.tournaments_per_account
    tournament = arena.store.tournaments.create(
        _draft(arena, by, options, bots, skipped, name), most_unfinished, request
    )
    _call_workers(arena)
    return tournament


def start_for_ladder(
    arena: Arena, options: TournamentOptions, bots: list[StoredBot], games: Counter[int]
) -> None:
    """`games` is what it takes from each bot's budget for the day."""
    draft = _draft(arena, ADMIN, options, bots, [], f"Ladder games for {bots[0].name}")
    arena.store.tournaments.create(replace(draft, ladder=True), ladder_games=games)
    _call_workers(arena)


def cancel(arena: Arena, tournament: StoredTournament, by: StoredAccount) -> None:
    if not by.may_change(tournament):
        raise Forbidden(f"This tournament is {tournament.owner}'s. Only they and the admin may cancel it.")
    arena.store.tournaments.cancel(tournament.id)
    if arena.store.tournaments.progress(tournament.id).status == "finished":
        raise Conflict("This tournament has finished, so there is nothing to cancel.")


def shown(arena: Arena, tournament: StoredTournament, viewer: StoredAccount | None) -> dict[str, Any]:
    """What this viewer may know of it, and how far it has got."""
    progress = arena.store.tournaments.progress(tournament.id)
    directory = arena.store.bots.directory().bots
    bots = [directory[id] for id in tournament.entrants]
    return (
        asdict(tournament)
        | asdict(tournament.options)
        | {
            "bots": [bot.name for bot in bots],
            "seed": _seed_shown(tournament, progress, viewer),
            "status": progress.status,
            "games_played": progress.games_played,
            "games_void": progress.games_void,
            "finished_at": progress.finished_at,
            "withdrawn": [bot.name for bot in bots if bot.id in progress.withdrawn],
            "waiting": _why_waiting(arena, tournament, progress, bots),
        }
    )


def _draft(
    arena: Arena,
    by: StoredAccount,
    options: TournamentOptions,
    bots: list[StoredBot],
    skipped: list[SkippedBot],
    name: str | None,
) -> StoredTournament:
    try:
        rules = Rules.from_dict(options.rules)
        rules.check_table(options.table_size)
    except RulesError as error:
        raise Invalid.field("rules", str(error)) from None
    seed = secrets.token_hex(16) if options.seed is None else options.seed
    games_total = Schedule([bot.id for bot in bots], options, seed).games_total
    if games_total > arena.settings.max_games:
        raise Invalid(
            f"That is {games_total:,} games, and the most is {arena.settings.max_games:,} (ARENA_MAX_GAMES). "
            'Ask for fewer rounds or bots, smaller tables, or the format "sampled" or "gauntlet".',
            {"rounds": [f"{options.rounds} rounds make {games_total} games."]},
        )
    rates_anyone = arena.settings.rated == "anyone"
    return StoredTournament(
        id="".join(secrets.choice(_ID_LETTERS) for _ in range(10)),
        name=name or f"{options.format.replace('_', ' ').capitalize()} of {len(bots)} bots",
        owner_id=by.id,
        owner=by.name,
        created_at=time.time(),
        options=replace(options, rules=rules.to_dict()),
        seed=seed,
        entrants={bot.id: bot.version for bot in bots},
        skipped=skipped,
        games_total=games_total,
        rated=(rates_anyone or by.is_admin) and rules == STANDARD and _is_fair_to_rate(options),
        rates_teammates=rates_anyone,
    )


def _is_fair_to_rate(options: TournamentOptions) -> bool:
    return (
        options.seed is None
        and not options.duplicate
        and options.timeout_ms >= _DEFAULTS.timeout_ms
        and options.reserve_ms >= _DEFAULTS.reserve_ms
        and options.grace_s >= _DEFAULTS.grace_s
    )


def _call_workers(arena: Arena) -> None:
    with suppress(*REDIS_ERRORS):  # The tournament is stored, and every worker also looks for work by itself.
        arena.store.workers.call_heats(max(1, len(arena.store.workers.alive())))


def _seed_shown(
    tournament: StoredTournament, progress: Progress, viewer: StoredAccount | None
) -> int | str | None:
    """The seed gives away every deck, so a random one is kept from the owner too, whose bots may play."""
    if progress.finished_at is not None:
        return tournament.seed
    return tournament.options.seed if viewer and viewer.may_change(tournament) else None


def _why_waiting(
    arena: Arena, tournament: StoredTournament, progress: Progress, bots: list[StoredBot]
) -> list[str]:
    if progress.finished_at is not None:
        return []
    if not arena.store.workers.alive():
        return ["No worker is running. The arena's admin can start one with `arena-worker`."]
    if progress.status == "cancelled":
        return ["The games that had begun are being played out."]
    reasons = [
        f"{bot.name} is down. It is withdrawn unless it answers within "
        f"{max(0, tournament.options.grace_s - progress.waited_s.get(bot.id, 0)):.0f} s."
        for bot in bots
        if bot.down and bot.id not in progress.withdrawn
    ]
    is_stalled = progress.games_played < tournament.games_total and not arena.store.queue.playing(
        tournament.id
    )
    if is_stalled and not reasons:
        return ["Its next games are waiting for a free seat at their bots, or for room on a worker."]
    return reasons
