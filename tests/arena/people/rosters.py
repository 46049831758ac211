"""Made-up class lists, in the shapes that Canvas and Moodle export and that people type."""

CANVAS = (
    "Student,ID,SIS User ID,SIS Login ID,Section,Quiz (41),Bots (42),Current Score\r\n"
    ",,,,,,Manual Posting,\r\n"
    "    Points Possible,,,,,10.00,100.00,(read only)\r\n"
    '"One, Pupil",501,0071,pupil1,Lab A,9.00,,90.00\r\n'
    '"Twö, Pupil",502,0072,pupil2,Lab A,EX,,\r\n'
    '"Three, Pupil",503,0073,pupil3,Lab B,6.50,,65.00\r\n'
    '"Student, Test",599,,ab12,Lab A and Lab B,,,\r\n'
)
MOODLE = (
    '"First name","Last name","ID number","Email address","Assignment: Bots (Real)","Course total (Real)"\n'
    "Pupil,One,0071,one@example.edu,-,9.00\n"
    "Pupil,Twö,,two@example.edu,-,-\n"
    "Pupil,Three,0073,three@example.edu,-,6.50\n"
)
BY_HAND = (
    "\ufeffPairs for the lab;;\r\n;;\r\nStudent number;Name;Group\r\n"
    "0071;Pupil One;Pair 1\r\n0072;Pupil Twö;pair 1 \r\n0073;Pupil Three;\r\n;;\r\n"
)


def groups(**by_id):
    """A list by hand: `groups(a="x", b="")` has a in the group x, and b alone."""
    return "id,name,group\n" + "".join(f"{id},Pupil {id},{group}\n" for id, group in by_id.items())
