"""Starts, finds, describes and cancels tournaments."""

import secrets
from collections import Counter
from contextlib import suppress
from itertools import combinations

from msgspec.structs import asdict, replace

from arena.core import clock
from arena.core.errors import Conflict, Forbidden, Invalid, Refusal, TooMany
from arena.core.model import (
    ADMIN,
    Page,
    Pairing,
    Progress,
    StoredAccount,
    StoredBot,
    StoredEntrant,
    StoredTournament,
    TournamentOptions,
    Uploaded,
    as_datetime,
)
from arena.core.names import LADDER_NAME, name_key
from arena.core.queue import as_entered, cpu_payer, may_give_uploads_these_limits
from arena.core.rated import games_that_count, why_no_game_is_rated, why_unfair
from arena.core.schedule import Schedule
from arena.service import rating_policy
from arena.service.context import Arena
from arena.service.entrants import choose_entrants
from arena.service.status import why_nothing_was_stored_lately
from arena.store.database import DAY_S
from arena.store.idempotency import IdempotentRequest
from arena.store.redis_errors import REDIS_ERRORS
from engine import Rules, RulesError
from sdk.api_replies.tournaments import SkippedBot, Status, Tournament

_ID_LETTERS = "23456789abcdefghjkmnpqrstuvwxyz"
_DEFAULTS = TournamentOptions()
_MOST_SEARCHED = 2000


def start(
    arena: Arena,
    by: StoredAccount,
    options: TournamentOptions,
    names: list[str] | None = None,
    name: str | None = None,
    idempotency_key: str | None = None,
) -> StoredTournament:
    """Start a tournament among the named bots, or all that can play."""
    request = IdempotentRequest.of(by.id, idempotency_key, (options, names, name))
    if request and (earlier := arena.store.tournaments.made_by(request)):
        return earlier
    bots, skipped = _entrants(arena, by, names, options)
    most_unfinished = None if by.is_admin else arena.settings.tournaments_per_account
    tournament = arena.store.tournaments.create(
        _draft(arena, by, options, bots, skipped, name), most_unfinished, request
    )
    call_workers(arena)
    return tournament


def start_with_play_off(
    arena: Arena, names: list[str], name: str, rounds: int, extra: int
) -> StoredTournament:
    """Start the admin's round robin at tables of two, in which the last two bots play `extra` more rounds."""
    options = TournamentOptions(rounds=rounds)
    bots, skipped = _entrants(arena, ADMIN, names, options)
    pairs = combinations([bot.id for bot in reversed(bots)], 2)
    pairings = [Pairing(*next(pairs), 2 * (rounds + extra)), *(Pairing(*pair, 2 * rounds) for pair in pairs)]
    draft, games = _draft(arena, ADMIN, options, bots, skipped, name), sum(each.games for each in pairings)
    tournament = arena.store.tournaments.create(replace(draft, pairings=pairings, games_total=games))
    call_workers(arena)
    return tournament


def start_for_ladder(
    arena: Arena, options: TournamentOptions, bots: list[StoredBot], games: Counter[int]
) -> None:
    """Start one of the ladder's tournaments. `games` is what it takes from each bot's daily budget."""
    draft = _draft(arena, ADMIN, options, bots, [], f"{LADDER_NAME} {bots[0].name}")
    arena.store.tournaments.create(replace(draft, ladder=True), ladder_games=games)
    call_workers(arena)


def cancel(arena: Arena, tournament: StoredTournament, by: StoredAccount) -> None:
    if not by.may_change(tournament):
        raise Forbidden(f"This tournament is {tournament.owner}'s. Only they and the admin may cancel it.")
    arena.store.tournaments.cancel(tournament.id)
    if arena.store.tournaments.progress(tournament.id).status == "finished":
        raise Conflict("This tournament has finished, so there is nothing to cancel.")


def find(arena: Arena, id: str) -> StoredTournament:
    """Find a tournament by its id."""
    tournament = arena.store.tournaments.get(id)
    arena.store.tournaments.progress(id)  # It raises NotFound for one that a restore has erased since.
    return tournament


