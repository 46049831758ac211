import json
import random
from functools import cache
from pathlib import Path

import msgspec
import pytest

from engine import Game
from engine.actions import ACTIONS
from sdk.protocol import wire
from sdk.referee.seat import GameSetup, Seat

# Bots in other languages rely on these files. Keys may be added to them; nothing may change.
GOLDEN = Path(__file__).with_name("golden")


def golden(name):
    return json.loads((GOLDEN / f"{name}.json").read_text())


def as_json(value):
    return json.loads(msgspec.json.encode(value))


def requests(seed, players=3):
    """Each request of a game, with the game as it stands."""
    game, rng = Game(players, seed), random.Random(seed)
    seats = [Seat(GameSetup("golden", str(seed)), game, index) for index in range(players)]
    while game.legal_actions:
        yield game, seats[game.seat].ask()
        seats[game.seat].answered(7, None)
        game.apply(game.legal_actions[int(rng.random() * len(game.legal_actions))])
    yield game, seats[0].game_over(game.result)


@cache
def first_of_each_shape():
    messages, events = {}, {}
    for seed in range(20):
        for _, body in requests(seed):
            message = json.loads(body)
            name = message["decision"]["kind"] if "decision" in message else message["type"]
            if name == "block":
                name += "-" + message["state"]["pending"]["from"]
            messages.setdefault(name, message)
            for event in message["events"]:
                events.setdefault((event["type"], *event), event)
    return {"messages": messages, "events": sorted(events.values(), key=lambda event: event["type"])}


@pytest.mark.parametrize("name", ["messages", "events"])
def test_each_shape_is_written_as_in_its_golden_file(name):
    assert first_of_each_shape()[name] == golden(name)


def test_every_action_is_written_as_in_its_golden_file():
    assert as_json([wire.action_to_wire(action) for action in ACTIONS.values()]) == golden("actions")


def test_golden_messages_are_read_with_unknown_keys_ignored():
    for message in golden("messages").values():
        later = message | {"later": 1, "game": message["game"] | {"later": 1}}
        read = msgspec.json.decode(json.dumps(later), type=wire.DecideRequest | wire.GameOverRequest)
        assert as_json(read) == message


@pytest.mark.parametrize("players", [2, 3, 4])
def test_a_bot_can_rebuild_its_view_from_its_requests(players):
    for seed in range(3):
        told = [[] for _ in range(players)]
        for game, body in requests(seed, players):
            if game.result is None:
                request = msgspec.json.decode(body, type=wire.DecideRequest)
                told[request.seat] += map(wire.event_from_wire, request.events)
                assert wire.view_from_wire(request, game.rules, told[request.seat]) == game.view(game.seat)
