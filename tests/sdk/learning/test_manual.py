"""docs/learning.md, run as it is written."""

import re
import runpy
import shlex
import shutil

import numpy as np
import pytest

from engine import Game
from sdk import Decision, play_match
from sdk.bots.self_play import SelfPlayGame
from sdk.learning import ACTIONS, Example, observation
from tests.sdk.cli.terminal_session import ROOT, panda
from tests.sdk.cli.test_manual import blocks, page, save


@pytest.fixture(autouse=True)
def examples(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    files = {save(source) for language, source in blocks("learning.md") if language == "python"}
    assert files == {"expectimax_bot.py", "batch.py", "dataset.py", "train.py", "model_bot.py"}


@pytest.mark.process
@pytest.mark.parametrize("file", ["expectimax_bot.py", "model_bot.py"])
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


def test_the_batch_finishes_games():
    assert runpy.run_path("batch.py")["finished"] > 1024


def test_the_ppo_examples_bot_plays_its_weights_with_numpy_alone(tmp_path):
    """CI trains nothing, so these weights only favour one action."""
    shutil.copy(ROOT / "examples/ppo/bot/bot.py", tmp_path)
    bot, decision = runpy.run_path("bot.py"), Decision.of(Game())
    width = bot["inputs"](np.array([observation(decision)], np.float32)).shape[1]
    for favoured in decision.legal_actions:
        biases = np.array([action is favoured or action not in decision.legal_actions for action in ACTIONS])
        np.savez("weights.npz", np.zeros((4, width)), np.zeros(4), np.zeros((len(ACTIONS), 4)), biases)
        bot["layers"].cache_clear()
        assert bot["decide"](decision) is favoured


def test_the_page_has_the_sizes_and_every_field_of_an_example():
    text, size = page("learning.md"), len(observation(SelfPlayGame(Game()).decision(0)))
    assert f"all {len(ACTIONS)} actions" in text
    assert f"is {size} counts" in text
    spans = [(int(start), int(length)) for start, length in re.findall(r"^\| (\d+) \| (\d+) \|", text, re.M)]
    assert [start + length for start, length in spans] == [*[start for start, _ in spans[1:]], size]
    assert set(Example.__annotations__) <= set(re.findall(r"`(\w+)`", text))
