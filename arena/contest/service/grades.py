"""Gives each person the grade of their team in a stage, as rows or in the gradebook's own export."""

from msgspec.structs import replace

from arena.contest.core.gradebook import Scale, fill_gradebook
from arena.contest.core.roster import Person, Roster
from arena.contest.service.tables import final_table
from arena.core.errors import Invalid
from arena.service.context import Arena
from sdk.api_replies.contest.grades import Grade, Gradebook
from sdk.api_replies.contest.stages import StageTable
from sdk.protocol.spreadsheet import SheetError


def listed(arena: Arena, stage: str, scale: Scale) -> list[Grade]:
    """Give a row for everyone on the roster, by name. It is for staff only."""
    return _grades(final_table(arena, stage), arena.store.roster.get(), scale)


def fill(
    arena: Arena, stage: str, scale: Scale, file: bytes, column: str, id_column: str | None
) -> Gradebook:
    """Fill one column of a gradebook's export. The file is not kept."""
    roster = arena.store.roster.get()
    grades: dict[str, float | str] = dict.fromkeys(roster.people, "They have been removed from the roster.")
    for row in _grades(final_table(arena, stage), roster, scale):
        grades[row.id] = str(row.reason) if row.grade is None else row.grade
    try:
        return fill_gradebook(file, column, roster.people.values(), grades, scale, id_column)
    except SheetError as error:
        raise Invalid(str(error)) from None


def _grades(table: StageTable, roster: Roster, scale: Scale) -> list[Grade]:
    rows = {row.team: row for row in table.rows}
    reasons = {team.team: f"Their team was left out. {team.reason}" for team in table.left_out}

    def grade_of(person: Person) -> Grade:
        team = roster.teams[person.team]
        blank, row = Grade(person.id, person.name, team.name, team.alias), rows.get(team.name)
        if row is None or row.entry is None:
            reason = reasons.get(team.name, "Their team had no members when the stage was played.")
            former = [name for account in person.former_teams if (name := roster.teams[account].name) in rows]
            return replace(blank, reason=reason + (f" They used to be in {former[-1]}." if former else ""))
        return replace(
            blank,
            grade=None if row.share is None else scale.grade(row.share),
            share=row.share,
            share_low=row.share_low,
            share_high=row.share_high,
            rank=row.rank,
            band=row.band,
            games=row.games,
            faults=row.faults,
            forfeits=row.forfeits,
            hand_in=row.entry.number,
            sha256=row.entry.sha256,
            arrived_at=row.entry.arrived_at,
            reason="Their team's entry played no game." if row.share is None else None,
        )

    return [grade_of(person) for person in roster.people.values() if not person.has_left]
