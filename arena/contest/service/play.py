"""Plays a stage's entries, against house bots or each other, and cancels a play or an appeal."""

import secrets
from collections.abc import Callable, Sequence

from msgspec.structs import replace

from arena.contest.core.pairings import against_all, even_pairings
from arena.contest.core.results import Entry, StoredResult
from arena.contest.core.scale import MARKS, StatedScale
from arena.contest.core.stages import StoredStage
from arena.contest.core.standard import Standard, new_deals
from arena.contest.service import plan, results, stages
from arena.contest.service.context import store_of
from arena.contest.service.games import Entrants
from arena.contest.service.scoring import read_result
from arena.contest.store.effects import Effects
from arena.contest.store.stages import StageChange
from arena.core import clock
from arena.core.errors import Conflict, Invalid
from arena.core.model import Pairing, StoredAccount
from arena.service import staff_log, tournaments
from arena.service.context import Arena
from arena.service.entrants import MAX_ENTRANTS
from sdk.api_replies.contest.stages import Stage, StagePlan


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
    """Start a stage's games. With `again` they make a new result, and take the place of any that go on."""
    stage = stages.find(arena, name)
    marks = [*marks, *(StatedScale.parse(stage.scale).marks if stage.scale else ())]
    marks = list(dict.fromkeys(map(_mark_named, marks)))
    games_each += games_each % 2
    before = results.numbered(arena, stage) if stage.results else None
    lineup = plan.lineup_of(arena, stage, before)
    planned = plan.view(arena, stage, lineup, games_each, marks)
    if dry_run:
        return planned
    if before and not again:
        raise Conflict.field("again", f"{stage.name} has been played. Ask to play it again, for a new table.")
    _refuse_unless_playable(arena, stage, planned, force)

    entries = {team: Entry.of(hand_in) for team, hand_in in lineup.entries.items()}
    entrants = Entrants(arena, entries)
    mark_ids = list(entrants.add_house_bots(marks).values())
    standard = Standard(stage.against, unspent_deals(stage, before)) if stage.against else None
    if standard:
        pairings = entrants.against(standard, games_each)
        of_marks = entrants.marks_against(standard, games_each, mark_ids)
    else:
        in_order = [entrants.id_of[team] for team in _by_likely_strength(arena, stage, list(entries))]
        pairings, of_marks = _among_themselves(in_order, games_each, mark_ids)
    kept = _final_results(arena, stage)
    result = StoredResult(
        id=tournaments.new_id(),
        number=len(kept) + 1,
        created_at=clock.now(),
        reason="All its games were played again." if kept else "",
        games_each=games_each,
        limits=lineup.limits,
        members=lineup.members,
        entries=entries,
        left_out=lineup.left_out,
        appeals=before.appeals if before else {},
        parts=[entrants.draft(stage.name, pairings, lineup.limits)],
        standard=standard,
        marks=entrants.draft(stage.name, of_marks, lineup.limits) if marks else None,
    )
    overruled = plan.obstacles(stage, lineup, names_people=False)
    reason = f"Forced. {' '.join(overruled)}" if overruled else ""
    line = staff_log.line(by, f"played {stage.name}, {games_each:,} games each", reason=reason)

    def started(now: StoredStage) -> StageChange:
        if _terms_of(now) != _terms_of(stage) or (kept != now.results and not now.playing):
            raise Conflict(f"Someone else has just changed {stage.name}. Look at its dry run again.")
        now_playing = replace(
            now,
            results=[*kept, result.id],
            playing=result.tournaments,
            played_at=now.played_at or result.created_at,
            audience="staff",
            audience_before_play=now.audience_before_play or now.audience,
        )
        return StageChange(now_playing, Effects(line, entrants.tournaments, cancels=now.playing), result)

    change_results(arena, stage, started)
    return replace(planned, started=True)


