"""Whatever a bot does to its own process stays there."""

import json
import os
import pty
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from sdk import play_match
from tests.sdk.cli.terminal_session import (
    FIRST,
    PANDA,
    ROOT,
    SHORT,
    games_in,
    is_running,
    panda,
    panda_json,
    write,
)
from tests.waiting import wait_until

pytestmark = pytest.mark.process

VERSIONED = """
import pathlib, sys
sys.path.append(str(pathlib.Path(__file__).parent / "src"))
import tactics
decide = tactics.pick
"""
VANDAL = """
import atexit, builtins, json, os, signal, sys
log = open("bot.log", "a")
atexit.register(open, os.path.abspath("saved"), "w")
os.chdir("elsewhere")
os.write(1, b"noise")
sys.stdout.close()
os.close(0)
signal.signal(signal.SIGALRM, signal.SIG_DFL)
json.dumps = None
def decide(decision):
    log.write("asked\\n")
    return decision.legal_actions[0]
"""
CATCHES_EVERYTHING = """
import time
def decide(decision):
    while True:
        try:
            print("waiting")
            time.sleep(99)
        except:
            pass
"""
STARTS_A_HELPER = """
import os, subprocess, sys
print(os.getpid(), subprocess.Popen(["sleep", "99"], start_new_session=True).pid, file=sys.stderr)
"""
DEBUGGED = """
def decide(decision):
    if decision.number == 2:
        answer = 6 * 7
        breakpoint()
    return decision.legal_actions[0]
"""


def faults(*args):
    return [row["faults"] for row in panda_json("play", *args)["items"]]


def test_two_versions_that_add_to_the_import_path_each_get_their_own_module():
    write("old/src/tactics.py", FIRST.replace("decide", "pick"))
    write("new/src/tactics.py", "from sdk.bots import cautious as pick")
    bots = [write(f"{version}/bot.py", VERSIONED) for version in ("new", "old")]
    assert [row.wins for row in play_match(*bots, games=4)] == [4, 0]


@pytest.mark.parametrize("games", [1, 2])
def test_a_bot_keeps_its_log_and_its_exit_hook_and_spoils_nothing_of_ours(games):
    Path("elsewhere").mkdir()
    assert faults(write("bot.py", VANDAL), "random", *SHORT, "--games", games, "--replay", "g.json") == [0, 0]
    assert len(games_in("g.json")) == games
    assert Path("bot.log").read_text().startswith("asked\n")
    assert Path("saved").exists()


def test_a_bot_that_catches_everything_forfeits():
    result = panda(
        "play", write("bot.py", CATCHES_EVERYTHING), "random", "--timeout-ms", 100, "--reserve-ms", 0
    )
    assert "bot forfeited." in result.stdout
    assert "bare `except:`" in result.stderr


def test_numpy_values_come_back_from_memory_as_plain_ones():
    source = """
import numpy as np, sdk
def decide(decision):
    assert decision.memory in (None, {"mean": 0.5, "counts": [0, 1], "3": [True]}), decision.memory
    memory = {"mean": np.mean([1, 0]), "counts": np.arange(2), np.int64(3): [np.bool(1)]}
    return sdk.Reply(decision.legal_actions[0], memory=memory)
"""
    assert faults(write("bot.py", source), "random", *SHORT) == [0, 0]


def test_a_folder_runs_in_itself_with_either_kind_of_import_and_a_file_is_told_where_its_data_is():
    write("my bot.v2/weights.txt", "0")
    write("my bot.v2/__init__.py", "NAME = 'rocky'")
    write("my bot.v2/tactics.py", "def weight():\n    return int(open('weights.txt').read())")
    uses_a_pool = """
import multiprocessing, tactics as absolute
from . import NAME, tactics
def decide(decision):
    if decision.number == 1:
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            pool.apply(tactics.weight)
    return decision.legal_actions[absolute.weight()]
"""
    write("my bot.v2/bot.py", uses_a_pool)
    assert faults("my bot.v2", "random", "--reserve-ms", 60_000) == [0, 0]
    file = write("my bot.v2/plain.py", "import tactics\ntactics.weight()")
    assert "weights.txt lies beside the bot" in panda("play", file, "random", status=1).stderr


