import pytest

from tests.sdk.cli.terminal_session import panda, panda_json


@pytest.mark.process
def test_a_stronger_bot_is_better_by_the_same_games_on_any_number_of_cores():
    command = ["compare", "cautious", "random", "--seed", 1, "--margin", 100]
    one, two = (panda_json(*command, "--jobs", jobs) for jobs in (1, 2))
    assert one["verdict"] == "better"
    assert 0 < one["elo_low"] < one["elo"] < one["elo_high"]
    assert [row["bot"] for row in one["items"]] == ["cautious", "random"]
    assert one | {"items": None} == two | {"items": None}


@pytest.mark.process
def test_a_weaker_bot_is_worse():
    told = panda("compare", "random", "cautious", "--seed", 1, "--margin", 100, "--jobs", 1).stdout
    assert told.startswith("random is worse than cautious.\nElo gap: -")


@pytest.mark.process
def test_swapping_seats_cancels_the_luck_between_a_bot_and_itself():
    result = panda_json("compare", "cautious", "cautious", "--margin", 100, "--jobs", 1)
    assert (result["verdict"], result["score"]) == ("no difference", 0.5)


@pytest.mark.process
def test_running_out_of_games_is_no_verdict_and_ends_on_a_whole_pair():
    result = panda_json("compare", "cautious", "random", "--games", 5, "--jobs", 1)
    assert (result["verdict"], result["games"]) == ("undecided", 4)


@pytest.mark.parametrize("args", [["random", "--margin", "nan"], ["random", "--error", 0.9], ["human"]])
def test_what_cannot_be_tested_is_refused(args):
    assert "Error" in panda("compare", "random", *args, status=2).stderr
