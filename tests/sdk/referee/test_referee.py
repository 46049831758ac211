import json
from dataclasses import replace

import msgspec
import pytest

from engine import Game, Rules
from engine.game import play_back
from sdk.protocol.wire import Fault, event_to_wire
from sdk.referee.game import REPLY_EXCERPT_BYTES, with_forfeits
from sdk.referee.player import Answer, RefereeError
from tests.sdk.referee.scripted import TERMS, Scripted, play

DOWN = Answer(b"", 3, Fault.UNREACHABLE, "No connection.")


def moves_of(outcome, seat):
    return [move for move in outcome.moves if move.seat == seat]


def played_back(outcome, players=2):
    return play_back(players, TERMS.seed, [move.action for move in outcome.moves])


def memories(player, count):
    return [request["memory"] for request in player.requests[:count]]


@pytest.mark.parametrize("seats", [2, 3, 4])
def test_every_real_choice_is_asked_and_recorded(seats):
    players = [Scripted() for _ in range(seats)]
    outcome = play(*players)
    game = Game(seats, TERMS.seed)
    for move, choice in zip(outcome.moves, outcome.choices, strict=True):
        assert (game.seat, game.legal_actions[choice].id) == (move.seat, move.action)
        game.apply(move.action)
    assert (outcome.result.scores, outcome.result.ranks) == (game.result.scores, game.result.ranks)
    assert (outcome.faults, outcome.result.forfeits) == ([], ())
    for seat, player in enumerate(players):
        numbers = [request["decision"]["number"] for request in player.requests]
        assert numbers == list(range(1, len(moves_of(outcome, seat)) + 1))
        assert all(len(request["legal_actions"]) > 1 for request in player.requests)
        assert not any(TERMS.seed.encode() in body for body in player.bodies)


def test_the_setup_reaches_the_bot_and_the_game():
    rules, player = Rules(bonus_turn=False, deck={"blammo": {"count": 0}}), Scripted()
    play(player, Scripted(), setup=replace(TERMS, rules=rules, timeout_ms=70, reserve_ms=5))
    first = player.requests[0]
    assert first["game"] == {"id": TERMS.id, "players": 2, "timeout_ms": 70, "rules": rules.to_dict()}
    assert (first["state"]["deck"], player.limits[0]) == (33, 75)


def test_a_seat_is_told_each_event_once_as_it_may_see_it():
    player = Scripted({1: {"notify": True}})
    outcome = play(Scripted(), player)
    told = [event for request in player.requests for event in request["events"]]
    seen = [event_to_wire(event) for event in played_back(outcome).view(1).events]
    assert told == json.loads(msgspec.json.encode(seen))
    assert told[0] == {"type": "draw", "seat": 0, "count": 3}


def test_events_are_sent_again_after_a_fault():
    player = Scripted({2: DOWN})
    play(player, Scripted())
    _, lost, again, after = (request["events"] for request in player.requests[:4])
    assert again[: len(lost)] == lost and len(again) > len(lost)
    assert after[: len(lost)] != lost


def test_memory_stays_until_it_is_replaced_and_null_replaces_it():
    player, other = Scripted({1: {"memory": {"a": [1]}}, 3: {"memory": 0}, 4: {"memory": None}}), Scripted()
    play(player, other)
    assert memories(player, 5) == [None, {"a": [1]}, {"a": [1]}, 0, None]
    assert memories(other, 5) == [None] * 5


def test_a_reply_that_faults_is_ignored_whole():
    player = Scripted({1: {"memory": 1}, 2: {"action": "cheat", "memory": 2, "note": "hi", "notify": True}})
    outcome = play(player, Scripted())
    assert memories(player, 3) == [None, 1, 1]
    assert moves_of(outcome, 0)[1].note is None
    assert player.requests[-1]["type"] == "decide"


def test_a_note_is_kept_with_its_move():
    outcome = play(Scripted({2: {"note": "é" * 300}}), Scripted())
    assert [move.note for move in moves_of(outcome, 0)[:3]] == [None, "é" * 200, None]


def test_last_tells_how_the_previous_request_went():
    player = Scripted({1: {"ms": 11.6}, 2: DOWN})
    play(player, Scripted())
    assert [request["last"] for request in player.requests[:3]] == [
        None,
        {"latency_ms": 12, "fault": None},
        {"latency_ms": 3, "fault": "unreachable"},
    ]


