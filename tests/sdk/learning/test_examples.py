import json

import pytest

from sdk.authoring.reader import SeatReader
from sdk.learning import decisions
from sdk.learning.examples import outcome_of
from sdk.protocol.wire import Fault
from sdk.referee.player import Answer
from sdk.referee.replay import ReplayPlayer, make_replay
from tests.sdk.referee.scripted import TERMS, Scripted, play

LOST = Answer(b"", 7, Fault.UNREACHABLE)


def replay_of(*seats):
    outcome = play(*seats)
    players = [ReplayPlayer(f"bot-{seat}") for seat in range(len(seats))]
    return make_replay(TERMS, players, outcome.moves, outcome.result)


@pytest.fixture(scope="module")
def replay():
    return replay_of(Scripted(), Scripted())


@pytest.mark.parametrize("players", [2, 3, 4])
def test_each_example_is_what_a_bot_was_given_what_it_did_and_how_it_ended(players):
    seats = [Scripted() for _ in range(players)]
    replay = replay_of(*seats)
    examples = list(decisions(replay))
    assert [(each.decision.seat, each.action.id) for each in examples] == [
        (move.seat, move.action) for move in replay.actions
    ]
    for seat, player in enumerate(seats):
        own, result = [each for each in examples if each.decision.seat == seat], replay.result
        assert [each.decision for each in own] == list(map(SeatReader().read, player.bodies))
        assert {(each.bot, each.fault, each.score, each.rank, each.outcome) for each in own} == {
            (f"bot-{seat}", None, result.scores[seat], result.ranks[seat], outcome_of(result.ranks, seat))
        }


def test_faults_are_marked_and_a_forfeit_is_a_loss_with_no_more_examples():
    replay = replay_of(Scripted({2: LOST, 3: LOST, 5: LOST}), Scripted(), Scripted())
    own = [each for each in decisions(replay) if each.bot == "bot-0"]
    assert [each.fault for each in own] == [None, "unreachable", "unreachable", None, "unreachable"]
    assert all(each.action is each.decision.legal_actions[0] for each in own if each.fault)
    assert {(each.rank, each.outcome) for each in own} == {(3, -1)}


@pytest.mark.parametrize(
    ("ranks", "outcomes"),
    [
        ((2, 1), [-1, 1]),
        ((1, 1), [0, 0]),
        ((1, 1, 3), [0.5, 0.5, -1]),
        ((4, 2, 3, 1), [-1, 1 / 3, -1 / 3, 1]),
    ],
)
def test_an_outcome_is_the_share_of_opponents_beaten_less_the_share_lost_to(ranks, outcomes):
    assert [outcome_of(ranks, seat) for seat in range(len(ranks))] == outcomes


def test_a_replay_may_be_a_line_of_text_or_bytes_or_a_dict(replay):
    line, examples = replay.to_json() + b"\r\n", list(decisions(replay))
    for form in line, line.decode(), json.loads(line):
        assert list(decisions(form)) == examples


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"actions": []}, "stop before the game's end"),
        ({"seed": "another"}, "can't be read"),
        ({"format": 2}, "newer"),
    ],
)
def test_a_replay_that_does_not_play_back_is_refused_before_any_example(replay, change, message):
    with pytest.raises(ValueError, match=message):
        decisions(json.loads(replay.to_json()) | change)


def test_several_replays_at_once_are_refused(replay):
    with pytest.raises(TypeError, match="Give one replay"):
        decisions([replay, replay])
    with pytest.raises(ValueError, match="trailing characters"):
        decisions(b"\n".join([replay.to_json()] * 2))
