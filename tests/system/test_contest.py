"""docs/contest.md, followed from top to bottom."""

import csv
import json
import os
import re
import shlex
import textwrap
from zipfile import ZipFile

import pytest
from redis import Redis

from arena.local.conda_forge import cache_folder
from arena.local.folder import DataFolder
from sdk.referee.replay import Replay
from tests.arena_process import SCRIPTS, Commands, User, patched_arena
from tests.programs import require
from tests.system.manual import ROOT, blocks, free_port, swapped
from tests.system.test_https import NO_PROXY, certificate_files, trusting
from tests.timings import shortened
from tests.workers.sandbox.inside import real_sandbox

CLASS = (
    "Student number;Name;Group\n0070001;Sample One;Pair 1\n0070002;Sample Twö;pair 1\n"
    "0070003;Sample Three;\n0070004;Sample Four;\n0070005;Sample Five;\n"
)
EXPORT = """\
Student,ID,SIS User ID,SIS Login ID,Section,Essay (5012),Bot contest (5013)
    Points Possible,,,,,20.00,100.00
"One, Sample",811,0070001,sample1,A,18.00,{}
"Twö, Sample",812,0070002,sample2,A,EX,{}
"Three, Sample",813,0070003,sample3,B,12.50,{}
"Four, Sample",814,0070004,sample4,B,11.00,{}
"Five, Sample",815,0070005,sample5,B,,{}
"""
ERRATIC = """
import random

WORTH = [random.random() for _ in range(100)]

def decide(decision):
    actions = decision.legal_actions
    return random.choices(actions, WORTH[: len(actions)])[0] if len(actions) <= 100 else actions[0]
"""
FEWER_GAMES = f"""{shortened(SPARE_GAMES=2, _VERSION_COMMANDS=())}
workers.jobs.hand_in_job.GAMES = workers.jobs.similarity_job.GAMES = 2
"""
"""In a knockout's match, in the check of a hand-in, and in comparing entries."""


class Terminal:
    """One person's terminal, with a home of its own. What is exported in it stays."""

    def __init__(self, commands, name, folder=".", **environment):
        (commands.folder / folder).mkdir(exist_ok=True)
        self._commands = commands.enter_context(Commands(commands.folder / folder))
        home = dict.fromkeys(("HOME", "XDG_CONFIG_HOME"), str(commands.folder / name))
        self._environment = {"PATH": f"{SCRIPTS}:{os.environ['PATH']}", "ARENA_ADMIN_KEY": ""} | home
        self._environment |= {"XDG_CACHE_HOME": str(cache_folder().parent)} | environment
        self._environment |= {"REQUESTS_CA_BUNDLE": str(commands.folder / "root.pem")} | NO_PROXY

    def leave_running(self, *words):
        return self._commands.run(*words, **self._environment)

    def run(self, lines, status=0):
        """Stop at the first command that fails. Only a line that needs a shell gets one, which is slower."""
        output, ended_with = "", 0
        for line in lines.replace("\\\n", "").strip().splitlines():
            words = shlex.split(line)
            if words[0] == "export":
                self._environment.update([words[1].split("=")])
                continue
            needs_shell = "<" in words or "|" in words
            command = self.leave_running(*([require("bash"), "-ec", line] if needs_shell else words))
            ended_with = command.process.wait(180)
            output += command.output
            if ended_with:
                break
        assert ended_with == status, output
        return output


def handout():
    """The commands in the handout, for a student on Linux."""
    quoted = re.findall(r"^>(.*\n)", (ROOT / "docs/contest.md").read_text("utf-8"), re.MULTILINE)
    choose_arena, steps = re.search(r"`(export .*?)`.*```sh\n(.*?) *```", "".join(quoted), re.DOTALL).groups()
    return f"{choose_arena}\n{textwrap.dedent(steps)}"


