"""Filling a column of an LMS's export."""

import pytest

from arena.contest.core.gradebook import fill_gradebook
from arena.contest.core.roster import Person
from arena.contest.core.scale import StatedScale
from sdk.protocol.spreadsheet import SheetError
from tests.arena.people.rosters import CANVAS, MOODLE

PEOPLE = [
    Person("0071", "Pupil One", 1, "hash", ids={"canvas id": "501"}),
    Person("0072", "Pupil Twö", 1, "hash", ids={"canvas id": "502", "email": "TWO@example.edu"}),
    Person("0073", "Pupil Three", 2, "hash", ids={"canvas id": "503"}),
]
GRADES = {"0071": 0.615, "0072": 0.615, "0073": "No entry."}


def fill(text, title="Bots", encoding="utf-8", people=PEOPLE, scale="0:100"):
    return fill_gradebook(text.encode(encoding), title, people, GRADES, StatedScale.parse(scale).fitted({}))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_only_the_grades_differ_from_canvas_export(encoding):
    filled = fill(CANVAS, encoding=encoding)
    expected = CANVAS.replace("9.00,,", "9.00,61.50,").replace("EX,,", "EX,61.50,")
    assert filled.file == expected.encode(encoding)
    assert (filled.column, filled.filled, filled.warnings) == ("Bots (42)", 2, [])
    assert [(one.row, one.id, one.reason) for one in filled.left_blank] == [(6, "0073", "No entry.")]


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
def test_a_filled_file_keeps_its_byte_order_and_its_mark(encoding):
    marked = "\N{BYTE ORDER MARK}" + CANVAS
    assert fill(marked, encoding=encoding).file == fill(marked).file.decode().encode(encoding)


@pytest.mark.parametrize("encoding", ["mac_roman", "cp932"])
def test_a_file_in_an_unknown_encoding_is_filled_and_keeps_its_bytes(encoding):
    text = MOODLE.replace("Twö", "Hélène" if encoding == "mac_roman" else "高橋 諒")
    assert fill(text, encoding=encoding).file == fill(text).file.decode().encode(encoding)


def test_moodle_is_matched_by_number_or_else_by_email():
    filled = fill(MOODLE)
    expected = MOODLE.replace("one@example.edu,-", "one@example.edu,61.50")
    assert filled.file.decode() == expected.replace("two@example.edu,-", "two@example.edu,61.50")
    assert "by their email" in filled.warnings[0]


def test_an_export_without_the_rosters_ids_or_their_zeros_is_still_matched():
    assert fill(CANVAS.replace("SIS User ID", "Other")).filled == 2
    by_number_alone = [Person(person.id, person.name, 1, "hash") for person in PEOPLE]
    assert fill(CANVAS.replace(",007", ",7"), people=by_number_alone).filled == 2
    with pytest.raises(SheetError, match="Row 2 has the id 71, and the roster has 0071"):
        fill("id,name,Bots\n71,Someone Else,\n")


def test_the_files_decimal_mark_and_quoting_are_followed_and_a_short_row_is_lengthened():
    assert fill("id;Quiz;Bots\n0071;9,5;\n0072").file == b"id;Quiz;Bots\n0071;9,5;61,50\n0072;;61,50"
    assert fill('id,Quiz,Bots\n0071,"9,5",').file == b'id,Quiz,Bots\n0071,"9,5","61,50"'
    assert fill('id,Bots\n"0071",""\n').file == b'id,Bots\n"0071","61.50"\n'


def test_everyone_without_a_grade_is_listed_and_their_cell_is_kept():
    file = "id,Bots\n0071,EX\n0073,40\n0099,\n"
    filled = fill(file)
    assert filled.file == file.encode()
    assert {one.id: one.reason for one in filled.left_blank} == {
        "0071": "The gradebook has them as excused.",
        "0073": "No entry. The cell keeps 40.",
        "0099": "They are not on the roster.",
        "0072": "They are on the roster, but not in this file.",
    }


def test_a_scale_that_does_not_fit_and_replaced_grades_are_warned_of():
    out_of, replaced = fill(CANVAS, "Quiz", scale="0:5").warnings
    assert "out of 10," in out_of and "replaced: 1" in replaced


@pytest.mark.parametrize(
    ("file", "title", "message"),
    [
        (CANVAS, "Essay", r'no column "Essay".*"Bots \(42\)"'),
        (CANVAS, "Current Score", "by itself"),
        (CANVAS, "SIS User ID", "who people are"),
        (CANVAS.replace("Quiz", "Bots"), "Bots", "whole heading"),
        ("id,Bots\n0071,\n0071,\n", "Bots", "Rows 2 and 3"),
        ("id,Bots\n5,\n", "Bots", "No one on the roster"),
        (
            "id,Name,Bots\n0071,Pupil Three,\n0073,Pupil One,\n",
            "Bots",
            "Row 2 has the id 0071, but the name of 0073",
        ),
    ],
)
def test_a_doubtful_column_or_row_is_refused(file, title, message):
    with pytest.raises(SheetError, match=message):
        fill(file, title)
