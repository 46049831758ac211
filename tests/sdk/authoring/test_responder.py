import asyncio
import json
import sys

import pytest

from engine import Game, Rules
from sdk import Bot, Reply
from sdk.authoring import reader, responder
from sdk.authoring.reader import BadRequest, SeatReader
from sdk.authoring.responder import BotError, Responder
from sdk.protocol.wire import Fault
from sdk.referee.player import Answer
from sdk.referee.seat import GameSetup, Seat
from tests.sdk.referee.scripted import TERMS, Scripted, play

LOST = Answer(b"", 1, Fault.UNREACHABLE)


def requests_and_views(script=None, setup=TERMS, players=2):
    """Seat 0's requests in one game, and what the engine says that it knew at each."""
    first = Scripted(script)
    outcome = play(first, *(Scripted() for _ in range(players - 1)), setup=setup)
    game, views = Game(players, setup.seed, setup.rules), []
    for move in outcome.moves:
        if move.seat == 0:
            views.append(game.view(0))
        game.apply(move.action)
    return first.bodies, views


def first_request(**changes):
    return json.dumps(json.loads(Seat(TERMS, Game(), 0).ask()) | changes).encode()


class Counting(Bot):
    def __init__(self):
        self.calls = 0

    def decide(self, decision):
        self.calls += 1
        return Reply(decision.legal_actions[0], memory=[self.calls, len(decision.history)])


def memory_from(answering, body):
    return json.loads(answering.respond(body))["memory"]


@pytest.mark.parametrize("players", [2, 3, 4])
def test_a_decision_holds_exactly_the_engines_view(players):
    setup = GameSetup("g", "s", Rules(bonus_turn=False, deck={"shiny": {"count": 9, "points": [9, 1, 0]}}))
    bodies, views = requests_and_views(setup=setup, players=players)
    seat = SeatReader()
    assert [seat.read(body).state for body in bodies] == views


def test_a_request_seen_twice_does_not_double_the_history():
    bodies, views = requests_and_views()
    seat = SeatReader()
    assert [(seat.read(body), seat.read(body))[1].state for body in bodies] == views


@pytest.mark.parametrize("faulty", [(1,), (1, 2), (4,), (4, 5), (3, 9)])
def test_events_sent_again_after_a_fault_do_not_double_the_history(faulty):
    bodies, views = requests_and_views(dict.fromkeys(faulty, LOST))
    seat = SeatReader()
    assert [seat.read(body).state for body in bodies] == views


def test_the_history_is_whole_if_only_the_first_request_was_lost():
    bodies, views = requests_and_views({1: LOST})
    seat = SeatReader()
    assert [seat.read(body).state for body in bodies[1:]] == views[1:]


def test_after_a_gap_the_history_stays_empty():
    bodies, _ = requests_and_views()
    seat = SeatReader()
    assert all(seat.read(body).history for body in bodies[:5])
    assert not any(seat.read(body).history for body in bodies[6:])


def test_a_straggler_leaves_the_history_alone():
    bodies, views = requests_and_views()
    seat = SeatReader()
    for body in bodies[:6]:
        seat.read(body)
    assert seat.read(bodies[3]).history == []
    assert seat.read(bodies[6]).state == views[6]


def test_a_bot_that_changes_its_history_does_not_change_the_next():
    bodies, views = requests_and_views()
    seat = SeatReader()
    seat.read(bodies[0]).history.clear()
    assert seat.read(bodies[1]).state == views[1]


def test_a_history_past_the_limit_is_dropped(monkeypatch):
    monkeypatch.setattr(reader, "MAX_HISTORY_EVENTS", 30)
    seat = SeatReader()
    lengths = [len(seat.read(body).history) for body in requests_and_views()[0]]
    assert 0 < max(lengths) <= 30
    assert lengths[-1] == 0


def test_games_at_once_never_mix():
    games = [requests_and_views(setup=GameSetup(f"game-{number}", f"seed-{number}")) for number in range(2)]
    answering = Responder(Counting)
    for index in range(20):
        for bodies, views in games:
            assert memory_from(answering, bodies[index]) == [index + 1, len(views[index].events)]


def test_two_seats_of_one_game_never_mix():
    seats, answering = (Scripted(), Scripted()), Responder(Counting)
    play(*seats)
    calls = [memory_from(answering, seat.bodies[index])[0] for index in range(3) for seat in seats]
    assert calls == [1, 1, 2, 2, 3, 3]