@pytest.mark.timeout(400)  # It starts some 40 commands, one after another.
def test_the_guide_leads_from_the_roster_to_the_gradebook(commands):
    real_sandbox()
    folder, port = commands.folder, free_port()
    certificate, key = certificate_files(folder)
    swaps = {
        "https://arena.example.edu": f"https://localhost:{port}",
        "--https arena.example.edu": f"--https localhost --host 127.0.0.1 --port {port}",
        "arena up": f"arena up --workers 1 --cert {certificate} --key {key}",
        "play final\n": "play final --games 8 --mark starter\n",
        "--top 8": "--top 8 --games 2",
        "starter=40,counting=85,": "",  # So few games can leave the marks in any order.
    }
    steps = [swapped(block, swaps) for block in (handout(), *blocks("contest.md", "sh"))]
    enrol, start, log_in, import_class, set_deadline, look_after, play, grade, extras, end = steps
    (folder / "class.csv").write_text(CLASS, "utf-8-sig")
    (folder / "export.csv").write_text(EXPORT.format(*[""] * 5), "utf-8")
    (folder / "first.py").write_text(ERRATIC)

    server = Terminal(commands, "server", ARENA_LADDER_GAMES="1")  # Too few to keep the machine busy.
    arena = server.leave_running(*patched_arena(FEWER_GAMES), *shlex.split(start)[1:])
    visitor = trusting(User(arena.admin().url), folder / "root.pem")
    teacher = Terminal(commands, "teacher")
    assert "At worst" in teacher.run(log_in + import_class + set_deadline)
    visitor.post("/accounts", expect=403, name="stranger")
    with (folder / "keys.csv").open(encoding="utf-8-sig") as file:
        keys = {person["id"]: person["key"] for person in csv.DictReader(file)}

    for id in ("0070002", "0070003"):
        student = Terminal(commands, id, folder=id)
        typed = enrol.replace("panda login", f"echo {shlex.quote(keys[id])} | panda login")
        assert "It counts for: final." in student.run(typed)
    told = student.run("panda hand-in ../first.py\npanda contest status")
    assert "panda play my_bot.py cautious counting --gauntlet" in told
    teacher.run("panda hand-in first.py --team 0070004 --reason 'Sent by email'")
    assert re.search(r"Sample Five.*no entry", teacher.run(look_after))
    trusting(User(visitor.url, keys["0070002"]), folder / "root.pem").get("/me", 401)
    assert "An extension is open" in teacher.run(play, status=1)

    teacher.run("panda contest stage final --deadline now\npanda contest extend final 0070003 --until now")
    assert "It handed nothing in." in teacher.run(play)
    table = visitor.get("/contest/stages/final/table")
    assert [row["games"] for row in table["rows"] + table["marks"]] == [8] * 5

    assert re.search(r"0070005 +Five, Sample .*handed nothing in", teacher.run(grade))
    shares = {row["alias"]: row["share"] for row in table["rows"] + table["marks"]}
    people = json.loads(teacher.run("panda contest people --json"))["items"]
    alias = {person["id"]: person["alias"] for person in people}
    assert shares[alias["0070002"]] == shares["starter"]
    twins = [teacher.run(f"panda contest games final --team {id} --json") for id in ("0070003", "0070004")]
    one, other = (sorted(game["result"]["scores"] for game in json.loads(each)["items"]) for each in twins)
    assert len(one) == 8 and one == other
    of_champion = [shares[alias[f"007000{number}"]] / shares["champion"] for number in range(1, 5)]
    grades = [f"{100 * min(1, part):.2f}" for part in of_champion]
    assert (folder / "graded.csv").read_text("utf-8") == EXPORT.format(*grades, "")
    assert (folder / "contest.backup").stat().st_size

    told = teacher.run(extras)
    assert "identical" in told and "/contest/stages/final/knockout" in told
    assert visitor.get("/contest/stages/final/table")["number"] == 3

    teacher.run("panda contest grades final --out before.csv")
    before = json.loads(teacher.run("panda contest grades final --json"))["items"]
    data = DataFolder(folder / "contest")
    data.unlock()
    with Redis(unix_socket_path=str(data.redis_socket())) as redis:
        redis.config_set("rdbcompression", "no")  # So that its files can be searched.
    assert traces_in(data.path) == {b"Sample Four", b"0070004", b"Sent by email"}
    assert "Earlier backups and archives" in teacher.run(end.replace("0070003", "0070004"))
    assert traces_in(data.path) == set()
    after = json.loads(teacher.run("panda contest grades final --json"))["items"]
    assert after == [row for row in before if row["id"] != "0070004"]
    with ZipFile(folder / "contest.zip") as archive:
        assert archive.read("stages/final/grades.csv") == (folder / "before.csv").read_bytes()
        team = next(row["team"] for row in before if row["id"] == "0070004")
        with ZipFile(archive.open(f"teams/{team}/hand-in-1.zip")) as code:
            assert code.read("first.py").decode() == ERRATIC
        assert b"Sent by email" in archive.read("log.csv")
        assert Replay.from_json(archive.read("stages/final/replays.jsonl").splitlines()[-1]).result


def traces_in(folder):
    stored = b"".join(file.read_bytes() for file in folder.rglob("*") if file.is_file())
    return {trace for trace in (b"Sample Four", b"0070004", b"Sent by email") if trace in stored}
