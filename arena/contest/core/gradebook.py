"""Fills one column of a gradebook that Canvas or Moodle exported, and keeps every other byte."""

import re
from collections.abc import Collection, Mapping

from msgspec import Struct

from arena.contest.core.class_list import ClassList, find_column, quoted, read_class_list
from arena.contest.core.roster import Person, match_people
from sdk.api_replies.contest.grades import BlankGrade, Gradebook
from sdk.protocol.spreadsheet import Sheet, SheetError, folded

MAX_GRADE = 100_000

# Canvas calls the assignment Bots "Bots (5013)", and Moodle "Assignment: Bots (Real)".
_DECORATED = (re.compile(r"(.*) \((?:\d+|real)\)"), re.compile(r"[^:]*: (.*) \(real\)"))
_NUMBER = re.compile(r"-?\d+(?:([.,])\d+)?")
_KEPT = {
    "ex": "The gradebook has them as excused.",
    "n/a": "The gradebook says that this is not set for them.",
}


class Scale(Struct, frozen=True):
    """The grades for a share of 0 and for a share of 1."""

    low: float = 0
    high: float = 100

    @classmethod
    def parse(cls, text: str) -> "Scale":
        """Read `LOW:HIGH`. Raises ValueError."""
        found = re.fullmatch(r"([0-9]+(?:\.[0-9]+)?):([0-9]+(?:\.[0-9]+)?)", text.strip())
        if not (found and float(found[1]) < float(found[2]) <= MAX_GRADE):
            raise ValueError(f"Must be the lowest grade and the highest, up to {MAX_GRADE}, as in 0:100.")
        return cls(float(found[1]), float(found[2]))

    def grade(self, share: float) -> float:
        return round(self.low + share * (self.high - self.low), 2)


def fill_gradebook(
    data: bytes,
    title: str,
    people: Collection[Person],
    grades: Mapping[str, float | str],
    scale: Scale,
    id_column: str | None = None,
) -> Gradebook:
    """Fill the column `title`. `grades` has, by each person's id, their grade or why they have none.

    Raises SheetError. The cell of someone who gets no grade stays as it was.
    """
    listed = read_class_list(data, id_column, title)
    sheet, column, matched = listed.sheet, _grade_column(listed, title), match_people(listed, people)
    if not matched:
        raise SheetError(
            f"No one on the roster is in {quoted(map(listed.heading, listed.id_columns))}. "
            "If this is the right course's export, name the column that has the roster's ids."
        )
    decimal_mark = _decimal_mark(sheet)
    values, left_blank, replaced = {}, [], 0
    for one in listed.people:
        number, old = one.row.number, one.row.text(column)
        person, has_grade = matched.get(number), _as_number(old) is not None
        grade = _KEPT.get(folded(old), grades[person.id]) if person else "They are not on the roster."
        if isinstance(grade, str):
            id = person.id if person else next(iter(one.ids.values()), "")
            left_blank.append(BlankGrade(number, id, one.name, grade + f" The cell keeps {old}." * has_grade))
        else:
            values[number] = f"{grade:.2f}".replace(".", decimal_mark)
            replaced += old not in ("", "-") and _as_number(old) != grade
    in_file = {person.id for person in matched.values()}
    left_blank += [
        BlankGrade(None, person.id, person.name, "They are on the roster, but not in this file.")
        for person in people
        if person.id not in in_file and not person.has_left
    ]
    warnings = _warnings(listed, column, scale, replaced)
    file = sheet.with_column(column, values)
    return Gradebook(file, sheet.headings[column], len(values), left_blank, warnings)


def _grade_column(listed: ClassList, title: str) -> int:
    """Find the column by its whole heading, or by the assignment's name alone."""
    headings = listed.sheet.headings
    if folded(title) not in map(folded, headings):
        fitting = [heading for heading in headings if folded(title) in _assignment_names(heading)]
        if len(fitting) > 1:
            raise SheetError(f'"{title}" fits the columns {quoted(fitting)}. Give the whole heading.')
        title = fitting[0] if fitting else title
    column = find_column(listed.sheet, title)
    if column in (*listed.id_columns.values(), *listed.name_columns):
        raise SheetError(f'The column "{title}" says who people are. Choose the assignment\'s column.')
    if listed.points_possible and "read only" in listed.points_possible.text(column):
        raise SheetError(
            f'Canvas works out "{title}" by itself, and ignores it. Choose an assignment\'s column.'
        )
    return column


def _assignment_names(heading: str) -> list[str]:
    return [found[1] for pattern in _DECORATED if (found := pattern.fullmatch(folded(heading)))]


def _decimal_mark(sheet: Sheet) -> str:
    """Give the mark that most of the file's own numbers have, or else a point."""
    marks = [found[1] for row in sheet.rows for cell in row.cells if (found := _NUMBER.fullmatch(cell))]
    return "," if marks.count(",") > marks.count(".") else "."


def _as_number(cell: str) -> float | None:
    return float(cell.replace(",", ".")) if _NUMBER.fullmatch(cell) else None


def _warnings(listed: ClassList, column: int, scale: Scale, replaced: int) -> list[str]:
    warnings = []
    out_of = _as_number(listed.points_possible.text(column)) if listed.points_possible else None
    if out_of and out_of != scale.high:
        warnings.append(f"The assignment is out of {out_of:g}, but the scale goes up to {scale.high:g}.")
    if replaced:
        warnings.append(f"The column had other grades, which were replaced: {replaced}.")
    # Moodle's importer does not know whose grade it is when the column that it matches people by is blank.
    for kind in listed.id_columns:
        if folded(listed.heading(kind)) == "id number" and any(kind not in one.ids for one in listed.people):
            warnings.append('Some rows have no "ID number". In Moodle, match people by their email address.')
    return warnings
