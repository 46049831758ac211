"""Bot files as people save them."""

import json
from pathlib import Path

import pytest

from engine import Game
from sdk import Decision
from sdk.authoring.loading import LoadError
from tests.sdk.cli.terminal_session import FIRST, SHORT, panda, panda_json, write

CLASS = """
from sdk import Bot
class {}(Bot):
    def decide(self, decision):
        return decision.legal_actions[0]
"""


@pytest.mark.parametrize(
    ("file", "source", "typed"),
    [
        ("bot.py", FIRST.replace("\n", "\r\n"), "bot.py"),
        ("bot.py", "\ufeff# é\n" + FIRST, "bot.py"),
        ("bot.py", f"# coding: latin-1\n# é\n{FIRST}".encode("latin-1"), "bot.py"),
        ("BOT.PY", FIRST, "BOT.PY"),
        ("bot.py", FIRST, "bot"),
        ("bot.py", FIRST.replace("decide", "play"), "bot.py:play"),
        ("team/bot.py", FIRST.replace("decide", "play"), "team.bot:play"),
        ("bot.py", CLASS.format("Rocky"), "bot.py"),
        ("bot.py", CLASS.format("Rocky") + CLASS.format("Bandit"), "bot.py:Bandit"),
        ("bot.py", FIRST + "if __name__ == '__main__':\n    raise SystemExit\n", "bot.py"),
        ("bot.py", "import dataclasses\n@dataclasses.dataclass\nclass A:\n    a: 'int'\n" + FIRST, "bot.py"),
    ],
    ids=range(11),
)
def test_it_loads(load, file, source, typed):
    write(file, source)
    bot = load(typed)
    decide = bot().decide if isinstance(bot, type) else bot
    assert decide(Decision.of(Game())).id == "stop"


@pytest.mark.process
def test_odd_names_and_those_of_pythons_own_modules_play():
    bots = (
        write("mes bots/le raton é (2).py", "async " + FIRST),
        write("a|b.v2/a|b.v2.py", FIRST),
        write("one/queue.py", "async " + FIRST),
        write("other/random.py", "import random\nrandom.choice\n" + FIRST),
    )
    assert [row["faults"] for row in panda_json("play", *bots)["items"]] == [0] * 4


@pytest.mark.process
def test_two_versions_of_a_bot_each_import_their_own_modules_early_and_late():
    for version in ("old", "new"):
        write(f"{version}/early.py", f"NAME = {version!r}")
        write(f"{version}/parts/late.py", f"NAME = {version!r}")
        write(
            f"{version}/bot.py",
            "import early\nfrom sdk import Reply\n"
            "def decide(decision):\n"
            "    from parts import late\n"
            "    return Reply(decision.legal_actions[0], note=early.NAME + late.NAME)\n",
        )
    panda("play", "old/bot.py", "new/bot.py", *SHORT, "--seed", 1, "--replay", "game.json")
    replay = json.loads(Path("game.json").read_bytes())
    assert {(move["seat"], move["note"]) for move in replay["actions"]} == {(0, "oldold"), (1, "newnew")}
    assert [player["bot"] for player in replay["players"]] == ["old/bot.py", "new/bot.py"]


@pytest.mark.parametrize("clash", ["engine.py", "sdk.py", "engine/__init__.py"])
def test_a_module_named_like_ours_is_named_as_the_clash(load, clash):
    write(clash, FIRST)
    with pytest.raises(LoadError, match=f"{clash.removesuffix('/__init__.py')} clashes"):
        load(write("bot.py", FIRST))


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("", "no function `decide`"),
        ("decide = 3", "A bot is a function"),
        (CLASS.format("Rocky") + CLASS.format("Bandit"), "several bots: Rocky, Bandit"),
        (FIRST.encode("utf-16"), "not in UTF-8"),
        (f"\n\n# é\n{FIRST}".encode("cp1252"), "not in UTF-8"),
        ("def decide(:\n", "SyntaxError"),
        ("\nimport no_such_library\n", 'bot.py", line 2'),
        ("raise SystemExit(0)", "SystemExit"),
    ],
    ids=range(8),
)
def test_a_file_that_is_no_bot_says_why(load, source, message):
    with pytest.raises(LoadError, match=message) as refusal:
        load(write("bot.py", source))
    assert "loading.py" not in str(refusal.value)


@pytest.mark.process
def test_a_command_gives_the_reason_of_a_bots_process():
    error = panda("play", write("engine.py", FIRST), "random", status=1).stderr
    assert "engine.py clashes" in error


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ("gone.py", "no file 'gone.py'"),
        ("cautios", "house bot: random, cautious"),
        ("ftp://x", "http://"),
        ("", "no file"),
    ],
)
@pytest.mark.process
def test_a_bot_that_is_not_there_says_what_one_can_be(typed, message):
    assert message in panda("play", typed, "random", status=1).stderr