def new_id() -> str:
    return "".join(secrets.choice(_ID_LETTERS) for _ in range(10))


def listed(
    arena: Arena,
    limit: int,
    cursor: int | None = None,
    ladder: bool = False,
    status: Status | None = None,
    bot: StoredBot | None = None,
    search: str | None = None,
) -> Page[StoredTournament]:
    """List people's tournaments or the ladder's, the newest first.

    `search` is part of the name of the tournament, its owner or one of its bots. It has no index, so a page
    may be short and still have a next.
    """
    directory, wanted = arena.store.bots.directory().bots, name_key(search or "")
    matching_bots = {id for id, bot in directory.items() if wanted in name_key(bot.name)} if wanted else set()
    found: list[StoredTournament] = []
    newest = arena.store.tournaments.newest(ladder, status, bot.id if bot else None, cursor)
    for searched, (place, tournament) in enumerate(newest):
        if len(found) == limit or searched == _MOST_SEARCHED:
            return Page(found, place)
        is_named = any(wanted in name_key(name) for name in (tournament.name, tournament.owner))
        if is_named or not matching_bots.isdisjoint(tournament.entrants):
            found.append(tournament)
    return Page(found, None)


def view(arena: Arena, tournament: StoredTournament, viewer: StoredAccount | None) -> Tournament:
    """Give what this viewer may know of a tournament."""
    progress = arena.store.tournaments.progress(tournament.id)
    directory = arena.store.bots.directory().bots
    bots = [as_entered(tournament, directory[id]) for id in tournament.entrants]
    unrated_reason = why_no_game_is_rated(tournament, progress, bots)
    return Tournament(
        **asdict(replace(tournament.options, seed=_seed_shown(tournament, progress, viewer))),
        id=tournament.id,
        name=tournament.name,
        owner=tournament.owner,
        ladder=tournament.ladder,
        created_at=as_datetime(tournament.created_at),
        bots=[bot.name for bot in bots],
        skipped=tournament.skipped,
        withdrawn=[bot.name for bot in bots if bot.id in progress.withdrawn],
        rated=unrated_reason is None,
        unrated_reason=unrated_reason,
        status=progress.status,
        waiting=_why_waiting(arena, tournament, progress, bots),
        games_total=tournament.games_total,
        games_played=progress.games_played,
        games_void=progress.games_void,
        games_unplayed=progress.games_unplayed,
        games_rated=games_that_count(tournament, progress, bots),
        finished_at=as_datetime(progress.finished_at),
    )


def why_waiting(arena: Arena, tournament: StoredTournament) -> list[str]:
    """Say what holds up any tournament, even one whose entrants are not registered bots."""
    snapshot, progress = arena.store.queue.read(), arena.store.tournaments.progress(tournament.id)
    active = next((each for each in snapshot.tournaments if each.tournament.id == tournament.id), None)
    if active is None:
        return []
    return _why_waiting(arena, tournament, progress, [*snapshot.entrants_of(active).values()])


def _entrants(
    arena: Arena, by: StoredAccount, names: list[str] | None, options: TournamentOptions
) -> tuple[list[StoredBot], list[SkippedBot]]:
    """Choose the bots. If uploaded ones can't play, naming one is refused, and otherwise they are skipped."""
    bots, skipped = choose_entrants(arena.store.bots.directory(), by, names, options)
    uploaded = {bot.id: bot for bot in bots if isinstance(bot.hosting, Uploaded)}
    if not uploaded or not (barred := _why_no_uploads(arena, by, options)):
        return bots, skipped
    reason, refusal = barred
    if names is not None or len(bots) - len(uploaded) < options.table_size:
        raise refusal
    others = [bot for bot in bots if bot.id not in uploaded]
    return others, skipped + [SkippedBot(bot.name, reason) for bot in uploaded.values()]


