"""What each learning platform's files mean. They are made up, in the shapes that the platforms export."""

import pytest

from arena.contest.core.class_list import find_column, groups_of, read_class_list
from arena.contest.core.gradebook import fill_gradebook
from arena.contest.core.roster import Person
from arena.contest.core.scale import Scale
from sdk.protocol.spreadsheet import SheetError
from tests.arena.people.rosters import CANVAS

WORKSHEET = (
    '{}\n"Participant 41","Pupil One",one@example.edu,"Pair 1",,20.00\n'
    '"Participant 42","Pupil Two",two@example.edu,"{}",,20.00\n'
)
ENGLISH = 'Identifier,"Full name","Email address",Group,Grade,"Maximum Grade"', "Default group"
GERMAN = 'ID,"Vollständiger Name",E-Mail-Adresse,Gruppe,Bewertung,Bestwertung', "Standard-Gruppe"
DUTCH = 'Identificatie,"Volledige naam",E-mailadres,Groep,Cijfer,"Maximaal cijfer"', "Standaard groep"
BRIGHTSPACE = (
    "OrgDefinedId,Username,Last Name,First Name,Bots Points Grade <Numeric MaxPoints:20>,"
    "End-of-Line Indicator\n"
    "#0071,#pupil1,One,Pupil,,#\n"
)
BLACKBOARD = (
    '"Last Name","First Name","Student ID","Bots [Total Pts: 20 Score] |51"\n"One","Pupil","0071",""\n'
)
PEOPLE = [Person("0071", "Pupil One", 1, ids={"email": "one@example.edu"})]


def people_in(text):
    return [(one.name, *one.ids.values()) for one in read_class_list(text.encode()).people]


def groups_in(text, column):
    listed = read_class_list(text.encode(), None, column)
    return list(groups_of(listed, find_column(listed.sheet, column)).values())


def fill(text, title="Bots", scale=None):
    return fill_gradebook(text.encode(), title, PEOPLE, {"0071": 0.75}, scale).file.decode()


@pytest.mark.parametrize("words", [ENGLISH, GERMAN, DUTCH], ids=["English", "German", "Dutch"])
@pytest.mark.parametrize("delimiter", ",;:")
def test_moodles_worksheet_has_no_default_group_and_is_filled_up_to_its_maximum(words, delimiter):
    text, (*_, group, grade, _) = WORKSHEET.format(*words).replace(",", delimiter), words[0].split(",")
    assert people_in(text) == [("Pupil One", "one@example.edu"), ("Pupil Two", "two@example.edu")]
    assert groups_in(text, group) == ["Pair 1", ""]
    assert fill(text, grade) == text.replace(f'1"{delimiter}{delimiter}', f'1"{delimiter}15.00{delimiter}')


@pytest.mark.parametrize(
    ("heading", "cells"),
    [("Groups", ["Lab A, Pair 1", "Lab B"]), ("Team", ["Lab A, Pair 1", "Lab B, Pair 1"])],
)
def test_a_cell_with_several_groups_is_refused_with_its_row(heading, cells):
    text = f"id,name,{heading}\n" + "".join(f'{id},Pupil {id},"{cell}"\n' for id, cell in enumerate(cells))
    with pytest.raises(SheetError, match=r'Row 2 has several groups.*"Lab A, Pair 1"\. Keep only'):
        groups_in(text, heading)


def test_a_teams_own_name_may_have_a_comma():
    assert groups_in('id,name,Team\n1,One,"Trash, Inc"\n2,Two,"trash, inc"\n', "Team") == [
        "Trash, Inc",
        "trash, inc",
    ]


def test_brightspaces_ids_are_read_without_their_mark_which_a_filled_file_keeps():
    assert people_in(BRIGHTSPACE) == [("Pupil One", "0071", "pupil1")]
    assert fill(BRIGHTSPACE) == BRIGHTSPACE.replace(",,#", ",15.00,#")


def test_someone_who_was_imported_with_brightspaces_mark_is_still_recognised():
    marked = [Person("#pupil1", "Pupil One", 1, ids={"login": "#pupil1"})]
    assert fill_gradebook(BRIGHTSPACE.encode(), "Bots", marked, {"#pupil1": 0.75}, None).filled == 1


def test_canvas_list_of_groups_has_student_numbers_and_no_test_student():
    text = (
        "name,canvas_user_id,user_id,login_id,sections,group_name,canvas_group_id,group_id\n"
        '"One, Pupil",501,0071,pupil1,Lab A,Pair 1,9,\n"Student, Test",599,,ab12,Lab A,,,\n'
    )
    (person,) = read_class_list(text.encode()).people
    assert person.ids == {"student number": "0071", "login": "pupil1", "canvas id": "501"}


@pytest.mark.parametrize(
    ("text", "grade"),
    [
        (BLACKBOARD, '"15.00"'),
        (CANVAS.replace(",100.00,", ",20.00,"), ",15.00,"),
        (CANVAS.replace(",100.00,", ',"1,000.00",'), ",750.00,"),
        (CANVAS.replace(",100.00,", ',"1.000,00",'), ",750.00,"),
        ("id,name,Bots\n0071,Pupil One,\n", ",75.00"),
    ],
)
def test_with_no_scale_grades_run_to_the_columns_maximum(text, grade):
    assert grade in fill(text)


@pytest.mark.parametrize("text", [BLACKBOARD, BRIGHTSPACE, CANVAS.replace(",100.00,", ",20.00,")])
def test_a_scale_that_passes_the_maximum_is_refused(text):
    with pytest.raises(SheetError, match="is out of 20, but the scale goes up to 100"):
        fill(text, scale=Scale(40, 100))


def test_a_column_that_canvas_would_ignore_is_refused():
    with pytest.raises(SheetError, match="Rename the assignment"):
        fill(CANVAS.replace("Bots", "Bots Final Score"), "Bots Final Score")


def test_a_colon_in_a_title_is_no_separator():
    assert people_in("Name: my class\nid\n0071\n") == [("", "0071")]


@pytest.mark.parametrize("maximum", ["20", "20.000", '"20,000"', "20.00000"])
def test_a_worksheets_maximum_may_have_any_number_of_decimals(maximum):
    text = WORKSHEET.format(*ENGLISH).replace("20.00", maximum)
    assert '"Pair 1",15.00,' in fill(text, "Grade").replace('"15,00"', "15.00")
