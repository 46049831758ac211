import asyncio
import json

import pytest

from arena.store.packing import StoredGame, pack_moves, unpack_moves
from engine.rules import RULES_VERSION
from sdk.referee.game import play_game
from sdk.referee.player import Answer
from sdk.referee.seat import GameSetup


class Timed:
    def __init__(self, ms, is_broken=False):
        self.ms, self.is_broken = ms, is_broken

    async def call(self, request, limit_ms):
        reply = json.dumps({"action": json.loads(request)["legal_actions"][0]["id"]}).encode()
        return Answer(b"" if self.is_broken else reply, self.ms)


@pytest.mark.parametrize(
    "players",
    [[Timed(-1), Timed(-7)], [Timed(-1, is_broken=True), Timed(3), None], [Timed(-1), None]],
    ids=["played", "forfeited and withdrawn", "unplayed"],
)
def test_a_move_stored_with_a_negative_time_is_still_one_that_was_asked(players):
    setup = GameSetup("game", "seed")
    outcome = asyncio.run(play_game(setup, players))
    result, seats = outcome.result, tuple(range(len(players)))
    faults = {place: (move.seat, move.fault) for place, move in enumerate(outcome.moves) if move.fault}
    packed = pack_moves(outcome.choices, outcome.moves)
    stored = StoredGame(
        RULES_VERSION,
        b"",
        seats,
        seats,
        0,
        0,
        False,
        result.scores,
        result.ranks,
        result.forfeits,
        faults,
        packed,
    )
    moves = unpack_moves(stored, setup, {})
    assert [(move.asked, move.ms) for move in moves] == [
        (move.asked, max(move.ms, 0)) for move in outcome.moves
    ]
