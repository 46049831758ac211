"""A full garbage collection walks every cached object, and falls within some decision."""

import subprocess
import sys

import pytest

from engine import Token
from sdk.bots.plans import plans_for

COUNT_WHAT_PLAY_LEAVES = """
import gc, random
from engine import Game

def tracked():
    gc.collect()
    return len(gc.get_objects())

before, rng = tracked(), random.Random(0)
for seed in range(200):
    game = Game(2 + seed % 3, seed)
    while game.result is None:
        game.view(game.seat, since=len(game.events))
        game.apply(rng.choice(game.legal_actions))
print(tracked() - before)
"""


@pytest.mark.process
def test_the_engine_keeps_nothing_for_each_hand_and_pile_that_it_has_seen():
    assert int(subprocess.check_output([sys.executable, "-c", COUNT_WHAT_PLAY_LEAVES])) < 8000


def test_cached_plans_share_their_equal_parts():
    tokens = (Token.DRAW_TWO, Token.DRAW_OR_STASH)
    one, other = plans_for(tokens, tokens, (), 1), plans_for(tokens[::-1], tokens, (), 1)
    assert [*map(id, one), *map(id, one.values())] == [*map(id, other), *map(id, other.values())]
