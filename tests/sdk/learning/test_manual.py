"""docs/learning.md, run as it is written."""

import re
import runpy
import shlex

import pytest

from engine import Game
from sdk import play_match
from sdk.bots.self_play import SelfPlayGame
from sdk.learning import ACTIONS, Example, observation
from tests.sdk.cli.terminal_session import panda
from tests.sdk.cli.test_manual import blocks, page, save


@pytest.fixture(autouse=True)
def examples(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    files = {save(source) for language, source in blocks("learning.md") if language == "python"}
    assert files == {"rollout_bot.py", "dataset.py", "train.py", "model_bot.py"}


@pytest.mark.process
@pytest.mark.parametrize("file", ["rollout_bot.py", "model_bot.py"])
def test_an_example_bot_plays_without_a_fault(file):
    ours, _ = play_match(file, "cautious", games=1)
    assert (ours.games, ours.faults) == (1, 0)


@pytest.mark.process
def test_the_replays_of_local_games_become_a_dataset():
    (command,) = [source for language, source in blocks("learning.md") if language == "sh"]
    panda(*shlex.split(command)[1:], "--jobs", 1, "--seed", 1)
    made = runpy.run_path("dataset.py")
    assert len(made["inputs"]) == len(made["labels"]) > 100


def test_the_training_loop_plays_a_game_to_its_rewards(capsys):
    runpy.run_path("train.py")
    rewards = dict(line.split()[:2] for line in capsys.readouterr().out.splitlines())
    assert rewards.keys() == {"player_0", "player_1"}
    assert sum(map(float, rewards.values())) == 0


def test_the_page_has_the_sizes_and_every_field_of_an_example():
    text, size = page("learning.md"), len(observation(SelfPlayGame(Game()).decision(0)))
    assert f"all {len(ACTIONS)} actions" in text
    assert f"is {size} counts" in text
    spans = [(int(start), int(length)) for start, length in re.findall(r"^\| (\d+) \| (\d+) \|", text, re.M)]
    assert [start + length for start, length in spans] == [*[start for start, _ in spans[1:]], size]
    assert set(Example.__annotations__) <= set(re.findall(r"`(\w+)`", text))
