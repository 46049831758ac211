"""Corrects a stage: excludes a team, replaces its entry, or puts a person in another team.

Each adds a result. The earlier ones stay on record.
"""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from msgspec.structs import replace

from arena.contest.core.hand_ins import StoredHandIn, last_good
from arena.contest.core.pairings import against_all
from arena.contest.core.results import Entry, StoredResult
from arena.contest.core.roster import Team
from arena.contest.core.stages import StoredStage
from arena.contest.service import people, plan, receipts, results, stages
from arena.contest.service.context import store_of
from arena.contest.service.games import Entrants
from arena.contest.service.play import change_results, unspent_deals
from arena.contest.service.scoring import scores_of
from arena.contest.store.effects import Effects
from arena.contest.store.stages import StageChange
from arena.core import clock
from arena.core.errors import Conflict
from arena.core.model import Pairing, StoredAccount
from arena.service import staff_log, tournaments
from arena.service.context import Arena
from sdk.api_replies.contest.people import RosterMember


def exclude(arena: Arena, by: StoredAccount, name: str, team: Team, reason: str) -> None:
    """Make a new result without a team. Its games no longer count for its opponents either."""
    stage = stages.find(arena, name)
    old, _ = results.final(arena, stage)
    if team.account not in old.entries:
        raise Conflict(f"{team.alias} has no entry in {stage.name}.")
    entries = {other: entry for other, entry in old.entries.items() if other != team.account}
    if len(entries) < (1 if old.standard else 2):
        raise Conflict("A table needs a team." if old.standard else "A table needs two teams.")
    result = _after(
        old,
        reason,
        entries=entries,
        left_out=old.left_out | {team.account: f"It was excluded: {reason}"},
        appeals=old.appeals | {team.account: None},
    )
    line = staff_log.line(by, f"excluded the team from {stage.name}", team.name, reason)
    _add_result(arena, stage, replace(result, scores=scores_of(arena, result)), Effects(line))


def replace_entry(
    arena: Arena, by: StoredAccount, name: str, team: Team, id: str | None, reason: str
) -> None:
    """Make a new result in which another hand-in plays a team's games."""
    stage = stages.find(arena, name)
    old, _ = results.final(arena, stage)
    every = store_of(arena).hand_ins.of_team(team.account)
    hand_in = _default_hand_in(every, stage) if id is None else receipts.find(every, id)
    if hand_in is None or hand_in.status != "passed":
        raise Conflict.field("hand_in", "Only a hand-in that has passed its check can play.")
    entries = old.entries | {team.account: Entry.of(hand_in, first_part=len(old.parts))}
    with_code = {other: entry for other, entry in entries.items() if not entry.is_erased}
    playing = {team.account: entries[team.account]} if old.standard else with_code
    _require_answers(arena, playing, team)

    entrants = Entrants(arena, playing)
    if old.standard:
        pairings = entrants.against(replace(old.standard, deals=unspent_deals(stage, old)), old.games_each)
    else:
        pairings = _pairings_for(arena, old, team.account, entrants.id_of)
    part = entrants.draft(stage.name, pairings, old.limits)
    result = _after(
        old,
        reason,
        entries=entries,
        left_out={other: why for other, why in old.left_out.items() if other != team.account},
        appeals=old.appeals | {team.account: hand_in.id},
        parts=[*old.parts, part],
        scores=None,
    )
    action = f"made hand-in {hand_in.number} the team's entry in {stage.name}"
    line = staff_log.line(by, action, team.name, reason)
    _add_result(arena, stage, result, Effects(line, entrants.tournaments))


def assign(arena: Arena, by: StoredAccount, name: str, id: str, team: Team, reason: str) -> RosterMember:
    """Put a person in a team for one stage, where the roster was wrong. No game is played again."""
    stage, person = stages.find(arena, name), people.member_with_id(store_of(arena).roster.get(), id)
    correction, result = {person.number: team.account}, None
    if stage.results:
        old, _ = results.final(arena, stage)
        result = _after(old, reason, members=old.members | correction)
    line = staff_log.line(by, f"put a person in the team for {stage.name}", team.name, reason, person.number)

    def corrected(now: StoredStage) -> StageChange:
        ids = [*now.results, result.id] if result else []
        changed = replace(now, corrections=now.corrections | correction, results=ids, playing=[])
        return StageChange(changed, Effects(line), result)

    change_results(arena, stage, corrected)
    return people.view(person, team)


def _default_hand_in(hand_ins: Sequence[StoredHandIn], stage: StoredStage) -> StoredHandIn | None:
    """Give the last hand-in that was made for an appeal in this stage, or else the team's last good one."""
    made_for_it = [each for each in hand_ins if each.appeal_in == stage.name]
    return made_for_it[-1] if made_for_it else last_good(hand_ins, math.inf)


def _require_answers(arena: Arena, entries: Mapping[int, Entry], appellant: Team) -> None:
    """Refuse an appeal while a URL or a connected bot is away. Its forfeits would change grades."""
    away = plan.check_addresses(arena, entries)
    if appellant.account in away:
        raise Conflict.field("hand_in", away[appellant.account])
    if away:
        teams = people.all_teams(arena)
        names = ", ".join(sorted(teams[team].alias for team in away))
        raise Conflict(f"An appeal needs every team's bot, and these don't answer: {names}.")


def _pairings_for(arena: Arena, result: StoredResult, team: int, id_of: Mapping[int, int]) -> list[Pairing]:
    """Give a team's new entry the games that its old one had, or if it had none as many as the others."""
    pairings = []
    for place, part in enumerate(result.parts):
        for first, second, count, _ in arena.store.tournaments.get_any(part.tournament).pairings:
            one, other = part.teams[first], part.teams[second]
            if team in (one, other) and {one, other} <= id_of.keys() and result.counts(place, (one, other)):
                pairings.append(Pairing(id_of[one], id_of[other], count))
    opponents = [id for other, id in id_of.items() if other != team]
    if not opponents:
        raise Conflict("Every other team's code has been erased, so a new entry would have no one to play.")
    return pairings or against_all(id_of[team], opponents, result.games_each)


def _after(old: StoredResult, reason: str, **changes: Any) -> StoredResult:
    """Make the result that follows another, and differs from it in these fields."""
    return replace(
        old, id=tournaments.new_id(), number=old.number + 1, created_at=clock.now(), reason=reason, **changes
    )


def _add_result(arena: Arena, stage: StoredStage, result: StoredResult, effects: Effects) -> None:
    def added(now: StoredStage) -> StageChange:
        playing = [tournament.id for tournament in effects.starts]
        return StageChange(replace(now, results=[*now.results, result.id], playing=playing), effects, result)

    change_results(arena, stage, added)
