import asyncio

from sdk.protocol.wire import Fault
from sdk.referee.player import Answer
from sdk.referee.replay import Replay, ReplayPlayer, make_replay
from sdk.referee.replay_requests import ask_again, ask_earlier, find_question, requests_of
from tests.sdk.referee.scripted import TERMS, Scripted, play

LOST = Answer(b"", 7, Fault.UNREACHABLE)


def replay_of(*seats):
    outcome = play(*seats)
    players = [ReplayPlayer("bot")] * len(seats)
    return Replay.from_json(make_replay(TERMS, players, outcome.moves, outcome.result).to_json())


def test_the_requests_are_those_sent_through_faults_slow_replies_and_a_forfeit():
    seats = Scripted({2: LOST, 4: {"ms": 2500}}), Scripted({3: LOST, 4: LOST, 8: LOST}), Scripted()
    steps = list(requests_of(replay_of(*seats)))
    assert len(seats[1].bodies) == 8
    for index, seat in enumerate(seats):
        assert [request for move, request in steps if move.seat == index] == seat.bodies


def test_a_bot_asked_again_gets_the_memory_that_it_had():
    script = {1: {"memory": [1]}, 3: {"memory": "lost", "action": "fly"}, 5: {"memory": {"a": 5}}}
    then, now = Scripted(script), Scripted(script)
    question = find_question(replay_of(Scripted(), then), 7, seat=1)
    asyncio.run(ask_earlier(now, question))
    _, choice = asyncio.run(ask_again(now, question))
    assert now.requests == then.requests[:7]
    assert choice.action == question.move.action
