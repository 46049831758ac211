"""Reads CSV files as spreadsheets save them, and changes cells without touching any other byte.

The standard library's reader can't say where a cell lies in the file, so a file that went through it would
lose its own quoting and line ends.
"""

import codecs
import csv
import io
import math
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import islice, takewhile
from typing import NamedTuple

import charset_normalizer

MAX_SHEET_BYTES = 5_000_000
MAX_ROWS = 20_000
MAX_COLUMNS = 16_384
MAX_ROWS_ABOVE_HEADINGS = 30

_DELIMITERS = ",;\t|:"
_ENCODINGS = ["utf_8", "cp1252", "latin_1", "utf_16", "utf_16_le", "utf_16_be", "utf_32"]
"""Given more to choose from, charset_normalizer garbles short lists of names."""
_SAVE_AS_CSV = 'Open it in your spreadsheet, choose File > Save As, and pick "CSV UTF-8".'
_OTHER_FORMATS = {
    b"PK\x03\x04": "a workbook (.xlsx, .ods or .numbers)",
    b"\xd0\xcf\x11\xe0": "a workbook (.xls)",
    b"%PDF-": "a PDF",
}
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_MARKED_AS_TEXT = re.compile(r"""="(.*)"|'([-=+@\d].*)""", re.DOTALL)
_UNCLOSED = re.compile(r' *"[^"]*')
_INVISIBLE = dict.fromkeys(map(ord, "\u00ad\u200b\u200e\u200f\u202a\u202c\u2060\ufeff\x1a"))


class SheetError(ValueError):
    """A file can't be read for certain. The message names the row or column, and says what to do."""


class SheetRow(NamedTuple):
    number: int
    """As a spreadsheet counts it, from 1."""
    cells: list[str]
    start: int
    """Where it begins in the file's text."""

    def text(self, column: int) -> str:
        """Give a cell as its author meant it: without stray spaces, or the marks that keep it as text."""
        cell = self.cells[column] if column < len(self.cells) else ""
        cell = unicodedata.normalize("NFC", " ".join(cell.translate(_INVISIBLE).split()))
        marked = _MARKED_AS_TEXT.fullmatch(cell)
        return marked[marked.lastindex or 0] if marked else cell


@dataclass(frozen=True)
class Sheet:
    """A CSV file: its headings, and the rows below them that are not empty."""

    headings: list[str]
    rows: list[SheetRow]
    delimiter: str
    encoding: str
    mark: bytes
    """The byte order mark, if it has one."""
    source: str
    titles: list[list[str]]
    """The rows above the headings."""

    @property
    def is_encoding_guessed(self) -> bool:
        return not self.encoding.startswith("utf")

    def with_column(self, column: int, values: Mapping[int, str]) -> bytes:
        """Give the file with new values in one column, by row number. Every other byte is as it was."""
        pieces, done = [self.mark], 0
        for row in self.rows:
            if row.number not in values:
                continue
            cells = list(_cells(self.source, row.start, self.delimiter))
            missing = max(0, column + 1 - len(cells))
            start, end = (cells[-1].end("cell"),) * 2 if missing else cells[column].span("cell")
            value = values[row.number]
            if self.source[start:end].lstrip().startswith('"') or self.delimiter in value:
                value = '"' + value.replace('"', '""') + '"'
            pieces.append((self.source[done:start] + self.delimiter * missing + value).encode(self.encoding))
            done = end
        return b"".join([*pieces, self.source[done:].encode(self.encoding)])


def read_sheet(data: bytes, is_heading: Callable[[str], bool]) -> Sheet:
    """Read a CSV file in any common encoding and with any common delimiter. Raises SheetError.

    The headings are the row near the top with the most cells that `is_heading` knows, so titles may be above.
    """
    mark, encoding, source = _decode(data)
    delimiter, top = _find_headings(source, is_heading)
    headings = [top.text(column) for column in range(len(top.cells))]
    rows = list(islice((row for row in _rows(source, delimiter) if row.number > top.number), MAX_ROWS + 1))
    if len(rows) > MAX_ROWS:
        raise SheetError(f"The file has over {MAX_ROWS:,} rows.")
    for row in rows:
        if any(cell.strip() for cell in row.cells[len(headings) :]):
            raise SheetError(
                f"Row {row.number} has more cells than there are headings in row {top.number}. "
                f"Put double quotes around any cell that has a {delimiter!r} in it."
            )
    titles = [row.cells for row in takewhile(lambda row: row.number < top.number, _rows(source, delimiter))]
    return Sheet(headings, rows, delimiter, encoding, mark, source, titles)


