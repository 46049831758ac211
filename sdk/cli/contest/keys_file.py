"""The file of people's keys, for a mail merge. It has their only copies, so no row is ever dropped."""

import csv
from collections.abc import Iterable, Sequence
from pathlib import Path

import click

from sdk.api_replies.contest.people import KeyHolder, RosterMember
from sdk.cli.contest.files import read_csv_file, require_writable, write_privately
from sdk.cli.terminal import plain_text
from sdk.protocol.key_fingerprints import fingerprint
from sdk.protocol.spreadsheet import SheetError, folded, read_sheet, write_sheet

HEADINGS = ("id", "name", "team", "key")


class KeysFile:
    """The file as it is now. A path that can't be written, or has another kind of file, is refused at once.

    A row is known by its key, not by its id, which a spreadsheet may have stripped of zeros or rounded.
    Columns and rows that the user has added are kept.
    """

    def __init__(self, path: Path) -> None:
        require_writable(path)
        self.path = path
        self._titles: list[list[str]] = []
        self._headings, self._delimiter = list(HEADINGS), ","
        self._rows: list[list[str]] = []
        if path.exists() and (data := read_csv_file(path)):
            try:
                self._read(data)
            except SheetError as error:
                detail = f"{path} exists, and is not a file of keys. {error} It is left as it is."
                raise click.ClickException(plain_text(detail)) from None
        self._columns = {name: list(map(folded, self._headings)).index(name) for name in HEADINGS}

    def update(self, people: Sequence[KeyHolder]) -> None:
        """Write these people's ids, names, teams and new keys. If that fails, the new keys are printed."""
        rows = self._rows_by_fingerprint()
        for person in people:
            own = [row for known in person.key_fingerprints for row in rows.get(known, ())]
            if person.key and not own:
                own = [[""] * len(self._headings)]
                self._rows += own
            for row in own:
                for name, column in self._columns.items():
                    row[column] = getattr(person, name) or row[column]
        try:
            everything = [*self._titles, self._headings, *self._rows]
            write_privately(self.path, write_sheet(everything, delimiter=self._delimiter))
        except OSError as error:
            new = [[getattr(person, name) for name in HEADINGS] for person in people if person.key]
            lines = write_sheet([HEADINGS, *new], for_excel=False).decode().splitlines()
            told = f"{self.path} could not be written: {error.strerror}. These are the new keys' only copies:"
            raise click.ClickException("\n".join(map(plain_text, [told, *lines]))) from None

    def lacking(self, people: Iterable[RosterMember]) -> list[RosterMember]:
        """Give those for whom it lacks the last key that staff were given."""
        rows = self._rows_by_fingerprint()
        return [person for person in people if person.key_fingerprints[-1] not in rows]

    def count_others(self, people: Iterable[RosterMember]) -> int:
        """Count the rows whose keys were never these people's."""
        known = {known for person in people for known in person.key_fingerprints}
        return sum(len(rows) for found, rows in self._rows_by_fingerprint().items() if found not in known)

    def _read(self, data: bytes) -> None:
        sheet = read_sheet(data, lambda cell: folded(cell) in HEADINGS)
        if not set(HEADINGS) <= set(map(folded, sheet.headings)):
            raise SheetError(f"One has the columns {', '.join(HEADINGS)}.")
        self._titles, self._headings, self._delimiter = sheet.titles, sheet.headings, sheet.delimiter
        for row in sheet.rows:
            cells = row.cells
            if len(cells) == 1:  # A spreadsheet that expects semicolons saves each whole line as one cell.
                cells = next(csv.reader([" ".join(cells[0].splitlines())], delimiter=sheet.delimiter))
            self._rows.append(cells + [""] * (len(sheet.headings) - len(cells)))

    def _rows_by_fingerprint(self) -> dict[str, list[list[str]]]:
        rows: dict[str, list[list[str]]] = {}
        for row in self._rows:
            if key := row[self._columns["key"]].strip():
                rows.setdefault(fingerprint(key), []).append(row)
        return rows
