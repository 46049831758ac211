"""Games among plain functions with no referee, for measuring and fitting the house bots."""

from collections.abc import Callable, Sequence

from engine import Action, Game
from sdk.authoring.bot import Reply, Returned
from sdk.authoring.decision import Decision, GameInfo
from sdk.protocol.wire import DEFAULT_RESERVE_MS, DEFAULT_TIMEOUT_MS

PlainBot = Callable[[Decision], Returned]


def decision_of(game: Game, seat: int, number: int = 1) -> Decision:
    """All that the protocol would have told this seat by now, and no more."""
    info = GameInfo("sparring", game.players, DEFAULT_TIMEOUT_MS, game.rules)
    legal = game.legal_actions if seat == game.seat else ()
    return Decision(info, seat, number, game.kind, DEFAULT_RESERVE_MS, game.view(seat), [], legal, None, None)


def play_out(game: Game, bots: Sequence[PlainBot]) -> list[Action | str]:
    """Play the game to its end, and return the actions taken."""
    asked, taken = [0] * len(bots), []
    while game.result is None:
        asked[game.seat] += 1
        answer = bots[game.seat](decision_of(game, game.seat, asked[game.seat]))
        taken.append(answer.action if isinstance(answer, Reply) else answer)
        game.apply(taken[-1])
    return taken
