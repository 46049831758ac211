"""Games among plain functions with no referee, for fitting and training bots."""

from collections.abc import Callable, Sequence
from functools import wraps
from typing import Any, TypeVar

from engine import Action, Event, Game
from engine.knowledge import KnowledgeKeeper
from sdk.authoring.bot import Reply, Returned
from sdk.authoring.decision import Decision, decision_in

PlainBot = Callable[[Decision], Returned]
T = TypeVar("T")


class SelfPlayGame:
    """A game, and what each seat has seen and knows, kept as it goes."""

    def __init__(self, game: Game) -> None:
        self.game = game
        self._seen: list[list[Event]] = [[] for _ in range(game.players)]
        self._keepers = [KnowledgeKeeper() for _ in range(game.players)]

    def decision(self, seat: int, memory: Any = None) -> Decision:
        """All that the protocol would have told this seat by now, and no more."""
        seen = self._seen[seat]
        view = self.game.view(seat, since=len(seen))
        seen += view.events
        view.events = seen.copy()
        return decision_in(self.game, view, memory, self._keepers[seat].update(view))

    def apply(self, action: Returned) -> None:
        self.game.apply(action)


def also_takes_a_game(bot: Callable[[Decision], T]) -> Callable[[Decision | Game], T]:
    """Let a house bot be given a `Game`, in which it decides for the seat that is to act."""

    @wraps(bot)
    def either(decision: Decision | Game) -> T:
        return bot(Decision.of(decision) if isinstance(decision, Game) else decision)

    return either


def action_of(answer: Returned) -> Action | str:
    return answer.action if isinstance(answer, Reply) else answer


def play_out(game: Game, bots: Sequence[PlainBot]) -> list[Action | str]:
    """Play the game to its end, and return the actions taken."""
    self_play, taken = SelfPlayGame(game), []
    while game.result is None:
        taken.append(action_of(bots[game.seat](self_play.decision(game.seat))))
        self_play.apply(taken[-1])
    return taken
