import json
import re
from pathlib import Path

from engine.actions import ACTIONS
from sdk.viewer.move_words import describe_action
from tests.sdk.cli.terminal_session import panda


def test_a_person_plays_by_number_and_sees_only_their_own_cards():
    keys = "roll\n99\n2\n" + "1\n" * 1000
    told = panda("play", "human", "cautious", "--seed", 1, "--replay", "game.json", input=keys).stdout
    replay = json.loads(Path("game.json").read_bytes())
    assert (replay["actions"][0]["action"], replay["result"]["forfeits"]) == ("roll", [])
    assert "2. Roll again" in told
    assert re.search(r"human draws \d? ?[A-Z]", told)
    assert "cautious draws 4 cards." in told
    assert not re.search(r"cautious (draws \d? ?[A-Z]|stashes \d? ?[A-Z].* face down|: )", told)
    assert "cautious wins." in told


def test_the_end_of_input_ends_the_game_quietly():
    assert "Aborted" in panda("play", "human", "random", input="", status=1).stderr


def test_every_action_has_its_own_line_in_the_menu():
    assert len({describe_action(action, "ABCD") for action in ACTIONS.values()}) == len(ACTIONS)
