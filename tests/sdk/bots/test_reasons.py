"""A reason is true of its position, or is left out."""

import re
from random import Random

from engine import Card, Game
from sdk.bots.reasons import reason_for
from sdk.viewer.seat_frames import seat_frames


def test_with_the_deck_empty_no_reason_speaks_of_drawing_or_of_later():
    seen = set()
    for seed in range(100):
        game, chance = Game(2 + seed % 3, str(seed)), Random(seed)
        while game.legal_actions:
            view = game.view(game.seat, since=len(game.events))
            for action in game.legal_actions if not view.deck else ():
                why = reason_for(view, action).partition(": ")[2]
                assert not re.search(r"draw|later|more cards", why), (action.id, why)
                seen.add(action.id)
            game.apply(chance.choice(game.legal_actions))
    assert {"resolve:draw_two", "play:doggo", "pass", "end_turn"} <= seen


def test_the_last_frame_explains_each_tie():
    game = Game(2, "seed")
    while game.legal_actions:
        game.apply(game.legal_actions[0])
    stashes = [{Card.NANNERS: 2, Card.FEESH: 1}, {Card.NANNERS: 2, Card.FEESH: 3}]
    assert seat_frames(game.view(0), ["You", "rocky"], stashes)[-1]["ties"] == [
        "You and rocky tie with 2 Nanners, so each scores 6 and not 7.",
        "Equal scores share the win: there is no tie-break.",
    ]
