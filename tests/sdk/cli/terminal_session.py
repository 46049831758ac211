"""Running `panda` as a user would: in this process where that will do, and otherwise in its own."""

import json
import re
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
from click.testing import CliRunner

from engine import Card
from sdk.cli import main
from tests.arena_process import Commands
from tests.crowd import SHORT_GAMES

ROOT = Path(__file__).parents[3]
# Tests that were started in a shell's background inherit a deafness to Ctrl-C.
_HEAR_CTRL_C = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)"
PANDA = [sys.executable, "-P", "-c", f"{_HEAR_CTRL_C}; from sdk.cli import main; main()"]
FIRST = "def decide(decision):\n    return decision.legal_actions[0]\n"
SHORT = "--rules", json.dumps(SHORT_GAMES)
TINY = "--rules", json.dumps({"deck": {card: {"count": 1} for card in Card}})
"""For two players, where it doesn't matter who wins. One card is left after the deal."""


def panda(*args, status=0, input=None):
    """An exception that would show a traceback of ours fails the test."""
    result = CliRunner().invoke(main, [str(arg) for arg in args], input=input, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def panda_json(*args, status=0):
    return json.loads(panda(*args, "--json", status=status).stdout)


def write(name, source):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(source if isinstance(source, bytes) else source.encode())
    return name


def games_in(file):
    replays = map(json.loads, Path(file).read_text().splitlines())
    return [(replay["players"], [move["action"] for move in replay["actions"]]) for replay in replays]


def is_running(pid):
    with suppress(psutil.NoSuchProcess):
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    return False


@contextmanager
def running(*command):
    """A server that prints its address first, as the process and that URL."""
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as process:
        try:
            address = next(filter(None, (re.search(r"http://[\d.]+:\d+", line) for line in process.stdout)))
            yield process, address[0]
        finally:
            process.terminate()


@contextmanager
def serving(*args):
    """`panda serve`, forked, as its `Command` and its URL."""
    with Commands(Path.cwd()) as commands:
        server = commands.run("panda", "serve", *args, "--port", 0)
        yield server, server.wait_for(r"(http://[\d.]+:\d+) ")[1]
