"""Turn a game's review into the analysis that the viewer draws."""

from engine import Action
from sdk.referee.replay import Replay
from sdk.review.game import review_game
from sdk.viewer.analysis import GameAnalysis, MarkedMistake
from sdk.viewer.frames import seat_names
from sdk.viewer.move_words import describe_action
from sdk.viewer.names import short_names


def analyse(replay: Replay) -> GameAnalysis:
    review, names = review_game(replay), short_names(seat_names(replay))
    mistakes = [
        MarkedMistake(
            move=mistake.index,
            seat=mistake.seat,
            played=mistake.played,
            played_text=describe_action(Action.from_id(mistake.played), names),
            better=mistake.better,
            better_text=describe_action(Action.from_id(mistake.better), names),
            points_lost=mistake.points_lost,
            reason=mistake.reason,
        )
        for mistake in review.mistakes
    ]
    return GameAnalysis(review.win_chances, mistakes)
