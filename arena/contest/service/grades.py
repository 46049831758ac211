"""Gives each person the grade of the team that they had in a stage, as rows or in a gradebook's export."""

from msgspec.structs import replace

from arena.contest.core.gradebook import fill_gradebook
from arena.contest.core.results import ResultScores, StoredResult
from arena.contest.core.roster import Person, Roster
from arena.contest.core.scale import Scale, StatedScale
from arena.contest.service import results, stages
from arena.contest.service.context import store_of
from arena.core.errors import Invalid
from arena.core.model import as_datetime
from arena.service.context import Arena
from sdk.api_replies.contest.grades import Grade, Gradebook
from sdk.protocol.spreadsheet import SheetError


def listed(arena: Arena, stage: str, scale: StatedScale | None) -> list[Grade]:
    """Give a row for everyone on the roster, by name. It is for staff only."""
    result, scores, fitted = _final(arena, stage, scale)
    return _grades(store_of(arena).roster.get(), result, scores, fitted or Scale())


def fill(
    arena: Arena, stage: str, scale: StatedScale | None, file: bytes, column: str, id_column: str | None
) -> Gradebook:
    """Fill one column of a gradebook's export. The file is not kept."""
    result, scores, fitted = _final(arena, stage, scale)
    roster = store_of(arena).roster.get()
    shares: dict[str, float | str] = dict.fromkeys(roster.people, "They have been removed from the roster.")
    rows = _grades(roster, result, scores, Scale())
    for row in rows:
        shares[row.id] = str(row.reason) if row.share is None else row.share
    try:
        filled = fill_gradebook(file, column, roster.people.values(), shares, fitted, id_column)
    except SheetError as error:
        raise Invalid(str(error)) from None
    copies = [
        f"The entry of {row.name or row.id} ({row.alias}) chooses as the house bot {row.plays_like} does."
        for row in rows
        if row.plays_like
    ]
    return replace(filled, warnings=filled.warnings + copies)


def _final(
    arena: Arena, name: str, scale: StatedScale | None
) -> tuple[StoredResult, ResultScores, Scale | None]:
    """Give a stage's result and scores, with the scale that was asked for, or else its own."""
    stage = stages.find(arena, name)
    result, scores = results.final(arena, stage)
    if scale is None and stage.scale:
        scale = StatedScale.parse(stage.scale)
    return result, scores, scale.fitted(scores.shares_of_marks) if scale else None


def _grades(roster: Roster, result: StoredResult, scores: ResultScores, scale: Scale) -> list[Grade]:
    people = [person for person in roster.people.values() if not person.has_left]
    return [_grade_of(person, roster, result, scores, scale) for person in people]


def _grade_of(
    person: Person, roster: Roster, result: StoredResult, scores: ResultScores, scale: Scale
) -> Grade:
    account = result.members.get(person.number)
    team = roster.teams[account or person.team]
    blank = Grade(person.id, person.name, team.name, team.alias)
    if account is None:
        return replace(blank, reason="They were in no team at the deadline. Staff can assign them to one.")
    if account not in scores.teams:
        why = result.left_out.get(account)
        reason = (
            f"Their team was left out. {why}"
            if why
            else "Their team had no members when the stage was played."
        )
        former = [roster.teams[other].name for other in person.former_teams if other in scores.teams]
        return replace(blank, reason=reason + (f" They used to be in {former[-1]}." if former else ""))
    score, entry = scores.teams[account], result.entries[account]
    return replace(
        blank,
        grade=None if score.share is None else scale.grade(score.share),
        share=score.share,
        share_low=score.share_low,
        share_high=score.share_high,
        rank=score.rank,
        band=score.band,
        games=score.games,
        faults=score.faults,
        forfeits=score.forfeits,
        hand_in=entry.number,
        sha256=entry.files.sha256 if entry.files else None,
        arrived_at=as_datetime(entry.arrived_at),
        plays_like=entry.plays_like,
        reason="Their team's entry played no game." if score.share is None else None,
    )
