"""`panda tune`, on real games."""

import json
import py_compile
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from sdk.local.entrants import parse_entrant
from sdk.local.tuning import present_params
from tests.crowd import SHORT_GAMES
from tests.sdk.cli.terminal_session import FIRST, PANDA, SHORT, TINY, panda, panda_json, write
from tests.waiting import wait_until

# It plays as the starter does, but idly more often the further `aim` is from 4. That chance is worked
# out as it loads, in a second module, so the search sees it only if the bot's files are run again.
PLANTED = """
import os, random
PARAMS = {"aim": 1, "idle": 0.5, "bold": False, "mood": "calm"}
from . import starter
from .blunders import CHANCE
with open("pids.log", "a") as log:
    print(os.getpid(), file=log)
def decide(decision):
    return decision.legal_actions[0] if random.random() < CHANCE else starter.decide(decision)
"""
PROGRAM = """
import json, os, sys
for line in sys.stdin:
    actions = json.loads(line)["legal_actions"]
    action = actions[-1 if os.environ.get("PANDA_PARAM_BOLD") == "true" else 0]
    print(json.dumps({"action": action["id"]}), flush=True)
"""


@pytest.fixture
def planted():
    panda("new", "planted/starter")
    write("planted/blunders.py", "from .bot import PARAMS\nCHANCE = abs(PARAMS['aim'] - 4) / 2\n")
    write("planted/bot.py", PLANTED)
    return "planted"


@pytest.mark.process
def test_it_finds_a_planted_optimum_and_confirms_the_gain_in_few_processes(planted):
    params = "--param", "aim=1:5", "--param", "idle=0:1"
    options = *SHORT, "--games", 160, "--seed", 1, "--jobs", 2
    found = panda_json("tune", "planted?mood=wild", "--vs", "cautious", *params, *options)
    assert (found["best"]["aim"], found["mattered"], found["verdict"]) == (4, ["aim"], "better")
    assert 0 < found["gain_low"] < found["gain"] == pytest.approx(found["score"] - found["start_score"])
    assert found["start"] == {"aim": 1, "idle": 0.5}
    assert (found["games"], found["confirmation_games"]) == (160, 80)
    assert found["bot"] == f"planted?mood=wild&aim=4&idle={found['best']['idle']}"
    assert len(set(Path("planted/pids.log").read_text().split())) == 3


@pytest.mark.process
def test_it_reports_no_gain_where_there_is_none_whatever_the_cores(planted, no_pool):
    write(
        "planted/blunders.py",
        "from .bot import PARAMS\nimport random\nCHANCE = 0.2 + PARAMS['idle'] / 1000\n",
    )
    params = "--param", "idle=0.6:9", "--param", "bold"
    command = "tune", "planted?aim=4", "--vs", "random", *params, *SHORT, "--games", 16, "--seed", 1
    found = panda_json(*command, "--jobs", 1)
    assert (found["verdict"], found["mattered"]) == ("no gain", [])
    assert found["gain_low"] < 0 < found["gain_high"]
    assert panda_json(*command, "--jobs", 2) == found


@pytest.mark.process
def test_a_program_is_tuned_through_its_environment(no_pool):
    bot = f'cmd:"{sys.executable}" -IS {write("last.py", PROGRAM)}'
    told = panda(
        "tune", bot, "--vs", "random", "--param", "bold=false:true", *SHORT, "--games", 16, "--seed", 1
    )
    assert "The new values are better." in told.stdout
    assert "last.py?bold=true" in told.stdout


@pytest.mark.process
def test_ctrl_c_prints_what_it_has_so_far(planted):
    options = *TINY, "--games", "8000", "--jobs", "1", "--json"
    command = [*PANDA, "tune", planted, "--vs", "random", "--param", "idle=0:1", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        log = Path("planted/pids.log")
        wait_until(lambda: log.exists() and len(log.read_text().split()) > 12)
        process.send_signal(signal.SIGINT)
        found = json.loads(process.communicate()[0])
    assert (process.returncode, found["interrupted"], found["verdict"]) == (0, True, "undecided")
    assert 0 < found["games"] < 8000
    assert 0 <= found["best"]["idle"] <= 1


@pytest.mark.parametrize(
    ("params", "message"),
    [
        (["aims=1:3"], "no parameter aims. The bot has: aim, bold, mood"),
        (["aim=0.5:3"], "must be a whole number"),
        (["aim=3:1"], "from low to high"),
        (["aim"], "is no range"),
        (["mood=a:b"], "is a string"),
        (["bold", "bold"], "given twice"),
    ],
)
def test_a_wrong_range_is_refused(params, message):
    write("listed/bot.toml", 'run = "never"\n[params]\naim = 1\nbold = false\nmood = "calm"\n')
    options = [word for param in params for word in ("--param", param)]
    assert message in panda("tune", "listed", "--vs", "random", *options, status=2).stderr


@pytest.mark.process
def test_a_bots_own_modules_are_loaded_again_but_not_the_libraries_in_its_folder():
    note = "open('loads.log', 'a').write(__name__ + ' ')\n"
    for module in ("mine", "venv/site/library", "compiled/__init__", "compiled/core"):
        write(f"{module}.py", note)
    py_compile.compile("compiled/core.py", "compiled/core.pyc")
    Path("compiled/core.py").unlink()
    imports = (
        "import os, sys; sys.path.append(os.path.abspath('venv/site')); import mine, library, compiled.core"
    )
    bot = parse_entrant(
        write("rocky.py", f"{imports}\nPARAMS = {{'draw': 1, 'table': []}}\n{FIRST}") + "?draw=2"
    )
    assert present_params(bot) == {"draw": 2}
    assert Path("loads.log").read_text().split() == ["mine", "library", "compiled", "compiled.core", "mine"]


@pytest.mark.process
def test_params_that_belong_to_a_library_are_put_back_between_trials(no_pool):
    write("venv/site/strategy.py", "PARAMS = {'bold': False}\n")
    imports = "import os, sys; sys.path.append(os.path.abspath('venv/site')); from strategy import PARAMS\n"
    imports += "from sdk.bots import cautious, random\n"
    decide = "decide = lambda decision: (cautious if PARAMS['bold'] else random)(decision)\n"
    bot = write("rocky.py", imports + decide)
    found = panda_json("tune", bot, "--vs", "cautious", "--param", "bold", *SHORT, "--games", 24, "--seed", 1)
    assert (found["best"], found["verdict"]) == ({"bold": True}, "better")


@pytest.mark.process
def test_it_tunes_in_every_seat_of_a_larger_table_under_the_given_rules(no_pool):
    noting = """
from sdk.bots import cautious
PARAMS = {"plays": False}
def decide(decision):
    if decision.number == 1:
        with open("tables.log", "a") as log:
            print(decision.seat, decision.game.players, decision.game.rules.bonus_turn, file=log)
    return cautious(decision) if PARAMS["plays"] else decision.legal_actions[0]
"""
    write("noting.py", noting)
    table = "--table-size", 3, "--rules", json.dumps(SHORT_GAMES | {"bonus_turn": False})
    options = "--param", "plays", "--games", 24, "--seed", 1
    found = panda_json("tune", "noting.py", "--vs", "random", *table, *options)
    assert (found["best"], found["verdict"]) == ({"plays": True}, "better")
    assert set(Path("tables.log").read_text().splitlines()) == {"0 3 False", "1 3 False", "2 3 False"}
