from hashlib import sha256

import pytest

from engine import Game
from sdk.bots.self_play import SelfPlayGame
from sdk.learning import ACTIONS, action_mask, observation
from tests.engine.tables import random_play, table


def decisions_of(game):
    return [SelfPlayGame(game).decision(game.seat) for _ in random_play(game, 1)]


def digest(value):
    return sha256(str(value).encode()).hexdigest()[:12]


def test_the_layout_that_trained_models_depend_on_never_changes():
    assert (len(ACTIONS), digest([action.id for action in ACTIONS])) == (100, "68572fb01bb9")
    observations = [observation(decision) for decision in decisions_of(Game(4, 1))]
    assert (len(observations[0]), digest(observations)) == (233, "ad9873dfef65")


def test_every_table_has_observations_and_masks_of_one_length():
    decisions = [decision for players in (2, 3, 4) for decision in decisions_of(Game(players, 1))]
    assert len({(len(observation(each)), len(action_mask(each))) for each in decisions}) == 1


@pytest.mark.parametrize(
    ("change", "is_seen"),
    [
        ({"theirs": "kitteh"}, False),
        ({"down": ["", "shiny"]}, False),
        ({"deck": "nanners"}, False),
        ({"ours": "kitteh"}, True),
        ({"down": ["feesh", ""]}, True),
        ({"up": ["", "feesh"]}, True),
        ({"discard": "feesh"}, True),
        ({"dice": "recycle"}, True),
    ],
)
def test_an_observation_shows_what_the_seat_can_see_and_nothing_else(change, is_seen):
    def seen(ours="blammo", theirs="doggo", **rest):
        game = table(ours, theirs, **{"dice": "steal", "deck": "blammo", "down": ["", "feesh"]} | rest)
        return observation(SelfPlayGame(game).decision(0))

    assert (seen(**change) != seen()) == is_seen
