import json
from dataclasses import replace
from pathlib import Path

import pytest

from engine import Rules
from sdk.referee.replay import Replay, ReplayError, ReplayPlayer, make_replay, setup_of
from tests.sdk.referee.scripted import TERMS, Scripted, play

# Never regenerate this file: people keep their replays.
FORMAT_1 = Path(__file__).with_name("replay-format-1.json").read_text(encoding="utf-8")


def changed(change):
    document = json.loads(FORMAT_1)
    change(document)
    return json.dumps(document)


def test_a_replay_of_format_1_opens_and_is_written_back_the_same():
    replay = Replay.from_json(FORMAT_1)
    assert list(replay.play_back().result.scores) == json.loads(FORMAT_1)["result"]["scores"]
    assert json.loads(replay.to_json()) == json.loads(FORMAT_1)


def test_a_played_game_survives_the_file():
    rules = Rules(bonus_turn=False, deck={"shiny": {"count": 9, "points": [1, 1, 1]}})
    setup = replace(TERMS, rules=rules, timeout_ms=50, reserve_ms=0)
    outcome = play(Scripted({1: {"note": "🦝"}, 2: {"action": "cheat"}}), None, Scripted(), setup=setup)
    replay = make_replay(setup, [ReplayPlayer(name) for name in "abc"], outcome.moves, outcome.result)
    assert Replay.from_json(replay.to_json()) == replay
    assert setup_of(replay) == setup
    assert all(event.cards for event in replay.events if event.type in ("draw", "stash"))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_it_opens_as_shells_save_it(encoding):
    assert Replay.from_json(FORMAT_1.replace("\n", "\r\n").encode(encoding)) == Replay.from_json(FORMAT_1)


def test_unknown_keys_are_ignored_and_optional_ones_may_be_missing():
    def change(document):
        document["later"] = document["events"][0]["later"] = 1
        del document["timeout_ms"], document["reserve_ms"], document["actions"][0]["asked"]

    assert Replay.from_json(changed(change)) == Replay.from_json(FORMAT_1)


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda replay: replay.update(format=2, actions="new"), "needs a newer"),
        (lambda replay: replay.update(format=0), "format"),
        (lambda replay: replay.pop("seed"), "seed"),
        (lambda replay: replay.update(players=[]), "2 to 4 players"),
        (lambda replay: replay.update(rules={"jokers": 2}), "jokers"),
        (lambda replay: replay["actions"].pop(), "stop before"),
        (lambda replay: replay["actions"].append(replay["actions"][0]), "game is over"),
        (lambda replay: replay["actions"][1].update(action="match"), "Action 2"),
        (lambda replay: replay["actions"][0].update(seat=9), "belongs to seat 0"),
        (lambda replay: replay["actions"][0].update(note="\ud800"), "can't be read"),
        (lambda replay: replay["events"][0].update(seat=9), "its events"),
        (lambda replay: replay["result"].update(ranks=[1]), "its result"),
        (lambda replay: replay["result"]["forfeits"].append(9), "its result"),
    ],
)
def test_a_broken_replay_says_what_is_wrong(change, reason):
    with pytest.raises(ReplayError, match=reason):
        Replay.from_json(changed(change))


@pytest.mark.parametrize(
    "data", [b"", b"<html>", b"[]", b"null", b"\xff\xfe\xfd", "\ud800", b"[" * 100_000], ids=len
)
def test_what_is_no_replay_is_refused(data):
    with pytest.raises(ReplayError):
        Replay.from_json(data)