def test_the_protocols_program_plays_in_every_command(no_pool):
    doc = (ROOT / "docs/protocol.md").read_text(encoding="utf-8")
    write("first.py", re.search(r"```python\n(# first.py.*?)```", doc, re.DOTALL)[1])
    bot = f'cmd:"{sys.executable}" first.py'
    assert "first starts turn 1" in panda("play", bot, "random", "--replay", "g.json").stdout
    assert panda_json("replay", "g.json", "--bot", bot, "--decision", 1)["action"] == "stop"
    assert panda_json("compare", bot, "random", "--games", 2)["items"][0]["faults"] == 0
    assert panda_json("check", bot)["ok"]


@pytest.mark.skipif(not shutil.which("node"), reason="Node is not installed")
def test_a_javascript_file_plays_despite_a_debugging_print():
    starter = (ROOT / "sdk/cli/starters/bot.js").read_text()
    write(
        "rocky.mjs",
        starter.replace("function decide(request) {", "function decide(request) { console.log(request);"),
    )
    assert faults("rocky.mjs", "random", *SHORT) == [0, 0]


@pytest.mark.parametrize(
    ("manifest", "message"),
    [
        (None, "no bot.py and no bot.toml"),
        ('run = "./gone"', "gone does not exist"),
        (
            'run = "true"\nbuild = "echo no compiler; exit 4"',
            "no compiler\nError: tiny: The bot's build command exited with status 4",
        ),
    ],
)
def test_a_folder_that_cannot_be_run_says_why(manifest, message):
    write("tiny/bot.toml" if manifest else "tiny/notes.txt", manifest or "")
    assert message in panda("play", "tiny/", "random", status=1).stderr


@pytest.mark.parametrize(
    ("ending", "command"),
    [
        (signal.SIGINT, ["play", "bot.py", "random"]),
        (signal.SIGKILL, ["play", "bot.py", "random"]),
        (signal.SIGINT, ["play", "bot.py", "random", "--games", "9", "--jobs", "1"]),
        (signal.SIGKILL, ["play", "bot.py", "random", "--games", "9", "--jobs", "1"]),
        (signal.SIGKILL, ["serve", "bot.py", "--port", "0"]),
    ],
)
def test_nothing_that_a_bot_started_outlives_the_command(ending, command):
    write("bot.py", STARTS_A_HELPER + CATCHES_EVERYTHING)
    with subprocess.Popen(
        [*PANDA, *command], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ) as process:
        pids = list(map(int, process.stdout.readline().split()))
        process.stdout.readline()
        assert list(map(is_running, pids)) == [True, True]
        process.send_signal(ending)
        assert "Traceback" not in process.stdout.read()
    wait_until(lambda: not any(map(is_running, pids)))


def test_a_breakpoint_gets_the_terminal_and_suspends_the_deadline():
    write("bot.py", DEBUGGED)
    ours, theirs = pty.openpty()
    command = [*PANDA, "play", "bot.py", "random", "--timeout-ms", "500", "--reserve-ms", "0", "--json"]
    in_a_terminal = ["sh", "-c", 'exec "$@" <"$0" 2>"$0"', os.ttyname(theirs), *command]
    with subprocess.Popen(in_a_terminal, stdout=subprocess.PIPE, start_new_session=True) as process:
        os.write(ours, b"!__import__('time').sleep(1.2)\np answer\nc\n")
        result = json.loads(process.stdout.read())
    assert [row["faults"] for row in result["items"]] == [0, 0]
    shown = b""
    while b"42" not in shown:
        shown += os.read(ours, 4096)
    os.close(ours)
    os.close(theirs)
