"""docs/protocol.md and the Node bots agree with the code."""

import asyncio
import json
import re
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path

import msgspec
import pytest

from engine import Action
from engine.game import play_back
from sdk.protocol import wire
from sdk.protocol.replies import read_reply
from sdk.referee.game import play_game
from sdk.referee.replay import Replay
from sdk.referee.seat import GameSetup, Seat
from sdk.transports.http.client import HttpClient
from tests.sdk.referee.scripted import Scripted

ROOT = Path(__file__).parents[3]
DOC = (ROOT / "docs/protocol.md").read_text(encoding="utf-8")
REQUEST, ACTIONS, REPLY, GAME_OVER, REPLAY = re.findall(r"```json\n(.*?)```", DOC, re.DOTALL)

needs_node = pytest.mark.skipif(not shutil.which("node"), reason="Node is not installed")


def test_the_example_request_is_a_real_one():
    game = play_back(2, 25, ["roll", "roll"])
    assert json.loads(Seat(GameSetup("7f3k2m9q-41", "25"), game, 1).ask()) == json.loads(REQUEST)


def test_the_example_actions_and_reply_are_real_ones():
    for action in json.loads(ACTIONS):
        assert json.loads(msgspec.json.encode(wire.action_to_wire(Action.from_id(action["id"])))) == action
    assert read_reply(REPLY.encode()).action == "roll"


@pytest.mark.parametrize(
    ("example", "shape"), [(GAME_OVER, wire.GameOverRequest), (REPLAY, Replay)], ids=["end", "replay"]
)
def test_an_example_has_all_the_keys_of_its_type_and_no_others(example, shape):
    assert json.loads(msgspec.json.encode(msgspec.json.decode(example, type=shape))) == json.loads(example)


def test_every_key_and_fault_is_described():
    shapes = (
        wire.DecideRequest,
        wire.WireGameInfo,
        wire.DecisionInfo,
        wire.State,
        wire.WireAction,
        wire.WireEvent,
        Replay,
    )
    keys = {field.encode_name for shape in shapes for field in msgspec.structs.fields(shape)}
    assert {*keys, *wire.Fault} <= set(re.findall(r"(?<=[`.])(\w+)(?=[`.])", DOC))


@contextmanager
def node(*arguments):
    with subprocess.Popen(["node", *arguments], stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process.stdout.readline().strip()
        finally:
            process.kill()


def games_of(url, seats, count):
    async def play():
        async with HttpClient() as caller:
            return [
                await play_game(
                    GameSetup("1", str(seed)), [caller.player(url), *(Scripted() for _ in range(seats - 1))]
                )
                for seed in range(count)
            ]

    return asyncio.run(play())


@pytest.mark.process
@needs_node
def test_the_smallest_bot_plays():
    [code] = re.findall(r"```js\n(.*?)```", DOC, re.DOTALL)
    on_a_free_port = '0, "127.0.0.1", function () { console.log(this.address().port) }'
    with node("-e", code.replace('8080, "127.0.0.1"', on_a_free_port)) as port:
        assert games_of(f"http://127.0.0.1:{port}", 2, 1)[0].faults == []


@pytest.mark.process
@needs_node
@pytest.mark.parametrize("seats", [2, 3, 4])
def test_the_example_bot_beats_aimless_players_with_no_fault(seats):
    with node(ROOT / "examples/node-bot.js", "0") as url:
        outcomes = games_of(url, seats, 4)
    assert not any(outcome.faults for outcome in outcomes)
    assert sum(outcome.result.ranks[0] == 1 for outcome in outcomes) >= 3
