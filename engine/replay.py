"""Playing a game again from its seed and its actions."""

from collections.abc import Iterable

from engine.actions import Action, IllegalAction
from engine.game import Game
from engine.rules import STANDARD, Rules


def play_back(
    players: int, seed: int | str, actions: Iterable[Action | str], rules: Rules = STANDARD
) -> Game:
    """The game as it stands after these actions."""
    game = Game(players, seed, rules)
    for number, action in enumerate(actions, start=1):
        try:
            game.apply(action)
        except IllegalAction as error:
            raise IllegalAction(f"Action {number}: {error}") from None
    return game