def cancel(arena: Arena, by: StoredAccount, name: str) -> Stage:
    """Stop a stage's play or appeal. The stage is then as it was before that began."""
    stage = stages.find(arena, name)
    kept = _final_results(arena, stage)

    def cancelled(now: StoredStage) -> StageChange:
        if kept == now.results or not now.playing:
            raise Conflict(f"{stage.name} is not being played, so there is nothing to cancel.")
        as_before = replace(
            now,
            results=kept,
            playing=[],
            played_at=now.played_at if kept else None,
            audience=now.audience_before_play or now.audience,
            audience_before_play=None,
        )
        line = staff_log.line(by, f"cancelled the games of {stage.name}")
        return StageChange(as_before, Effects(line, cancels=now.playing))

    return stages.view(change_results(arena, stage, cancelled), by)


def change_results(
    arena: Arena, stage: StoredStage, planned: Callable[[StoredStage], StageChange]
) -> StoredStage:
    """Change a stage in one write with its tournaments, unless its results have changed since it was read."""

    def unless_overtaken(now: StoredStage) -> StageChange:
        stages.require_same_results(stage, now)
        if now.was_published != stage.was_published:
            raise Conflict(
                f"Someone else has just published {stage.name}, which spends its deals. Try again."
            )
        return planned(now)

    changed = stages.change(arena, stage.name, unless_overtaken)
    if changed.playing:
        tournaments.call_workers(arena)
    return changed


def unspent_deals(stage: StoredStage, before: StoredResult | None) -> str:
    """Give the deals of the result `before`, or new ones if any team may have seen its games."""
    return before.standard.deals if before and before.standard and not stage.was_published else new_deals()


def _among_themselves(
    in_order: Sequence[int], games_each: int, marks: Sequence[int]
) -> tuple[list[Pairing], list[Pairing]]:
    """Pair entries, given in order of strength, with each other. Give also the marks' games against them."""
    of_marks = [pair for mark in marks for pair in against_all(mark, in_order, games_each)]
    of_marks.sort(key=lambda pair: in_order.index(pair.second))
    return even_pairings(in_order, games_each, secrets.SystemRandom()), of_marks


def _terms_of(stage: StoredStage) -> object:
    """Give all of a stage that decides who plays in it, and how."""
    return stage.deadline, stage.extensions, stage.corrections, stage.limits, stage.against


def _final_results(arena: Arena, stage: StoredStage) -> list[str]:
    """List a stage's results up to the last that is final."""
    ids = list(stage.results)
    while ids and not read_result(arena, stage, ids[-1]).scores:
        ids.pop()
    return ids


def _refuse_unless_playable(arena: Arena, stage: StoredStage, planned: StagePlan, force: bool) -> None:
    if planned.obstacles and not force:
        raise Conflict.field("force", f"{' '.join(planned.obstacles)} Wait, or force it to play now.")
    least, entries = 1 if stage.against else 2, len(planned.entries)
    if not least <= entries <= MAX_ENTRANTS:
        raise Conflict(f"A stage takes {least} to {MAX_ENTRANTS} entries, and this one has {entries}.")
    if planned.games > (most := arena.settings.max_games):
        raise Invalid.field(
            "games", f"That is {planned.games:,} games, and the most is {most:,} (ARENA_MAX_GAMES)."
        )


def _mark_named(name: str) -> str:
    if name.lower() not in MARKS:
        raise Invalid.field("marks", f"No house bot is named {name}. The marks are: {', '.join(MARKS)}.")
    return name.lower()


def _by_likely_strength(arena: Arena, stage: StoredStage, teams: list[int]) -> list[int]:
    """Order teams as the last stage played ranked them, and those that it lacks by chance."""
    others = [other for other in store_of(arena).stages.all() if other.results and other.name != stage.name]
    last = max(others, key=lambda other: other.played_at or 0, default=None)
    scores = results.numbered(arena, last).scores if last else None
    shares = {team: score.share or 0 for team, score in scores.teams.items()} if scores else {}
    chance = secrets.SystemRandom()
    return sorted(teams, key=lambda team: (shares.get(team, chance.random()), chance.random()))
