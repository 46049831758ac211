"""The menu of moves, over the decisions of whole games."""

from random import Random

import pytest

from engine import Action, Game
from sdk.viewer.move_menu import move_menu
from sdk.viewer.seat_frames import seat_frames
from tests.sdk.viewer.games import NAMES


def positions(players, seed):
    game, random = Game(players, seed), Random(seed)
    while not game.result:
        yield game
        game.apply(random.choice(game.legal_actions))


def paths(items):
    for item in items:
        assert bool(item.action) != bool(item.items and item.question)
        yield from [[item, *rest] for rest in paths(item.items)] or [[item]]
    for telling in ([item.text for item in items], [item.piece for item in items if item.piece]):
        assert len(set(telling)) == len(telling)


def is_on_the_table(piece, view):
    match piece.split(":"):
        case "hand", card:
            return card in view.hand
        case "discard", card:
            return card in view.discard
        case "stash", seat, "hidden":
            return view.players[int(seat)].face_down > 0
        case "stash", seat, card:
            return card in view.players[int(seat)].face_up
        case "seat", seat:
            return view.players[int(seat)].hand > 0
    return piece in ("die", "deck") or piece.startswith("token:")


@pytest.mark.parametrize("players", [2, 3, 4])
def test_the_menu_leads_to_every_legal_action_by_pieces_that_are_there(players):
    for seed in range(15):
        for game in positions(players, seed):
            view = game.view(game.seat, since=len(game.events))
            ways = list(paths(move_menu(view, game.legal_actions, NAMES).items))
            assert {way[-1].action for way in ways} == {action.id for action in game.legal_actions}
            for way in ways:
                action, pieces = Action.from_id(way[-1].action), [item.piece for item in way if item.piece]
                assert all(is_on_the_table(piece, view) for piece in pieces)
                assert not any("_" in item.text or "None" in item.text for item in way)
                if action.stash:
                    assert sorted(piece[5:] for piece in pieces if piece[:5] == "hand:") == [*action.stash]


def test_a_seats_frames_add_up_to_what_it_sees():
    for game in positions(3, seed=1):
        view, table = game.view(1), {}
        for frame in seat_frames(view, NAMES):
            table |= frame["changes"]
        assert (table["hand1"], table["face_down1"], table["discard"]) == (
            view.hand,
            view.face_down,
            view.discard,
        )
        assert sorted(table["tokens"]) == sorted(view.tokens)