def _why_no_uploads(
    arena: Arena, by: StoredAccount, options: TournamentOptions
) -> tuple[str, Refusal] | None:
    """Say why this account can't enter uploaded bots now: as a reason to skip one, and as a refusal."""
    if not may_give_uploads_these_limits(by.id, options):
        field = "timeout_ms" if options.timeout_ms > _DEFAULTS.timeout_ms else "reserve_ms"
        rule = f"the admin may give an uploaded bot a {field} over {getattr(_DEFAULTS, field)}"
        return f"only {rule}", Invalid.field(field, f"Only {rule}.")
    if not by.is_admin and (spent := _spent_quota(arena, by.id, by.name)):
        refusal = TooMany(f"{spent} Until then, play locally with `panda play`.", DAY_S - clock.now() % DAY_S)
        return f"it is uploaded, and {by.name} has no CPU time left today", refusal
    return None


def _spent_quota(arena: Arena, account: int, name: str) -> str | None:
    """Say that an account's CPU time is used up, if it is."""
    quota_s = arena.settings.upload_cpu_s_per_day
    if not arena.store.queue.out_of_cpu([account], quota_s):
        return None
    return (
        f"{name} has used today's quota of {quota_s:,} s of CPU time for uploaded bots "
        "(ARENA_UPLOAD_CPU_S_PER_DAY). It is renewed at midnight UTC."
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
        raise Invalid.field(
            "rounds",
            f"That is {games_total:,} games, and the most is {arena.settings.max_games:,} (ARENA_MAX_GAMES). "
            'Ask for fewer rounds or bots, smaller tables, or the format "sampled" or "gauntlet".',
        )
    rates_anyone = rating_policy.in_force(arena).rates_anyone
    return StoredTournament(
        id=new_id(),
        name=name or f"{options.format.replace('_', ' ').capitalize()} of {len(bots)} bots",
        owner_id=by.id,
        owner=by.name,
        created_at=clock.now(),
        options=replace(options, rules=rules.to_dict()),
        seed=seed,
        entrants={bot.id: StoredEntrant.of(bot) for bot in bots},
        skipped=skipped,
        games_total=games_total,
        rated=(rates_anyone or by.is_admin) and why_unfair(options) is None,
        rates_teammates=rates_anyone,
    )


def call_workers(arena: Arena) -> None:
    with suppress(*REDIS_ERRORS):  # The tournament is stored, and every worker also looks for work by itself.
        arena.store.workers.jobs.enqueue_heats(max(1, len(arena.store.workers.alive())))


def _seed_shown(
    tournament: StoredTournament, progress: Progress, viewer: StoredAccount | None
) -> int | str | None:
    """Give the seed if this viewer may see it. It tells every deal, so even the owner sees no random one."""
    if progress.finished_at is not None:
        return tournament.seed
    return tournament.options.seed if viewer and viewer.may_change(tournament) else None


def _why_waiting(
    arena: Arena, tournament: StoredTournament, progress: Progress, bots: list[StoredBot]
) -> list[str]:
    if progress.finished_at is not None:
        return []
    if refusal := why_nothing_was_stored_lately(arena):
        return [f"No game can be recorded. {refusal}"]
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
    if any(isinstance(bot.hosting, Uploaded) and bot.id not in progress.withdrawn for bot in bots):
        reasons += _why_uploads_wait(arena, tournament)
    has_games_left = progress.games_played < tournament.games_total
    if not reasons and has_games_left and not arena.store.queue.playing(tournament.id):
        return ["Its next games are waiting for a free seat at their bots, or for room on a worker."]
    return reasons


def _why_uploads_wait(arena: Arena, tournament: StoredTournament) -> list[str]:
    sandbox, payer = arena.store.sandboxes.best(), cpu_payer(tournament)
    if not sandbox.runtimes:
        return [f"The games of its uploaded bots wait for a worker with a sandbox. {sandbox.problem}"]
    spent = payer and _spent_quota(arena, payer, tournament.owner)
    return [f"The games of its uploaded bots wait, and none is forfeited. {spent}"] if spent else []
