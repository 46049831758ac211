"""`panda connect`, run as a user would, on a real arena."""

import re
import signal
from contextlib import closing
from pathlib import Path

import pytest

from tests.system.wire import Wire
from tests.waiting import wait_until

FIRST = "def decide(decision):\n    return decision.legal_actions[0]\n"
WAITS_FOR_A_FILE = """
import os, time
def decide(decision):
    if not decision.game.id.startswith("check"):
        # In one write: unbuffered, `print` makes several, and two processes' words would mix.
        print(f"thinking in {os.getpid()} about {decision.game.id} {decision.number}\\n", end="", flush=True)
        while not os.path.exists("go"):
            time.sleep(0.01)
        if os.path.exists("crash"):
            os.remove("crash")
            os._exit(3)
    return decision.legal_actions[0]
"""
EXAMPLES = Path(__file__).parents[2] / "examples"


class Author:
    """Has an account, a bot's name, and a folder for its code. Commands run in the folder above."""

    def __init__(self, system, commands):
        self.user, self.name = system.admin.sign_up(system.name()), system.name()
        self.folder = commands.folder / "mine"
        self.folder.mkdir()
        self._commands = commands

    def write(self, source, file="bot.py"):
        (self.folder / file).write_text(source)

    def run(self, *command, **settings):
        cache = str(self._commands.folder / "cache")
        environment = {"ARENA_URL": self.user.url, "ARENA_KEY": self.user.key, "XDG_CACHE_HOME": cache}
        return self._commands.run(*command, **environment | settings)

    def start(self, *options, bot="mine/bot.py", seats=1, **settings):
        return self.run("panda", "connect", self.name, bot, "--max-games", seats, *options, **settings)

    def connect(self, *options, **settings):
        command = self.start(*options, **settings)
        command.wait_for("is connected as version")
        return command

    def bot(self):
        return self.user.get(f"/bots/{self.name}")

    def games(self, **query):
        return self.user.everything(f"/bots/{self.name}/games", **query)

    def faults(self):
        return self.user.everything(f"/bots/{self.name}/faults")


@pytest.fixture
def system(shared_system):
    return shared_system


@pytest.fixture
def author(system, commands):
    return Author(system, commands)


def interrupt(command, status=0):
    command.process.send_signal(signal.SIGINT)
    assert command.process.wait(30) == status, command.output
    assert "Traceback" not in command.output


def test_it_plays_shows_its_games_and_makes_a_version_only_for_an_edit(system, author):
    author.write("1", "count.txt")
    author.write(
        "from pathlib import Path\n"
        "def decide(decision):\n"
        "    if decision.game.id != 'check':\n"
        "        with Path(__file__).with_name('count.txt').open('a') as file: file.write('1')\n"
        "    if decision.game.id.endswith('-1') and decision.number == 2: 1 / 0\n"
        "    return decision.legal_actions[0]\n"
    )
    command = author.connect("--label", "first", seats=2)
    assert (author.bot()["hosting"], author.bot()["status"]) == ("connected", "active")
    assert not [one for one in command.process.net_connections() if one.status == "LISTEN"]
    [other] = system.bots(1)
    id = system.admin.start(bots=[author.name, other], rounds=2)
    command.wait_for(r"Rating of version 1 at tables of 2: -?\d+ .* after 4 games")
    assert len(re.findall(rf"{id}-\d  (won|drew|lost) \d+-\d+ against {other}\n", command.output)) == 4
    assert command.output.count(f"{id}-1  fault at decision 2, crash or error") == 1
    [fault] = author.faults()
    assert "ZeroDivisionError" in fault["detail"]
    command.process.send_signal(signal.SIGINT)
    assert command.process.wait(30) == 0
    wait_until(lambda: author.bot()["status"] == "down")

    system.admin.post("/freeze")
    try:
        interrupt(author.connect(seats=2))
    finally:
        system.admin.call("DELETE", "/freeze")
    author.write(FIRST)
    interrupt(author.connect())
    versions = author.user.everything(f"/bots/{author.name}/versions")
    assert [(one["version"], one["label"]) for one in versions] == [(2, None), (1, "first")]


def test_ctrl_c_finishes_the_games_in_play_and_a_second_forfeits_them(system, author, commands):
    author.write(WAITS_FOR_A_FILE)
    command, [other] = author.connect(seats=2), system.bots(1)
    id = system.start([author.name, other], rounds=2, timeout_ms=30_000)
    wait_until(lambda: len(set(re.findall(r"thinking in (\d+)", command.output))) == 2)
    command.process.send_signal(signal.SIGINT)
    wait_until(lambda: author.bot()["status"] == "down")
    (commands.folder / "go").touch()
    assert command.process.wait(30) == 0
    assert (len(author.games()), author.faults()) == (2, [])
    system.admin.post(f"/tournaments/{id}/cancel")

    (commands.folder / "go").unlink()
    command = author.connect()
    id = system.start([author.name, other], rounds=1, timeout_ms=1000, reserve_ms=2000, grace_s=0)
    command.wait_for("thinking")
    family = command.process.children(recursive=True)
    command.process.send_signal(signal.SIGINT)
    command.wait_for("Ctrl-C again")
    interrupt(command, status=1)
    assert not any(process.is_running() for process in family)
    system.admin.finish(id)
    assert system.admin.standings(id)[author.name]["wins"] == 0
    assert "unreachable" in {fault["fault"] for fault in author.faults()}