def test_time_past_the_timeout_comes_out_of_the_reserve():
    times = [1000, 4000, 1, 3000, 1001, 1000]
    player, other = Scripted({number: {"ms": ms} for number, ms in enumerate(times, start=1)}), Scripted()
    outcome = play(player, other)
    assert [request["decision"]["reserve_ms"] for request in player.requests[:6]] == [
        5000,
        5000,
        2000,
        2000,
        0,
        0,
    ]
    assert player.limits[:6] == [6000, 6000, 3000, 3000, 1000, 1000]
    assert [(report.decision, report.fault) for report in outcome.faults] == [(5, "timeout")]
    assert set(other.limits) == {6000}


@pytest.mark.parametrize(
    ("line", "fault"),
    [
        (DOWN, "unreachable"),
        ({"ms": 6001}, "timeout"),
        (Answer(b"<html>", 1), "bad_reply"),
        ({"memory": "x" * 20_000}, "bad_reply"),
        ({"action": "cheat"}, "illegal_action"),
        ({"action": "end_turn"}, "illegal_action"),
    ],
)
def test_on_a_fault_the_default_is_played_and_the_game_goes_on(line, fault):
    player = Scripted({1: line})
    outcome = play(player, Scripted())
    [report] = outcome.faults
    assert (report.seat, report.decision, report.fault, report.request) == (0, 1, fault, player.bodies[0])
    assert report.detail
    assert (outcome.moves[0].action, outcome.moves[0].fault) == ("stop", fault)
    assert len(player.requests) > 3 and not outcome.result.forfeits


def test_a_report_has_the_start_of_the_reply_as_text():
    [report] = play(Scripted({1: Answer(b"\xff" + b"a" * 5000, 1)}), Scripted()).faults
    assert report.reply == "\ufffd" + "a" * (REPLY_EXCERPT_BYTES - 1)


def test_two_faults_are_no_forfeit():
    assert play(Scripted({1: DOWN, 2: DOWN}), Scripted()).result.forfeits == ()


def test_the_third_fault_is_a_forfeit_and_the_seat_is_asked_no_more():
    player = Scripted({1: DOWN, 3: DOWN, 5: DOWN})
    outcome = play(player, Scripted())
    assert len(player.requests) == 5
    assert (outcome.result.ranks, outcome.result.forfeits) == ((2, 1), (0,))
    later = [pair for pair in zip(outcome.moves, outcome.choices, strict=True) if pair[0].seat == 0][5:]
    assert {(move.asked, move.fault, choice) for move, choice in later} == {(False, None, 0)}


@pytest.mark.parametrize(
    ("scores", "forfeits", "ranks"),
    [((30, 0), [0], (2, 1)), ((9, 5, 0, 0), [1, 0], (3, 3, 1, 1)), ((9, 5), [0, 1], (1, 1))],
)
def test_forfeits_rank_last_and_tie_with_each_other(scores, forfeits, ranks):
    result = with_forfeits(scores, forfeits)
    assert (result.scores, result.ranks, list(result.forfeits)) == (scores, ranks, sorted(forfeits))


def test_two_seats_play_on_beside_a_withdrawn_one():
    first, third = Scripted(), Scripted()
    outcome = play(first, None, third)
    assert first.requests and third.requests and not any(move.asked for move in moves_of(outcome, 1))
    assert (outcome.result.ranks[1], outcome.result.forfeits, outcome.faults) == (3, (1,), [])


def test_a_seat_left_alone_wins_without_being_called():
    player = Scripted()
    outcome = play(None, player, None)
    assert (player.requests, outcome.result.ranks, outcome.result.forfeits) == ([], (2, 1, 2), (0, 2))
    assert played_back(outcome, 3).result


def test_only_a_seat_that_asked_is_told_the_result_and_only_once():
    player = Scripted({1: {"notify": True, "memory": "m"}, 2: {"notify": True}, 3: {"notify": False}})
    other = Scripted({1: DOWN, 2: DOWN, 3: DOWN})
    outcome = play(player, other)
    [notice] = [request for request in player.requests + other.requests if request["type"] == "game_over"]
    assert notice is player.requests[-1]
    assert (notice["seat"], notice["memory"], notice["events"][-1]["type"]) == (0, "m", "end")
    assert notice["result"] == {"scores": list(outcome.result.scores), "ranks": [1, 2]}


@pytest.mark.parametrize("line", [DOWN, RefereeError()])
def test_a_lost_notice_changes_nothing(line):
    player = Scripted({1: {"notify": True}})
    outcome = play(player, Scripted())
    assert play(Scripted({1: {"notify": True}, len(player.requests): line}), Scripted()) == outcome


def test_our_own_trouble_abandons_the_game():
    with pytest.raises(RefereeError):
        play(Scripted({2: RefereeError()}), Scripted())
