import asyncio
import json

import pytest

from engine import Game
from sdk.referee.game import ask_seat
from sdk.referee.player import Answer
from sdk.referee.seat import GameSetup, Seat
from sdk.referee.untimed import UntimedPlayer


class AsksForHistory:
    def __init__(self, first_ms):
        self.first_ms = first_ms

    async def call(self, request, limit_ms):
        if "history" in json.loads(request):
            return Answer(b'{"action": "stop"}', 900)
        return Answer(b'{"action": "send_history"}', self.first_ms)


@pytest.mark.parametrize("first_ms", [3.4, 3.6, 900])
def test_a_slow_house_bot_that_asks_for_its_history_is_not_late(first_ms):
    game = Game(2, "seed")
    seat = Seat(GameSetup("game", "seed"), game, game.seat)
    _, answer, choice = asyncio.run(
        ask_seat(UntimedPlayer(AsksForHistory(first_ms)), seat, game.legal_actions, 50)
    )
    assert (answer.fault, choice.action) == (None, "stop")
