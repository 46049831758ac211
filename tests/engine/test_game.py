import copy
import pickle

import pytest

from engine import Action, Game, IllegalAction
from engine.actions import ACTIONS
from engine.game import play_back
from tests.engine.tables import random_play


@pytest.mark.parametrize("action", ["match", "cheat", "", Action.from_id("end_turn"), None, 0, ["roll"]])
def test_an_illegal_action_is_refused_and_changes_nothing(action):
    game = Game(seed=1)
    before = game.view(0), game.legal_actions
    with pytest.raises(IllegalAction, match="Legal: stop, roll"):
        game.apply(action)
    assert (game.view(0), game.legal_actions) == before


def test_nothing_can_be_played_after_the_end():
    game = Game()
    list(random_play(game, 0))
    with pytest.raises(IllegalAction, match="over"):
        game.apply("roll")


def test_playing_back_names_the_illegal_action():
    with pytest.raises(IllegalAction, match="Action 2"):
        play_back(2, 1, ["stop", "cheat"])


@pytest.mark.parametrize("seat", [-1, 2])
def test_only_a_seat_at_the_table_has_a_view(seat):
    with pytest.raises(ValueError, match="no seat"):
        Game(2).view(seat)


def test_there_is_one_object_for_each_action():
    for id, action in ACTIONS.items():
        assert Action.from_id(id) is pickle.loads(pickle.dumps(action)) is copy.deepcopy(action) is action
    with pytest.raises(IllegalAction):
        Action.from_id("cheat")


def pickled(game):
    return pickle.loads(pickle.dumps(game))


@pytest.mark.parametrize("copied", [Game.copy, copy.copy, copy.deepcopy, pickled])
def test_a_copy_goes_on_apart_and_with_the_same_luck(copied):
    finished = Game(3, "copy")
    actions = list(random_play(finished, 1))
    game = Game(3, "copy")
    for number, action in enumerate(actions):
        if number % 5 == 0:
            list(random_play(copied(game), number))
            twin = copied(game)
            for later in actions[number:]:
                twin.apply(later)
            assert twin.events == finished.events
        game.apply(action)
    assert game.events == finished.events


def test_changing_a_view_changes_no_game():
    game = Game()
    view, before = game.view(0), copy.deepcopy(game.view(0))
    view.hand.clear()
    view.events.clear()
    view.discard["shiny"] = view.face_down["shiny"] = view.players[1].face_up["shiny"] = 9
    assert game.view(0) == before
