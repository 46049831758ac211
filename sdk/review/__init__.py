"""Has `champion` judge finished games: each one's mistakes, and a bot's habits over many."""

from sdk.review.game import GameReview, Mistake, review_game
from sdk.review.habits import Habit, HabitReview

__all__ = ["GameReview", "Habit", "HabitReview", "Mistake", "review_game"]
