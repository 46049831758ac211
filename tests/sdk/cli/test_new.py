import runpy
import shutil
from pathlib import Path

import pytest

from sdk import play_match
from tests.sdk.cli.terminal_session import games_in, panda, panda_json, write


def test_the_new_bot_wins_nine_games_in_ten_against_random():
    """Its own test plays 100 more, and test_manual.py runs that."""
    panda("new", "rocky")
    decide = runpy.run_path("rocky.py")["decide"]
    mine, _ = play_match(decide, "random", games=20, seed="not the seed of its own test")
    assert mine.wins >= 18
    assert mine.faults == 0


def test_a_name_may_have_a_folder_a_space_an_accent_and_the_extension():
    assert 'panda play "bots/mon café.py" random' in panda("new", "bots/mon café.py").stdout
    assert runpy.run_path("bots/test_mon café.py")["BOT"].samefile("bots/mon café.py")


@pytest.mark.parametrize("existing", ["rocky.py", "test_rocky.py"])
def test_nothing_is_overwritten(existing):
    write(existing, "mine")
    assert "exists already" in panda("new", "rocky", status=1).stderr
    assert {path.name: path.read_text() for path in Path().iterdir()} == {existing: "mine"}


@pytest.mark.parametrize("name", ["sdk", "engine", "random", "search", "json", "", "a.b", 'a"b', "x" * 41])
def test_a_name_that_would_cause_trouble_is_refused(name):
    assert "panda new my_" in panda("new", name, status=2).stderr
    assert not list(Path().iterdir())


@pytest.mark.process
@pytest.mark.parametrize(("language", "tool"), [("node", "node"), ("c", "cc")])
def test_a_starter_in_another_language_plays_just_as_the_python_one(no_pool, language, tool):
    if not shutil.which(tool):
        pytest.skip(f"{tool} is not installed")
    panda("new", "my rocky")
    assert 'panda play "my rocky" random' in panda("new", "my rocky", "--language", language).stdout
    assert panda_json("check", "my rocky")["ok"]
    for bot in ("my rocky", "my rocky.py"):
        panda("play", bot, "random", "cautious", "--games", 3, "--seed", 1, "--replay", f"{bot}.jsonl")
    assert games_in("my rocky.jsonl") == games_in("my rocky.py.jsonl")
    assert "exists already" in panda("new", "my rocky", "--language", language, status=1).stderr
