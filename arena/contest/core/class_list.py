"""Reads the people in a gradebook that a learning platform exported, or in a list made by hand."""

import re
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass

from sdk.protocol.spreadsheet import Sheet, SheetError, SheetRow, folded, read_sheet

MAX_CELL_CHARS = 200

# Headings are compared by `_letters`. These kinds of id are in order of preference.
_ID_HEADINGS = {
    "student number": "sisuserid|idnumber|student(number|no|nr|id)|sid|matriculationnumber|matrikelnummer"
    "|idnummer|numérodidentification|númerodeid|studentnummer|orgdefinedid",
    "id": "id|userid",
    "email": "e?mail(address|adres|adresse)?|studentemail|adressedecourriel|direccióndecorreo",
    "login": "sisloginid|login(id)?|username|netid|anmeldename|gebruikersnaam",
}
_CANVAS_ID = "canvas id"
_FIRST_NAME = "(first|given)names?|forenames?|vorname|voornaam|prénom|nombre"
_LAST_NAME = "(last|family)name|surname|nachname|achternaam|nom(defamille)?|apellidos?"
_FULL_NAME = "(full|student|display)?name|student|vollständigername|volledigenaam"
_GROUP = "(group|team|pair)s?(name|number)?|gruppen?|groep(en)?"
_GROUPS = "groups|gruppen|groepen"
_MAXIMUM_GRADE = "maximumgrade|bestwertung|maximaalcijfer"
_NO_GROUP = "default(group|team)|standardgruppe|standaardgroep"
"""Moodle's word for being in no group."""
_ANY_HEADING = "|".join([*_ID_HEADINGS.values(), _FIRST_NAME, _LAST_NAME, _FULL_NAME, _GROUP])

_ROUNDED_NUMBER = re.compile(r"\d([.,]\d+)?E\+\d+", re.IGNORECASE)
_NO_VALUE = frozenset({"", "-", "–", "—", "n/a", "#n/a"})  # noqa: RUF001


@dataclass(frozen=True)
class ListedPerson:
    row: SheetRow
    name: str
    ids: dict[str, str]
    """What each id column says, by its kind. Blanks are left out."""


@dataclass(frozen=True)
class ClassList:
    sheet: Sheet
    people: list[ListedPerson]
    id_columns: dict[str, int]
    """The columns that may tell people apart, by their kind, with the likeliest first."""
    chosen_kind: str | None
    """The kind of the id column that the user named, if they named one."""
    name_columns: list[int]
    points_possible: SheetRow | None
    """The row in which Canvas says what each assignment is out of."""

    @property
    def maximum_column(self) -> int | None:
        """The column in which Moodle's grading worksheet says what its assignment is out of."""
        return next(iter(_columns(self.sheet, _MAXIMUM_GRADE)), None)

    def heading(self, kind: str) -> str:
        return self.sheet.headings[self.id_columns[kind]]


def read_class_list(data: bytes, id_column: str | None = None, *other_columns: str | None) -> ClassList:
    """Read a file's people. `other_columns` are headings that it should have. Raises SheetError."""
    named = {folded(title) for title in (id_column, *other_columns) if title}
    sheet = read_sheet(data, lambda cell: folded(cell) in named or _is(cell, _ANY_HEADING))
    is_canvas = is_from_canvas(sheet)
    id_columns, chosen_kind = _id_columns(sheet, id_column, is_canvas)
    name_columns = _name_columns(sheet)
    people, points_possible = [], None
    for row in sheet.rows:
        if is_canvas and any("Points Possible" in row.text(column) for column in (0, *name_columns)):
            points_possible = row
        elif not _repeats_headings(row, sheet):
            ids = {kind: _id_text(sheet, row, column) for kind, column in id_columns.items()}
            name = " ".join(cell_text(sheet, row, column) for column in name_columns).strip()
            person = ListedPerson(row, name, {kind: id for kind, id in ids.items() if id})
            if not (is_canvas and _is_canvas_extra(person)):
                people.append(person)
    if not people:
        raise SheetError("The file has headings, but no people below them.")
    return ClassList(sheet, people, id_columns, chosen_kind, name_columns, points_possible)