def test_number_one_starts_afresh_under_a_known_id():
    (bodies, views), answering = requests_and_views(), Responder(Counting)
    for body in bodies[:5]:
        answering.respond(body)
    assert memory_from(answering, bodies[0]) == [1, len(views[0].events)]


def test_the_seat_not_heard_from_for_longest_is_forgotten(monkeypatch):
    monkeypatch.setattr(responder, "MAX_SEATS", 2)
    a, b, c = (requests_and_views(setup=GameSetup(name, "seed"))[0] for name in "abc")
    answering = Responder(Counting)
    for body in (a[0], b[0], a[1], c[0]):
        answering.respond(body)
    assert memory_from(answering, a[2])[0] == 3
    assert json.loads(answering.respond(b[1])) == {"action": "send_history"}


@pytest.mark.parametrize(
    ("returned", "reply"),
    [
        ("roll", {"action": "roll"}),
        (Reply("roll"), {"action": "roll"}),
        (Reply("roll", memory=None), {"action": "roll", "memory": None}),
        (Reply("roll", note="why", notify=True), {"action": "roll", "note": "why", "notify": True}),
    ],
)
def test_a_reply_holds_only_what_the_bot_gave(returned, reply):
    assert json.loads(Responder(lambda _: returned).respond(first_request())) == reply


def test_a_bot_with_game_over_asks_for_it_and_the_same_instance_hears_it():
    heard = []

    class Listening(Counting):
        async def game_over(self, game_over):
            heard.append((self.calls, game_over.result.scores, game_over.events[-1].type))

    seat, answering = Scripted({1: {"notify": True}}), Responder(Listening)
    outcome = play(seat, Scripted())
    *decisions, ending = seat.bodies
    assert all(json.loads(answering.respond(body))["notify"] for body in decisions)
    asyncio.run(answering.respond(ending))
    assert heard == [(len(decisions), outcome.result.scores, "end")]


@pytest.mark.parametrize(
    ("bot", "message"),
    [
        (lambda _: None, "returned None"),
        (lambda _: Reply("roll", memory=object()), "memory must be JSON"),
        (lambda _: sys.exit(3), "SystemExit"),
        (lambda _: sys.exit("\x1b[2J"), r"SystemExit: \?\[2J"),
    ],
)
def test_a_bots_failure_is_told_without_our_frames(bot, message):
    with pytest.raises(BotError, match=message) as caught:
        Responder(bot).respond(first_request())
    assert responder.__file__ not in str(caught.value)


def test_an_illegal_action_is_sent_with_a_warning():
    warnings = []
    assert Responder(lambda _: "fly", warnings.append).respond(first_request()) == b'{"action":"fly"}'
    assert "'fly'" in warnings[0]
    assert "stop, roll" in warnings[0]


@pytest.mark.parametrize("bot", [Counting(), Bot, dict, "random"])
def test_what_is_no_bot_is_refused_at_once(bot):
    with pytest.raises(TypeError, match=r"sdk\.Bot|not an instance"):
        Responder(bot)


def test_keys_that_the_protocol_may_gain_are_ignored():
    request = json.loads(first_request())
    rules = request["game"]["rules"]
    for part in (
        request,
        request["game"],
        rules,
        rules["deck"]["shiny"],
        request["state"],
        *request["events"],
    ):
        part["novelty"] = 1
    assert SeatReader().read(json.dumps(request).encode()) == SeatReader().read(first_request())


@pytest.mark.parametrize(
    "body",
    [
        b"",
        b"[]",
        b"\xff",
        b'{"type": "decide", "memory": ' + b"[" * 100_000,
        first_request(protocol=2),
        first_request(legal_actions=[]),
        first_request(legal_actions=[{"id": "fly", "type": "fly"}]),
        first_request(game={"id": "x" * 201, "players": 2, "timeout_ms": 1, "rules": {}}),
        first_request(game={"id": "x", "players": 2, "timeout_ms": 1, "rules": {"deck": 1}}),
    ],
    ids=range(9),
)
def test_what_is_no_request_never_reaches_the_bot(body):
    with pytest.raises(BadRequest):
        Responder(Counting).respond(body)