def write_sheet(rows: Iterable[Sequence[object]], for_excel: bool = True, delimiter: str = ",") -> bytes:
    """Write CSV in which no text can run as a formula. Excel needs a byte order mark to read it as UTF-8."""
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows(map(without_formula, row) for row in rows)
    return text.getvalue().encode("utf-8-sig" if for_excel else "utf-8")


def without_formula(value: object) -> object:
    """Put an apostrophe before text that starts like a formula, or a spreadsheet would run it."""
    return f"'{value}" if isinstance(value, str) and value.startswith(_FORMULA_STARTS) else value


def folded(text: str) -> str:
    """Give the form in which cells are compared, so that case, width and spacing make no difference."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def _decode(data: bytes) -> tuple[bytes, str, str]:
    """Give a file's byte order mark, its encoding and its text."""
    if len(data) > MAX_SHEET_BYTES:
        raise SheetError(f"The file is over {MAX_SHEET_BYTES // 10**6} MB.")
    for start, kind in _OTHER_FORMATS.items():
        if data.startswith(start):
            raise SheetError(f"This is {kind}, not a CSV file. {_SAVE_AS_CSV}")
    readings = charset_normalizer.from_bytes(
        data, cp_isolation=_ENCODINGS, threshold=math.inf, preemptive_behaviour=False
    )
    # Without zero bytes, our order decides: by likelihood, names in several alphabets make UTF-8 lose.
    best = readings.best() if b"\0" in data else min(readings, key=lambda one: _ENCODINGS.index(one.encoding))
    if best is None or "\0" in str(best) or (data.startswith(codecs.BOM_UTF8) and not best.bom):
        raise SheetError(f"This is not a CSV file, or it is damaged. {_SAVE_AS_CSV}")
    encoding = best.encoding
    if encoding in ("utf_16", "utf_32"):  # It must be written back in the same byte order.
        encoding += "_le" if data.startswith(codecs.BOM_LE) else "_be"
    return "\ufeff".encode(encoding) if best.bom else b"", encoding, str(best)


def _find_headings(source: str, is_heading: Callable[[str], bool]) -> tuple[str, SheetRow]:
    """Choose the delimiter and the row that give the most known headings, or failing that the most cells."""
    choices: list[tuple[tuple[int, int], str, SheetRow]] = []
    errors = []
    for delimiter in _DELIMITERS:
        try:
            for row in islice(_rows(source, delimiter), MAX_ROWS_ABOVE_HEADINGS + 1):
                texts = [row.text(column) for column, cell in enumerate(row.cells) if cell]
                known = sum(map(is_heading, texts))
                # Moodle offers a colon, but a title or a time may hold one too.
                if delimiter == ":" and known < 2:
                    continue
                choices.append(((known, len(texts) > 1 if known else len(texts)), delimiter, row))
        except SheetError as error:
            errors.append(error)
    if not choices:
        raise errors[0] if errors else SheetError("The file is empty.")
    _, delimiter, row = max(choices, key=lambda choice: choice[0])
    return delimiter, row


def _rows(source: str, delimiter: str) -> Iterator[SheetRow]:
    """Give the rows that are not empty."""
    number, start = 0, 0
    while start < len(source):
        number += 1
        found = list(islice(_cells(source, start, delimiter), MAX_COLUMNS + 1))
        if len(found) > MAX_COLUMNS:
            raise SheetError(f"Row {number} has over {MAX_COLUMNS:,} cells.")
        if any(_UNCLOSED.fullmatch(cell["plain"] or "") for cell in found):
            raise SheetError(f"Row {number} has a double quote that is never closed.")
        cells = [cell["plain"] or (cell["quoted"] or "").replace('""', '"') for cell in found]
        if "".join(cells).translate(_INVISIBLE).strip().strip(_DELIMITERS):
            yield SheetRow(number, cells, start)
        start = found[-1].end()


def _cells(source: str, start: int, delimiter: str) -> Iterator[re.Match[str]]:
    """Find the cells of the row that begins at `start`."""
    for cell in _cell_pattern(delimiter).finditer(source, start):
        yield cell
        if cell["end"] != delimiter:
            return


@cache
def _cell_pattern(delimiter: str) -> re.Pattern[str]:
    between = re.escape(delimiter)
    quoted, plain = r' *+"(?P<quoted>(?:[^"]++|"")*+)" *+', rf"(?P<plain>[^{between}\r\n]*+)"
    return re.compile(rf"(?P<cell>{quoted}|{plain})(?P<end>{between}|\r\r\n|\r\n|\r|\n|\Z)")
