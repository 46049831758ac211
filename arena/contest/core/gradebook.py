"""Fills one column of a gradebook that a learning platform exported, and keeps every other byte."""

import re
from collections.abc import Collection, Mapping

from arena.contest.core.class_list import ClassList, find_column, is_from_canvas, quoted, read_class_list
from arena.contest.core.roster import Person, match_people
from arena.contest.core.scale import Scale
from sdk.api_replies.contest.grades import BlankGrade, Gradebook
from sdk.protocol.spreadsheet import Sheet, SheetError, folded

_DECORATED = (
    re.compile(r"(.*) \((?:\d+|real|punkte|echt)\)"),  # Canvas: Bots (5013)
    re.compile(r"[^:]*: (.*) \((?:real|punkte|echt)\)"),  # Moodle: Assignment: Bots (Real)
    re.compile(r"(.*) points grade(?: <.*>)?"),  # Brightspace: Bots Points Grade <Numeric MaxPoints:20>
    re.compile(r"(.*) \[total pts: .*"),  # Blackboard: Bots [Total Pts: 20 Score] |5013
)
_MAXIMUM_IN_HEADING = re.compile(r"(?:<numeric maxpoints:|\[total pts: )(\d[\d.,]*)")
_IGNORED_BY_CANVAS = re.compile("(Current|Final) (Score|Points|Grade)|Override (Score|Grade)")
_NUMBER = re.compile(r"-?\d+(?:([.,])\d+)?")
_KEPT = {
    "ex": "The gradebook has them as excused.",
    "n/a": "The gradebook says that this is not set for them.",
}


def fill_gradebook(
    data: bytes,
    title: str,
    people: Collection[Person],
    shares: Mapping[str, float | str],
    scale: Scale | None,
    id_column: str | None = None,
) -> Gradebook:
    """Fill the column `title`. `shares` has, by each person's id, their team's share or why they have none.

    With no `scale`, the grades run from 0 to the column's maximum, or else to 100. The cell of someone who
    gets no grade stays as it was. Raises SheetError.
    """
    listed = read_class_list(data, id_column, title)
    sheet, column, matched = listed.sheet, _grade_column(listed, title), match_people(listed, people)
    if not matched:
        raise SheetError(
            f"No one on the roster is in {quoted(map(listed.heading, listed.id_columns))}. "
            "If this is the right course's export, name the column that has the roster's ids."
        )
    decimal_mark, maximum = _decimal_mark(sheet), _maximum(listed, column)
    scale = scale or (Scale(0, maximum) if maximum else Scale())
    if maximum and scale.high > maximum:
        raise SheetError(
            f'The column "{sheet.headings[column]}" is out of {maximum:g}, but the scale goes up to '
            f"{scale.high:g}. Give a scale that ends at {maximum:g}."
        )
    values, left_blank, replaced = {}, [], 0
    for one in listed.people:
        number, old = one.row.number, one.row.text(column)
        person, has_grade = matched.get(number), _as_number(old) is not None
        share = _KEPT.get(folded(old), shares[person.id]) if person else "They are not on the roster."
        grade = share if isinstance(share, str) else scale.grade(share)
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
    warnings = _warnings(listed, maximum, scale, replaced)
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
    if is_from_canvas(listed.sheet) and (words := _IGNORED_BY_CANVAS.search(headings[column])):
        raise SheetError(
            f'Canvas would ignore the column "{title}", as it does any with "{words[0]}" in its name. '
            "Rename the assignment in Canvas, and export again."
        )
    if "[total pts: up to" in folded(title):
        raise SheetError(f'Blackboard works out "{title}" by itself. Choose an assignment\'s column.')
    return column


def _maximum(listed: ClassList, column: int) -> float | None:
    """Find what a column's grades are out of, if the file says."""
    if listed.points_possible:
        return _as_maximum(listed.points_possible.text(column))
    if found := _MAXIMUM_IN_HEADING.search(folded(listed.sheet.headings[column])):
        return _as_maximum(found[1])
    if (maximums := listed.maximum_column) is not None:
        # Moodle marks no thousands, and may be set to write three decimals.
        return _as_number(listed.people[0].row.text(maximums))
    return None


def _as_maximum(text: str) -> float | None:
    """Read a number in which three digits after a mark are thousands, as in 1,000.00 or 1.000,00."""
    return _as_number(re.sub(r"[\s.,'\u2019](?=\d{3}(?!\d))", "", text))


def _assignment_names(heading: str) -> list[str]:
    return [found[1] for pattern in _DECORATED if (found := pattern.fullmatch(folded(heading)))]


def _decimal_mark(sheet: Sheet) -> str:
    """Give the mark that most of the file's own numbers have, or else a point."""
    marks = [found[1] for row in sheet.rows for cell in row.cells if (found := _NUMBER.fullmatch(cell))]
    return "," if marks.count(",") > marks.count(".") else "."


def _as_number(cell: str) -> float | None:
    return float(cell.replace(",", ".")) if _NUMBER.fullmatch(cell) else None


def _warnings(listed: ClassList, out_of: float | None, scale: Scale, replaced: int) -> list[str]:
    warnings = []
    if out_of and out_of != scale.high:
        warnings.append(f"The assignment is out of {out_of:g}, but the scale goes only up to {scale.high:g}.")
    if replaced:
        warnings.append(f"The column had other grades, which were replaced: {replaced}.")
    # Moodle's importer does not know whose grade it is when the column that it matches people by is blank.
    for kind in listed.id_columns:
        if folded(listed.heading(kind)) == "id number" and any(kind not in one.ids for one in listed.people):
            warnings.append('Some rows have no "ID number". In Moodle, match people by their email address.')
    return warnings
