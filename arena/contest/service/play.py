"""Plays a stage's entries against each other, and plays one team's games again after an appeal."""

import secrets
import time
from collections.abc import Sequence

from msgspec.structs import replace

from arena.contest.core.pairings import against_all, even_pairings
from arena.contest.core.roster import Team
from arena.contest.core.stages import Entry, StoredStage, StoredTable, TablePart
from arena.contest.service import games, hand_ins, log, plan, stages, tables
from arena.contest.service.entries import addresses_among, entry_of, restore_addresses
from arena.core.errors import Conflict, Invalid
from arena.core.model import Pairing, StoredAccount, StoredBot
from arena.service.context import Arena
from arena.service.entrants import MAX_ENTRANTS
from sdk.api_replies.contest.stages import StagePlan


def play(
    arena: Arena,
    by: StoredAccount,
    name: str,
    *,
    games_each: int,
    marks: Sequence[str] = (),
    dry_run: bool = False,
    force: bool = False,
    again: bool = False,
) -> StagePlan:
    """Start a stage's games. With `again` they make a new table, though it has one already."""
    stage = stages.find(arena, name)
    house_bots = list({bot.id: bot for bot in (_house_bot(arena, mark) for mark in marks)}.values())
    games_each += games_each % 2
    lineup = plan.lineup_of(arena, stage)
    planned = plan.view(arena, stage, lineup, games_each, len(house_bots))
    if dry_run:
        return planned
    if stage.tables and not again:
        raise Conflict.field("again", f"{stage.name} has been played. Ask to play it again, for a new table.")
    _refuse_unless_playable(arena, planned, force)

    entries = {team: entry_of(arena, lineup.teams[team], each) for team, each in lineup.entries.items()}
    in_order = [entries[team].bot for team in _by_likely_strength(arena, stage, list(entries))]
    against_marks = [pair for mark in house_bots for pair in against_all(mark.id, in_order, games_each)]
    against_marks.sort(key=lambda pair: in_order.index(pair.second))
    pairings = even_pairings(in_order, games_each, secrets.SystemRandom())
    table = StoredTable(
        number=len(stage.tables) + 1,
        created_at=time.time(),
        reason="All its games were played again." if stage.tables else "",
        games_each=games_each,
        limits=lineup.limits,
        entries=entries,
        left_out=lineup.left_out,
        appeals=stage.appeals,
        parts=[games.start(arena, stage.name, entries, pairings, lineup.limits)],
        marks=games.start(arena, stage.name, entries, against_marks, lineup.limits) if house_bots else None,
    )
    _add_table(arena, stage, table, started=tables.all_parts(table), hides_results=True)
    if stage.tables:
        games.cancel(arena, tables.all_parts(stage.tables[-1]))
    forced = f"Forced. {' '.join(planned.obstacles)}" if planned.obstacles else ""
    log.record(arena, by, f"played {stage.name}, {games_each:,} games each", reason=forced)
    return replace(planned, started=True)


def possible_marks(arena: Arena) -> list[str]:
    """Name the house bots that can play in a stage now."""
    return [bot.name for bot in arena.store.bots.directory().bots.values() if _can_be_mark(bot)]


def exclude(arena: Arena, by: StoredAccount, name: str, team: Team, reason: str) -> None:
    """Make a new table without a team. Its games no longer count for its opponents either."""
    stage, old = _settled(arena, name)
    if team.account not in old.entries:
        raise Conflict(f"{team.alias} has no entry in {stage.name}.")
    entries = {other: entry for other, entry in old.entries.items() if other != team.account}
    if len(entries) < 2:
        raise Conflict("A table needs two teams.")
    left_out = old.left_out | {team.account: f"It was excluded: {reason}"}
    _add_table(arena, stage, _corrected(old, reason, entries, left_out, team.account), started=[])
    log.record(arena, by, f"excluded the team from {stage.name}", team, reason)


def replace_entry(
    arena: Arena, by: StoredAccount, name: str, team: Team, id: str | None, reason: str
) -> None:
    """Make a new table in which another hand-in, by default the team's last good one, plays its games."""
    stage, old = _settled(arena, name)
    if id is None:
        hand_in = hand_ins.last_good(hand_ins.of_team(arena, team.account), time.time())
    else:
        hand_in = hand_ins.find(arena, team, id)
    if hand_in is None or hand_in.status != "passed":
        raise Conflict.field("hand_in", "Only a hand-in that has passed its check can play.")
    if problem := plan.check_addresses(arena, {team.account: hand_in}).get(team.account):
        raise Conflict.field("hand_in", problem)
    _ready_opponents(arena, {other: entry for other, entry in old.entries.items() if other != team.account})

    entry = replace(entry_of(arena, team, hand_in), first_part=len(old.parts))
    entries = old.entries | {team.account: entry}
    pairings = _pairings_for(arena, old, team.account, entry.bot)
    part = games.start(arena, stage.name, entries, pairings, old.limits)
    left_out = {other: why for other, why in old.left_out.items() if other != team.account}
    table = replace(_corrected(old, reason, entries, left_out, team.account), parts=[*old.parts, part])
    _add_table(arena, stage, table, started=[part])
    log.record(arena, by, f"made hand-in {entry.number} the team's entry in {stage.name}", team, reason)