def find_column(sheet: Sheet, title: str) -> int:
    """Find the one column with this heading, in any case."""
    found = [column for column, heading in enumerate(sheet.headings) if folded(heading) == folded(title)]
    if not found:
        raise SheetError(f'The file has no column "{title}". Its columns are {quoted(sheet.headings)}.')
    if len(found) > 1:
        raise SheetError(f"{_both(sheet, found)} have the same heading. Rename one.")
    return found[0]


def cell_text(sheet: Sheet, row: SheetRow, column: int) -> str:
    """Read an id, a name or a group. A dash or N/A counts as a blank."""
    text, place = row.text(column), f'Row {row.number}, column "{sheet.headings[column]:.60}",'
    raw = row.cells[column].strip() if text else ""
    if sheet.delimiter in raw and ("\n" in raw or "\r" in raw):
        raise SheetError(f"{place} runs on into the next row. Look for a stray double quote.")
    if len(text) > MAX_CELL_CHARS:
        raise SheetError(f"{place} has over {MAX_CELL_CHARS} characters.")
    return "" if text.casefold() in _NO_VALUE else text


def groups_of(listed: ClassList, column: int) -> dict[int, str]:
    """Read each person's group, by their row's number. It is empty for working alone. Raises SheetError.

    Moodle's list of participants has all of a person's groups in one cell, and any may be the team.
    """
    sheet = listed.sheet
    texts = {person.row.number: cell_text(sheet, person.row, column) for person in listed.people}
    parts = {folded(text): set(map(folded, text.split(","))) for text in texts.values()}
    uses = Counter(part for each in parts.values() for part in each)
    is_list = _is(sheet.headings[column], _GROUPS)
    for number, text in texts.items():
        if "," in text and (is_list or any(uses[part] > 1 for part in parts[folded(text)])):
            raise SheetError(
                f'Row {number} has several groups in the column "{sheet.headings[column]:.60}": "{text}". '
                "Keep only the one that is their team, and leave it blank for those who work alone. Or "
                "import Moodle's grading worksheet for a group assignment, which has one group for each "
                "person."
            )
    return {number: "" if _is(text, _NO_GROUP) else text for number, text in texts.items()}


def choose_id_kind(listed: ClassList, people: Collection[ListedPerson], usual: str | None = None) -> str:
    """Choose the column that gives these people their ids: the likeliest one in which none is blank."""
    by_preference = sorted(listed.id_columns, key=lambda kind: kind != usual)
    kinds = [listed.chosen_kind] if listed.chosen_kind else by_preference
    blanks = {kind: [person for person in people if kind not in person.ids] for kind in kinds}
    kind = min(kinds, key=lambda kind: len(blanks[kind]))
    if blanks[kind]:
        raise SheetError(
            f'Row {blanks[kind][0].row.number} has nothing in the column "{listed.heading(kind)}". '
            "Fill it in, delete the row, or choose another id column."
        )
    for person in people:
        if is_rounded(person.ids[kind]):
            raise SheetError(
                f'Row {person.row.number} has {person.ids[kind]} in the column "{listed.heading(kind)}": a '
                "spreadsheet has rounded a long number. Use the file as it was exported, or format that "
                "column as text and type the ids again."
            )
    refuse_repeats(listed, kind)
    return kind


def refuse_repeats(listed: ClassList, kind: str) -> None:
    """Refuse a list in which two rows have the same id of this kind."""
    rows: dict[str, int] = {}
    for person in listed.people:
        id, number = person.ids.get(kind), person.row.number
        if id and not is_rounded(id) and rows.setdefault(folded(id), number) != number:
            raise SheetError(
                f"Rows {rows[folded(id)]} and {number} both have {id} in the column "
                f'"{listed.heading(kind)}". Delete one, correct it, or choose another id column.'
            )


def unique_ids(listed: ClassList) -> dict[int, dict[str, str]]:
    """Give each row's ids, by its number, without those that can't tell it from another row."""
    counts = Counter((kind, folded(id)) for person in listed.people for kind, id in person.ids.items())
    return {
        person.row.number: {
            kind: id
            for kind, id in person.ids.items()
            if counts[kind, folded(id)] == 1 and not is_rounded(id)
        }
        for person in listed.people
    }


def likely_group_column(sheet: Sheet) -> str | None:
    return next((heading for heading in sheet.headings if _is(heading, _GROUP)), None)


