"""The tutorial and the references, run as they are written."""

import io
import os
import re
import runpy
import shlex
import subprocess
import sys
from contextlib import redirect_stdout
from itertools import pairwise

import click
import pytest

import arena.cli.commands
from sdk import Decision, play_match
from sdk.bots import HOUSE_BOTS
from sdk.cli import main
from sdk.client.keys import keys_file
from tests.sdk.cli.terminal_session import ROOT, SHORT, panda, panda_json, serving, write

SHORTER = {"compare": ("--games", 2), "tournament": ("--rounds", 1), "tune": SHORT}
FEW_GAMES = 4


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
        f"import werkzeug.test, {module}; from engine import Game; from sdk.referee import seat;"
        "request = seat.Seat(seat.GameSetup('a', ''), Game(), 0).ask();"
        f"print(werkzeug.test.Client({module}.app).post(data=request).status)"
    )
    return subprocess.check_output([sys.executable, "-c", code], text=True).strip()


class Reader:
    """Types what a page says. Only ports differ, and the length of what would take long."""

    def __init__(self, commands, monkeypatch):
        self._commands, self._monkeypatch = commands, monkeypatch
        self._bot = "localhost:8080"

    def follow(self, name):
        for language, source in blocks(name):
            if language == "python":
                save(self._with_our_port(source))
            else:
                for line in source.splitlines():
                    self._type(*shlex.split(self._with_our_port(line)))

    def _with_our_port(self, text):
        return text.replace("localhost:8080", self._bot)

    def _connect(self, *args):
        """Run it until it prints the bot's page. Only this process can see the keys that it has kept."""
        key, cache = keys_file().read_text().split()[-1], str(keys_file().parent)
        settings = {"ARENA_URL": os.environ["ARENA_URL"], "ARENA_KEY": key, "XDG_CACHE_HOME": cache}
        self._commands.run("panda", "connect", *args, **settings).wait_for("http://")

    def _type(self, program, command, *args):
        if program == "pytest":
            run_pytest(command)
        elif program == "arena":
            self._monkeypatch.setenv("ARENA_URL", self._commands.up(*args).admin().url)
        elif command == "connect":
            self._connect(*args)
        elif command == "serve":
            self._bot = self._commands.enter_context(serving(*args))[1].removeprefix("http://")
        else:
            args = [FEW_GAMES if before == "--games" else arg for before, arg in pairwise(("", *args))]
            assert "had a fault" not in panda(command, *SHORTER.get(command, ()), *args).output


def test_the_tutorial_ends_on_the_leaderboard_and_the_clients_page_goes_on(commands, no_pool, monkeypatch):
    reader = Reader(commands, monkeypatch)
    reader.follow("writing-a-bot.md")
    rows = {row["bot"]: row for row in panda_json("leaderboard")["items"]}
    assert rows.keys() == {"rocky", *HOUSE_BOTS}
    assert (rows["rocky"]["owner"], rows["rocky"]["games"], rows["rocky"]["faults"]) == ("alice", 10, 0)
    assert post_to_wsgi("app") == "200 OK"

    reader.follow("client.md")
    with redirect_stdout(io.StringIO()) as told:
        runpy.run_path("challenge.py")
    assert re.search(r"bandit won \d of 4", told.getvalue())
    assert "422 There is no bot named nobody." in told.getvalue()


@pytest.mark.process
def test_the_tutorials_better_bot_is_better(no_pool):
    panda("new", "my_bot")
    save(next(source for _, source in blocks("writing-a-bot.md") if source.startswith("# better_bot.py")))
    compared = panda_json("compare", "better_bot.py", "my_bot.py", "--seed", 1, "--margin", 150)
    assert compared["verdict"] == "better"


@pytest.mark.process
def test_the_references_examples_work():
    files = [save(source) for _, source in blocks("sdk.md")]
    run_pytest(*(file for file in files if file.startswith("test_")))
    assert post_to_wsgi("tally_app") == "200 OK"


@pytest.mark.process
def test_the_class_example_plays_and_hears_the_end(capsys):
    mine, *_ = play_match(ROOT / "examples/class_bot.py", "random", "cautious", games=3)
    assert mine.faults == 0
    assert capsys.readouterr().out.count("Ranked") == 3


def subcommands(group):
    context = click.Context(group)
    for command in (group.get_command(context, name) for name in group.list_commands(context)):
        yield from subcommands(command) if isinstance(command, click.Group) else [command]


def test_every_command_and_option_has_help():
    for command in (*subcommands(main), *subcommands(arena.cli.commands.main)):
        options = [
            option for option in command.params if isinstance(option, click.Option) and not option.hidden
        ]
        assert command.help
        assert [option.opts for option in options if not option.help] == [], command.name


def test_the_manual_names_every_command_and_no_option_that_is_gone():
    manual = "".join(page(path.name) for path in (ROOT / "docs").glob("*.md"))
    assert set(main.list_commands(click.Context(main))) <= set(re.findall(r"panda ([a-z-]+)", manual))
    options = [option for command in subcommands(main) for option in command.params]
    flags = {"--help"}.union(*(option.opts + option.secondary_opts for option in options))
    assert set(re.findall(r"--[a-z][a-z-]*", " ".join(re.findall(r"panda [a-z][^`\n]*", manual)))) <= flags


def test_the_reference_has_every_attribute_of_a_decision():
    attributes = {name for name in (*dir(Decision), *Decision.__annotations__) if not name.startswith("_")}
    assert attributes <= set(re.findall(r"`(\w+)`", page("sdk.md")))
