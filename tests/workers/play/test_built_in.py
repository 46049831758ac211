"""The play of each named house bot, by which classes are graded from one release to the next."""

import asyncio
from hashlib import sha256

import pytest

from arena.contest.core.scale import MARKS
from sdk.referee.game import play_game
from sdk.referee.seat import GameSetup
from workers.play.built_in import BuiltInPlayer

GOLDEN = {
    "starter": "55e777b07635dd0c",
    "random": "1266ec73e7747fdd",
    "cautious": "b668fdcdaaeffce1",
    "counting": "160860acaef2ea47",
    "search": "03e4216ea2e06f1c",
    "champion": "9f33aa83e65c83f4",
}
"""Never change one of these. A bot that plays otherwise needs a new name."""


def digest_of_play(name):
    """Hash every move of some games against itself, and against `random`, which leads to odd positions."""
    moves = []
    for number, seats in enumerate([(name, name), (name, "random"), ("random", name)] * 4):
        setup = GameSetup("golden", f"golden-{number}", timeout_ms=50, reserve_ms=0)
        outcome = asyncio.run(play_game(setup, list(map(BuiltInPlayer, seats))))
        assert not outcome.faults
        moves += [str(move.action) for move in outcome.moves]
    return sha256(" ".join(moves).encode()).hexdigest()[:16]


@pytest.mark.parametrize("name", MARKS)
def test_a_named_bot_plays_as_it_always_has(name):
    assert digest_of_play(name) == GOLDEN[name]