def is_rounded(id: str) -> bool:
    """Say whether a spreadsheet has turned an id into a number such as 1.23457E+11."""
    return bool(_ROUNDED_NUMBER.fullmatch(id))


def quoted(headings: Iterable[str]) -> str:
    """List headings for a message."""
    shown = [f'"{heading:.60}"' for heading in headings if heading]
    return ", ".join(shown[:40]) + (f" and {len(shown) - 40} more" if len(shown) > 40 else "")


def _id_columns(sheet: Sheet, chosen: str | None, is_canvas: bool) -> tuple[dict[str, int], str | None]:
    chosen_column = find_column(sheet, chosen) if chosen else None
    columns = {}
    for kind, pattern in _ID_HEADINGS.items():
        if found := _columns(sheet, pattern):
            if chosen_column is None and len(found) > 1:
                raise SheetError(f"{_both(sheet, found)} could each hold the ids. Name the id column.")
            columns[kind] = chosen_column if chosen_column in found else found[0]
    if own_ids := _columns(sheet, "canvasuserid"):
        # In Canvas's list of groups, user_id is the student number.
        numbers = {"student number": columns.pop("id")} if "id" in columns else {}
        columns = numbers | columns | {_CANVAS_ID: own_ids[0]}
    elif is_canvas:  # Its ID is its own, and no student knows theirs.
        columns[_CANVAS_ID] = columns.pop("id")
    elif _columns(sheet, _MAXIMUM_GRADE):  # A worksheet's ID differs from one assignment to the next.
        columns.pop("id", None)
    if chosen_column is not None:
        kinds = {column: kind for kind, column in columns.items()}
        kind = kinds.get(chosen_column, folded(sheet.headings[chosen_column]))
        return {kind: chosen_column} | columns, kind
    if not columns:
        raise SheetError(
            f"Name the id column: none of {quoted(sheet.headings)} is a heading that the arena knows. "
            'If the file has no headings, add a first row such as "id,name".'
        )
    return columns, None


def _id_text(sheet: Sheet, row: SheetRow, column: int) -> str:
    """Read an id, without the # that Brightspace puts before it to keep its zeros from a spreadsheet."""
    text = cell_text(sheet, row, column)
    return text.removeprefix("#") if _is(sheet.headings[column], "orgdefinedid|username") else text


def _name_columns(sheet: Sheet) -> list[int]:
    first, last, full = (_columns(sheet, pattern)[:1] for pattern in (_FIRST_NAME, _LAST_NAME, _FULL_NAME))
    if first and last:
        return first + last
    # Beside a "Surname" or a "First name", a plain "Name" is the other half.
    is_half = bool(full) and _is(sheet.headings[full[0]], "name")
    return first + full + last if is_half else full or first + last


def is_from_canvas(sheet: Sheet) -> bool:
    found = set(map(_letters, sheet.headings))
    return {"id", "sisloginid"} <= found or {"id", "student", "section"} <= found or "canvasuserid" in found


def _is_canvas_extra(person: ListedPerson) -> bool:
    """Say whether a row is Canvas's test student, or the row that marks assignments as posted by hand."""
    is_named_so = folded(person.name) in ("student, test", "test student")
    has_its_login = bool(re.fullmatch("[0-9a-f]{40}", person.ids.get("login", "")))
    is_test_student = (is_named_so or has_its_login) and "student number" not in person.ids
    return is_test_student or not (person.name or person.ids)


def _repeats_headings(row: SheetRow, sheet: Sheet) -> bool:
    """Say whether a row is the headings again, as where two exports were pasted together."""
    return all(row.text(column) == heading for column, heading in enumerate(sheet.headings))


def _columns(sheet: Sheet, pattern: str) -> list[int]:
    return [column for column, heading in enumerate(sheet.headings) if _is(heading, pattern)]


def _both(sheet: Sheet, columns: list[int]) -> str:
    first, second = (f'{column + 1} ("{sheet.headings[column]:.60}")' for column in columns[:2])
    return f"Columns {first} and {second}"


def _is(heading: str, pattern: str) -> bool:
    return bool(re.fullmatch(pattern, _letters(heading)))


def _letters(heading: str) -> str:
    return re.sub(r"[\W_]", "", folded(heading))
