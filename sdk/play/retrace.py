"""The requests that a game's bots were sent, made again from its replay."""

from collections.abc import Iterator

from engine import Game
from sdk.play.referee import Move
from sdk.play.replay import Replay, terms_of
from sdk.play.seat import Seat


def retrace(replay: Replay) -> Iterator[tuple[Move, bytes]]:
    """Each move that a bot was asked for, with its request. `memory` is null: replays don't keep it."""
    terms = terms_of(replay)
    game = Game(len(replay.players), terms.seed, terms.rules)
    seats = [Seat(terms, game, index) for index in range(game.players)]
    for move in replay.actions:
        if move.asked:
            seat = seats[game.seat]
            yield move, seat.ask()
            seat.answered(move.ms, move.fault)
        game.apply(move.action)
