"""The tutorial and the reference, run as they are written."""

import re
import shlex
import subprocess
import sys
from contextlib import ExitStack

import click
import pytest

from sdk import Decision, play_match
from sdk.cli import main
from tests.sdk.cli.terminal_session import ROOT, panda, serving, write

NEEDING_AN_ARENA = ("signup", "submit", "tournament", "leaderboard")
LOCAL = ("new", "play", "compare", "replay", "serve", "check")


def page(name):
    return (ROOT / "docs" / name).read_text(encoding="utf-8")


def blocks(name):
    return re.findall(r"^```(python|sh)\n(.*?)^```", page(name), re.DOTALL | re.MULTILINE)


def save(source):
    """Each example's first line names its file."""
    return write(re.match(r"# (\w+\.py)\n", source)[1], source)


def run_pytest(file):
    subprocess.run([sys.executable, "-m", "pytest", "-q", "--disable-plugin-autoload", file], check=True)


def post_to_wsgi(module):
    code = (
        f"import werkzeug.test, {module}; from engine import Game; from sdk.play.seat import Seat, Terms;"
        f"print(werkzeug.test.Client({module}.app).post(data=Seat(Terms('a', ''), Game(), 0).ask()).status)"
    )
    return subprocess.check_output([sys.executable, "-c", code], text=True).strip()


def test_the_tutorial_works_from_top_to_bottom():
    address = None
    with ExitStack() as servers:
        for language, source in blocks("writing-a-bot.md"):
            if language == "python":
                save(source)
                continue
            for program, command, *args in map(shlex.split, source.splitlines()):
                if program == "pytest":
                    run_pytest(command)
                elif command == "serve":
                    address = servers.enter_context(serving(*args))[1].removeprefix("http://")
                elif command in NEEDING_AN_ARENA:
                    main.get_command(click.Context(main), command).make_context(command, args)
                else:
                    args = [address if arg == "localhost:8080" else arg for arg in args]
                    result = panda(command, *args, *(["--games", 20] if command == "compare" else []))
                    assert "fault" not in result.output
    assert post_to_wsgi("app") == "200 OK"


def test_the_references_examples_work():
    files = [save(source) for _, source in blocks("sdk.md")]
    run_pytest(*(file for file in files if file.startswith("test_")))
    assert post_to_wsgi("tally_app") == "200 OK"


def test_the_class_example_plays_and_hears_the_end(capsys):
    mine, *_ = play_match(ROOT / "examples/class_bot.py", "random", "cautious", games=3)
    assert mine.faults == 0
    assert capsys.readouterr().out.count("Ranked") == 3


@pytest.mark.parametrize("command", LOCAL)
def test_the_reference_has_every_option(command):
    options = set(re.findall(r"--[a-z-]+", panda(command, "--help").stdout))
    assert options <= set(re.findall(r"--[a-z-]+", page("sdk.md")))


def test_the_reference_has_every_attribute_of_a_decision():
    attributes = {name for name in (*dir(Decision), *Decision.__annotations__) if not name.startswith("_")}
    assert attributes <= set(re.findall(r"`(\w+)`", page("sdk.md")))
