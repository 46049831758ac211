"""Reading people from files as they are really saved."""

import csv
import io

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from arena.contest.core.class_list import read_class_list
from arena.contest.core.roster import Roster
from arena.contest.core.roster_plan import plan_roster
from sdk.protocol.spreadsheet import SheetError, read_sheet
from tests.arena.people.rosters import BY_HAND, CANVAS, MOODLE

NUMBERS = ["0071", "0072", "0073"]


def plan(file, id=None, team=None):
    data = file if isinstance(file, bytes) else file.encode()
    return plan_roster(Roster({}, {}), read_class_list(data, id, team), team, {}, remove_leavers=False)


def people(file, id=None):
    return {person.id: person.name for team in plan(file, id).teams for person in team.members}


def test_canvas_has_three_people_and_three_rows_that_are_not():
    assert people(CANVAS) == {"0071": "One, Pupil", "0072": "Twö, Pupil", "0073": "Three, Pupil"}
    assert list(people(CANVAS, "id")) == ["501", "502", "503"]


def test_an_assistants_canvas_export_goes_by_login():
    rows = [row[:2] + row[3:] for row in csv.reader(io.StringIO(CANVAS))]
    assert list(people("\n".join(";".join(row) for row in rows))) == ["pupil1", "pupil2", "pupil3"]


def test_a_real_person_may_be_called_test_student():
    assert people(CANVAS.replace("599,,", "599,0099,"))["0099"] == "Student, Test"


@pytest.mark.parametrize("surname", ["Last name", "Surname"])
def test_moodle_goes_by_email_when_someone_has_no_number(surname):
    assert people(MOODLE.replace("Last name", surname))["two@example.edu"] == "Pupil Twö"
    assert list(people(MOODLE.replace("Twö,,", "Twö,0072,"))) == NUMBERS


def test_groups_ignore_case_and_spaces_and_an_empty_one_means_alone():
    teams = plan(BY_HAND + "0074;Pupil Four;-\r\n0075;Pupil Five;-", team="group").teams
    assert [len(team.members) for team in teams] == [2, 1, 1, 1]
    assert '"Group" was not used' in plan(BY_HAND).warnings[0]


def test_utf_8_with_names_in_several_alphabets_is_not_taken_for_another_encoding():
    assert people("id;name\n8;Иван\n922;Çelik João\n") == {"8": "Иван", "922": "Çelik João"}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32", "cp1252"])
@pytest.mark.parametrize(("delimiter", "end"), [(",", "\r"), (";", "\r\n"), ("\t", "\n"), (", ", "\r\r\n")])
def test_encodings_delimiters_and_line_ends(encoding, delimiter, end):
    rows = [
        ["Students"],
        [],
        ["Name ", "STUDENT NO."],
        ['"Twö, Pupil"', "007"],
        ["B\xa0 b", '="08"'],
        ["C", "'09"],
    ]
    file = end.join(delimiter.join(row) for row in rows).encode(encoding)
    assert people(file) == {"007": "Twö, Pupil", "08": "B b", "09": "C"}
    assert bool(plan(file).warnings) == (encoding == "cp1252")


@pytest.mark.parametrize(
    ("file", "id", "message"),
    [
        (b"PK\x03\x04...", None, r"\.xlsx.*Save As.*CSV UTF-8"),
        (b"\x89PNG\0\0", None, "not a CSV file"),
        (b"\xef\xbb\xbfid,name\n1,Tw\xf6\n", None, "damaged"),
        ("id,name\n1,Twö\n".encode("utf-16")[:-1], None, "damaged"),
        (" \n,,\n", None, "is empty"),
        ("id,name\n", None, "no people"),
        ("1,A\n2,B\n", None, "no headings"),
        ("Kennung,Name\n1,A\n", None, 'Name the id column.*"Kennung"'),
        ("id,name\n1,A\n", "number", 'no column "number".*"id", "name"'),
        ("id,ID,name\n1,2,A\n", None, "Columns 1 .* and 2"),
        ("id,name\nx,A\n\nX,B\n", None, 'Rows 2 and 4 both have X in the column "id"'),
        ("id,email,name\n1,a@x,A\n1,b@x,B\n", None, "Rows 2 and 3"),
        ("id,name\n1,A\n,B\n", None, 'Row 3 has nothing in the column "id"'),
        (MOODLE, "ID number", 'Row 3 has nothing in the column "ID number"'),
        ("id,name\n1,A\nTotal: 1,\n", None, "Row 3 has an id but no name"),
        ("id;name\n1,23457E+11;A\n", None, "Row 2 .* rounded"),
        ("name,id\nOne, Pupil,1\n", None, "Row 2 has more cells"),
        ('id,name\n1,"A\n2,B\n', None, "Row 2 has a double quote"),
        ('id,name\n1,"A\n2,B"\n', None, "Row 2.*runs on"),
        (f"id,name\n1,{'A' * 201}", None, "Row 2.*over 200"),
        pytest.param("id\n" + "\n".join(map(str, range(5001))), None, "at most 5,000", id="too many"),
    ],
)
def test_what_is_not_certain_is_refused_with_its_place(file, id, message):
    with pytest.raises(SheetError, match=message):
        plan(file, id)


@seed(1)
@settings(database=None, deadline=None, max_examples=150)
@given(
    st.lists(st.lists(st.text('a ,;"\r\né', max_size=5), min_size=2, max_size=2), max_size=4),
    st.sampled_from(",;\t"),
    st.sampled_from([csv.QUOTE_ALL, csv.QUOTE_MINIMAL]),
)
def test_cells_are_read_and_replaced_as_the_standard_library_would(rows, delimiter, quoting):
    def written(rows):
        text = io.StringIO()
        csv.writer(text, delimiter=delimiter, quoting=quoting).writerows([["id", "x", "y"], *rows])
        return text.getvalue().encode()

    sheet = read_sheet(written([[a, "old", b] for a, b in rows]), lambda cell: cell == "id")
    assert [row.cells for row in sheet.rows] == [[a, "old", b] for a, b in rows]
    filled = sheet.with_column(1, {row.number: "1,5" for row in sheet.rows})
    assert filled == written([[a, "1,5", b] for a, b in rows])