def test_reload_starts_a_version_between_games_and_outlasts_a_mistake(system, author, commands):
    author.write(WAITS_FOR_A_FILE)
    command = author.connect("--reload")
    id = system.start([author.name, *system.bots(1)], rounds=1, timeout_ms=30_000)
    command.wait_for("thinking")
    author.write("def decide(:\n")
    command.wait_for("'bot.py' has changed")
    wait_until(lambda: author.bot()["status"] == "down")
    (commands.folder / "go").touch()
    command.wait_for(r"(?s)SyntaxError.*down until")
    assert author.bot()["version"] == 1
    author.write(FIRST)
    command.wait_for("connected as version 2")
    system.admin.finish(id)
    assert [len(author.games(version=version)) for version in (1, 2)] == [1, 1]
    assert author.faults() == []


def test_edited_code_never_plays_for_the_old_version(system, author, commands):
    author.write(WAITS_FOR_A_FILE)
    command = author.connect()
    id = system.start([author.name, *system.bots(1)], rounds=1, timeout_ms=30_000)
    command.wait_for("thinking")
    author.write(FIRST)
    command.wait_for("the code as it was plays on")
    for signal_file in ("crash", "go"):
        (commands.folder / signal_file).touch()
    system.admin.finish(id)
    assert [game["result"]["forfeits"] != [] for game in author.games(version=1)] == [True]
    assert [game["result"]["forfeits"] for game in author.games(version=2)] == [[]]


def test_it_starts_more_processes_when_max_games_is_raised_elsewhere(system, author, commands):
    author.write(WAITS_FOR_A_FILE)
    command = author.connect()
    author.user.call("PATCH", f"/bots/{author.name}", {"max_games": 2})
    id = system.start([author.name, *system.bots(1)], rounds=2, timeout_ms=30_000)
    command.wait_for("max_games is now 2")
    (commands.folder / "go").touch()
    system.admin.finish(id)
    assert len(set(re.findall(r"thinking in (\d+)", command.output))) == 3
    assert (author.bot()["version"], author.faults()) == (1, [])


def test_a_second_connection_replaces_the_first(system, author):
    first = author.connect(bot="random")
    second = author.connect(bot="random")
    assert first.process.wait(30) == 1
    assert "has replaced this one" in first.output
    assert (author.bot()["status"], author.bot()["version"]) == ("active", 1)
    author.user.post("/me/key")
    assert second.process.wait(30) == 1
    assert "key has been replaced" in second.output


def test_mistakes_are_named_and_register_nothing(system, author):
    author.write("import nowhere\n")
    mistakes = {
        "nowhere": author.start(),
        "panda submit": author.start(bot=system.crowd.url("one")),
        "doesn't know your key": author.start(ARENA_KEY="wrong"),
    }
    for words, command in mistakes.items():
        assert command.process.wait(30) in (1, 2)
        assert words in command.output
    author.user.get(f"/bots/{author.name}", expect=404)


def test_it_notices_a_silent_drop_in_time_to_save_its_game(system, author, commands):
    author.write(WAITS_FOR_A_FILE)
    with closing(Wire(int(author.user.url.rpartition(":")[2]))) as wire:
        command = author.connect(ARENA_URL=wire.url)
        id = system.start([author.name, *system.bots(1)], rounds=1, timeout_ms=30_000)
        command.wait_for("thinking")
        wire.cut()
        (commands.folder / "go").touch()
        assert system.admin.finish(id)["games_played"] == 2
        interrupt(command)
    assert "Connected again" in command.output
    assert author.faults() == []
    thoughts = re.findall("about .*", command.output)
    assert len(set(thoughts)) == len(thoughts), "A request that comes again is not thought about again."


def test_a_program_and_the_example_with_no_sdk_play_each_other(system, author):
    author.write(
        "import json, sys\n"
        "for line in sys.stdin:\n"
        "    request = json.loads(line)\n"
        "    junk = request['game']['id'].endswith('-1') and request['decision']['number'] == 1\n"
        "    reply = json.dumps({'action': request['legal_actions'][0]})\n"
        "    print('{\"action\": oops' if junk else reply, flush=True)\n",
        "lines.py",
    )
    author.write('run = "python3 lines.py"', "bot.toml")
    other = system.name()
    example = author.run("python", EXAMPLES / "connected_bot.py", other)
    author.connect(bot="mine")
    example.wait_for("Connected as version 1")
    id = system.start([author.name, other], rounds=1)
    system.admin.finish(id)
    assert {name: row["faults"] for name, row in system.admin.standings(id).items()} == {
        author.name: 1,
        other: 0,
    }
    assert [(fault["fault"], "oops" in fault["reply"]) for fault in author.faults()] == [("bad_reply", True)]
    example.wait_for(f"{id}-2 ")
