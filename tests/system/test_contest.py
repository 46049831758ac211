"""docs/contest.md, followed from top to bottom."""

import csv
import os
import re

import pytest

from tests.arena_process import SCRIPTS, User
from tests.crowd import Crowd
from tests.programs import require
from tests.system.manual import blocks, free_port, swapped


class Terminal:
    """What is exported in it stays, as it would for a person."""

    def __init__(self, commands, **environment):
        self._commands, self._exports = commands, ""
        self._environment = {"PATH": f"{SCRIPTS}:{os.environ['PATH']}", "ARENA_ADMIN_KEY": ""} | environment

    def leave_running(self, lines):
        shell = self._commands.run(require("bash"), "-ec", self._exports + lines, **self._environment)
        self._exports += "".join(re.findall(r"^export .*\n", lines, re.MULTILINE))
        return shell

    def run(self, lines):
        shell = self.leave_running(lines)
        assert shell.process.wait(120) == 0, shell.output
        return shell.output


@pytest.fixture
def steps():
    require("curl")
    swaps = {
        **dict.fromkeys(("0.0.0.0", "10.0.0.0", "10.1.2.3", "arena.example.edu", "localhost"), "127.0.0.1"),
        "8000": free_port(),
        "8080": free_port(),
        "2030-05-01": "2020-05-01",
        "--rounds 500": "--rounds 2",
    }
    return [swapped(block, swaps) for block in blocks("contest.md", "sh")]


def test_the_guide_leads_from_the_invite_to_a_grade_for_each_student(commands, steps):
    start, enrol, set_deadline, list_down, check, play_final, grade, thaw = steps
    home = dict.fromkeys(("HOME", "XDG_CONFIG_HOME"), str(commands.folder))
    server = Terminal(commands, ARENA_LADDER_GAMES="1")  # Too few for the ladder to keep the machine busy.
    teacher, student = Terminal(commands), Terminal(commands, **home)

    visitor = User(server.leave_running(start.replace("arena up", "exec arena up --workers 1")).admin().url)
    visitor.post("/accounts", expect=403, name="stranger")
    student.leave_running(f"trap 'kill $!' EXIT\n{enrol}wait").wait_for("is registered")
    with Crowd() as crowd:
        others = {}
        for name in ("s1002", "Åsa"):
            key = visitor.post("/accounts", name=name, invite="compost-2030")["key"]
            others[name] = User(visitor.url, key)
            for bot in (f"{name}-draft", f"{name}-bot"):
                others[name].register(bot, crowd.url("any"))

        teacher.run(set_deadline)
        late = others["s1002"].post("/bots", expect=403, name="late", url=crowd.url("late"))
        assert "The deadline has passed." in late["detail"]
        assert '"items":[]' in teacher.run(list_down)
        assert '{"ok":true' in teacher.run(check)
        told = teacher.run(play_final)
    assert "s1002-draft is left out" in told

    teacher.run(grade.replace("FINAL_ID", re.search(r"/tournaments/(\w+)", told)[1]))
    with (commands.folder / "grades.csv").open(encoding="utf-8-sig") as sheet:
        rows = list(csv.DictReader(sheet))
    assert {row["owner"]: (row["bot"], row["games"], row["faults"]) for row in rows} == {
        "s1001": ("s1001-bot", "4", "0"),
        "s1002": ("s1002-bot", "4", "0"),
        "Åsa": ("Åsa-bot", "4", "0"),
        "admin": ("champion", "4", "0"),
    }
    assert sum(float(row["points"]) for row in rows) == 8
    assert {"rating_low", "rating_high", "forfeits", "withdrawn"} <= rows[0].keys()
    assert (commands.folder / "contest.backup").stat().st_size

    teacher.run(thaw)
    others["s1002"].post("/bots/s1002-bot/versions")
