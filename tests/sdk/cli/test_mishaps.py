"""Every verdict carries the faults and forfeits of the games that it rests on."""

import pytest

from tests.sdk.cli.terminal_session import SHORT, panda, panda_json, write

pytestmark = [pytest.mark.process, pytest.mark.usefixtures("no_pool")]

CRASHES = """
PARAMS = {"careful": False}
def decide(decision):
    assert PARAMS["careful"]
    return decision.legal_actions[-1]
"""
TUNE = "tune", "bot.py", "--vs", "random", "--param", "careful", "--games", 16, "--seed", 1, *SHORT


@pytest.fixture(autouse=True)
def crashing_bot():
    write("bot.py", CRASHES)


def test_a_gain_that_comes_from_avoiding_a_crash_is_told_with_the_crashes():
    found = panda_json(*TUNE)
    assert found["verdict"] == "better"
    assert found["forfeits"].items() >= {"new": 0, "old": 20, "opponents": 0}.items()
    assert found["faults"].items() >= {"new": 0, "old": 60, "opponents": 0}.items()
    assert found["faults"]["search"] == 3 * found["forfeits"]["search"] > 0
    assert "Mind that the old values had 60 faults, and forfeited 20 games." in panda(*TUNE).stdout


def test_a_comparison_carries_each_sides_faults():
    command = "compare", "random", "bot.py", "--games", 4, "--seed", 1, *SHORT
    found = panda_json(*command)
    assert (found["faults"], found["forfeits"]) == ({"new": 0, "old": 12}, {"new": 0, "old": 4})
    assert "Mind that bot had 12 faults, and forfeited 4 games." in panda(*command).stdout


def test_one_game_ends_with_its_faults():
    assert "Mind that bot had 3 faults, and forfeited 1 game." in panda("play", "bot.py", "random").stdout
