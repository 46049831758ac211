"""Games among plain functions with no referee, for fitting and training bots."""

from collections.abc import Callable, Sequence

from engine import Action, Game
from sdk.authoring.bot import Reply, Returned
from sdk.authoring.decision import Decision, GameInfo
from sdk.protocol.wire import DEFAULT_RESERVE_MS, DEFAULT_TIMEOUT_MS

PlainBot = Callable[[Decision], Returned]


class SelfPlayGame:
    """A game, and what each seat has been asked and told."""

    def __init__(self, game: Game) -> None:
        self.game = game
        self._answered = [0] * game.players
        self._told = [0] * game.players

    def decision(self, seat: int) -> Decision:
        """All that the protocol would have told this seat by now, and no more."""
        game, view = self.game, self.game.view(seat)
        info = GameInfo("self-play", game.players, DEFAULT_TIMEOUT_MS, game.rules)
        number, events = self._answered[seat] + 1, view.events[self._told[seat] :]
        legal = game.legal_actions if seat == game.seat else ()
        return Decision(info, seat, number, game.kind, DEFAULT_RESERVE_MS, view, events, legal, None, None)

    def apply(self, action: Action | str) -> None:
        seat, told = self.game.seat, len(self.game.events)
        self.game.apply(action)
        self._answered[seat] += 1
        self._told[seat] = told


def action_of(answer: Returned) -> Action | str:
    return answer.action if isinstance(answer, Reply) else answer


def play_out(game: Game, bots: Sequence[PlainBot]) -> list[Action | str]:
    """Play the game to its end, and return the actions taken."""
    self_play, taken = SelfPlayGame(game), []
    while game.result is None:
        taken.append(action_of(bots[game.seat](self_play.decision(game.seat))))
        self_play.apply(taken[-1])
    return taken