def _ready_opponents(arena: Arena, opponents: dict[int, Entry]) -> None:
    """Refuse an appeal while a URL or a connected bot is away. Its forfeits would change grades."""
    addresses = addresses_among(arena, opponents)
    if away := plan.check_addresses(arena, addresses):
        teams = arena.store.roster.get().teams
        names = ", ".join(sorted(teams[team].alias for team in away))
        raise Conflict(f"An appeal needs every team's bot, and these don't answer: {names}.")
    restore_addresses(arena, addresses)
    for team in addresses:
        arena.store.health.mark(opponents[team].bot, is_up=True)


def _refuse_unless_playable(arena: Arena, planned: StagePlan, force: bool) -> None:
    if planned.obstacles and not force:
        raise Conflict.field("force", f"{' '.join(planned.obstacles)} Wait, or force it to play now.")
    if not 2 <= len(planned.entries) <= MAX_ENTRANTS:
        raise Conflict(f"A stage takes 2 to {MAX_ENTRANTS} entries, and this one has {len(planned.entries)}.")
    if planned.games > (most := arena.settings.max_games):
        raise Invalid.field(
            "games", f"That is {planned.games:,} games, and the most is {most:,} (ARENA_MAX_GAMES)."
        )


def _can_be_mark(bot: StoredBot) -> bool:
    return bool(bot.house) and bot.status == "active"


def _house_bot(arena: Arena, name: str) -> StoredBot:
    bot = arena.store.bots.directory().named(name)
    if bot is None or not _can_be_mark(bot):
        raise Invalid.field(
            "marks", f"No house bot named {name} is being served. `arena up --house-bots` does that."
        )
    return bot


def _by_likely_strength(arena: Arena, stage: StoredStage, teams: list[int]) -> list[int]:
    """Order teams as the last stage played ranked them, and those that it lacks by chance."""
    others = [
        other.tables[-1] for other in arena.store.stages.all() if other.tables and other.name != stage.name
    ]
    shares = tables.shares_of(arena, max(others, key=lambda table: table.created_at)) if others else {}
    chance = secrets.SystemRandom()
    return sorted(teams, key=lambda team: (shares.get(team, chance.random()), chance.random()))


def _pairings_for(arena: Arena, table: StoredTable, team: int, bot: int) -> list[Pairing]:
    """Give a team's new entry the games that its old one had, or if it had none as many as the others."""
    others = {other: entry.bot for other, entry in table.entries.items() if other != team}
    pairings = []
    for place, part in enumerate(table.parts):
        for first, second, count in arena.store.tournaments.get(part.tournament).pairings:
            one, other = part.teams[first], part.teams[second]
            if team in (one, other) and tables.counts(table, place, (one, other)):
                pairings.append(Pairing(others.get(one, bot), others.get(other, bot), count))
    return pairings or against_all(bot, list(others.values()), table.games_each)


def _settled(arena: Arena, name: str) -> tuple[StoredStage, StoredTable]:
    """Give a stage and its table. Raises Conflict while it has none, or that one's games go on."""
    stage = stages.find(arena, name)
    tables.final_table(arena, name)
    return stage, tables.numbered(stage, None)


def _corrected(
    old: StoredTable, reason: str, entries: dict[int, Entry], left_out: dict[int, str], appellant: int
) -> StoredTable:
    outcome = entries[appellant].id if appellant in entries else None
    return replace(
        old,
        number=old.number + 1,
        created_at=time.time(),
        reason=reason,
        entries=entries,
        left_out=left_out,
        appeals=old.appeals | {appellant: outcome},
    )


def _add_table(
    arena: Arena,
    stage: StoredStage,
    table: StoredTable,
    started: list[TablePart],
    hides_results: bool = False,
) -> None:
    """Make a table the stage's newest. If another has come first, call off the games started for this one."""

    def changed(now: StoredStage) -> StoredStage:
        if len(now.tables) != len(stage.tables):
            raise Conflict(f"Someone else has just played or corrected {stage.name}. Look at its table.")
        return replace(now, tables=[*now.tables, table], audience="staff" if hides_results else now.audience)

    try:
        stages.change(arena, stage.name, changed)
    except Conflict:
        games.cancel(arena, started)
        raise
