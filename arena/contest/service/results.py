"""Finds a stage's results, and shows each viewer as much of one as has been published, as a table."""

from collections.abc import Mapping

from msgspec.structs import replace

from arena.contest.core.results import Entry, ResultScores, StoredResult, StoredScore
from arena.contest.core.roster import Team
from arena.contest.core.stages import StoredStage
from arena.contest.service import people, stages
from arena.contest.service.scoring import read_result
from arena.contest.store.effects import Effects
from arena.contest.store.stages import StageChange
from arena.core.errors import Conflict, Forbidden, NotFound
from arena.core.model import StoredAccount, as_datetime
from arena.service import staff_log, tournaments
from arena.service.context import Arena
from arena.service.views import reply_from
from sdk.api_replies.contest.stages import (
    Audience,
    LeftOut,
    Stage,
    StageTable,
    TableEntry,
    TableRow,
    TableScore,
)


def table_for(arena: Arena, name: str, viewer: StoredAccount | None, number: int | None = None) -> StageTable:
    """Give what this viewer may see of a stage's result. Only staff may ask for one that was corrected."""
    stage = stages.find(arena, name)
    if viewer and viewer.is_staff:
        return _table(arena, stage, numbered(arena, stage, number), people.all_teams(arena))
    if number is not None:
        raise Forbidden.field("number", "Only staff may see a stage's earlier tables.")
    result, teams = published(arena, stage, viewer), people.all_teams(arena)
    whole, own = _table(arena, stage, result, teams), own_team(result, viewer)
    own_name = teams[own].name if own else None
    rows = [replace(row, plays_like=None) for row in whole.rows]
    rows = [row if row.team == own_name else replace(row, team=None, entry=None) for row in rows]
    return replace(
        whole,
        reason="",
        rows=[row for row in rows if stage.audience == "all" or row.team],
        left_out=[team for team in whole.left_out if team.team == own_name],
    )


def own_team(result: StoredResult, viewer: StoredAccount | None) -> int | None:
    """Give the team that the viewer was in for this result, whichever they are in now."""
    return result.members.get(viewer.member) if viewer and viewer.member else None


def numbered(arena: Arena, stage: StoredStage, number: int | None = None) -> StoredResult:
    """Give one of a stage's results, by default the last."""
    if not stage.results:
        raise Conflict(f"{stage.name} has not been played.")
    if number and number > len(stage.results):
        raise NotFound.field("number", f"The last table of {stage.name} is number {len(stage.results)}.")
    return read_result(arena, stage, stage.results[(number or 0) - 1])


def final(arena: Arena, stage: StoredStage) -> tuple[StoredResult, ResultScores]:
    """Give the result that counts, and its scores. Raises Conflict until its games have all been played."""
    result = numbered(arena, stage)
    if result.scores is None:
        played, total = _games_so_far(arena, result)
        raise Conflict(f"{stage.name} is still being played: {played:,} of {total:,} games.")
    return result, result.scores


def published(arena: Arena, stage: StoredStage, viewer: StoredAccount | None) -> StoredResult:
    """Give the result that a team or a visitor may see. While an appeal is played, the old one stands."""
    if stage.audience == "staff":
        raise Forbidden(f"The results of {stage.name} have not been published.")
    if stage.audience == "own" and not (viewer and viewer.member):
        raise Forbidden(f"Each team can see only its own results in {stage.name}. Sign in with your key.")
    newest_first = (read_result(arena, stage, id) for id in reversed(stage.results))
    return next(result for result in newest_first if result.scores)


def publish(arena: Arena, by: StoredAccount, name: str, audience: Audience) -> Stage:
    stage = stages.find(arena, name)
    if audience != "staff":
        final(arena, stage)
    shown_to = {"staff": "staff alone", "own": "each team, its own", "all": "everyone"}[audience]
    line = staff_log.line(by, f"showed the results of {stage.name} to {shown_to}")

    def plan(now: StoredStage) -> StageChange:
        if audience != "staff":
            stages.require_same_results(stage, now)
        was_published = now.was_published or audience != "staff"
        shown = replace(now, audience=audience, audience_before_play=None, was_published=was_published)
        return StageChange(shown, Effects(line))

    return stages.view(stages.change(arena, name, plan), by)


def left_out_views(teams: Mapping[int, Team], reasons: Mapping[int, str]) -> list[LeftOut]:
    return [LeftOut(teams[team].name, teams[team].alias, reason) for team, reason in reasons.items()]


def _games_so_far(arena: Arena, result: StoredResult) -> tuple[int, int]:
    """Count a result's games that have been played, and all of them."""
    if result.scores:
        return result.scores.games, result.scores.games
    store = arena.store.tournaments
    return (
        sum(store.progress(id).games_played for id in result.tournaments),
        sum(store.get_any(id).games_total for id in result.tournaments),
    )


def _table(arena: Arena, stage: StoredStage, result: StoredResult, teams: Mapping[int, Team]) -> StageTable:
    scores, (played, total) = result.scores or ResultScores({}, {}, 0), _games_so_far(arena, result)
    unfinished = [] if result.scores else map(arena.store.tournaments.get_any, result.tournaments)
    waiting = [reason for each in unfinished for reason in tournaments.why_waiting(arena, each)]
    return StageTable(
        stage=stage.name,
        number=result.number,
        tables=len(stage.results),
        reason=result.reason,
        created_at=as_datetime(result.created_at),
        published=stage.audience,
        finished=result.scores is not None,
        against=result.standard.opponents if result.standard else [],
        games_each=result.games_each,
        games_total=total,
        games_played=played,
        waiting=list(dict.fromkeys(waiting)),
        teams=len(result.entries),
        rows=[_row(score, teams[team], result.entries[team]) for team, score in scores.teams.items()],
        marks=[reply_from(TableScore, score, alias=name) for name, score in scores.marks.items()],
        left_out=left_out_views(teams, result.left_out),
    )


def _row(score: StoredScore, team: Team, entry: Entry) -> TableRow:
    receipt = TableEntry(
        id=entry.id,
        number=entry.number,
        sha256=entry.files.sha256 if entry.files else None,
        arrived_at=as_datetime(entry.arrived_at),
    )
    return reply_from(
        TableRow, score, team=team.name, alias=team.alias, entry=receipt, plays_like=entry.plays_like
    )
