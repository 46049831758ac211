"""What a bot is given."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from engine import Action, Card, Event, Game, Kind, Phase, Result, Rules, Token, View, score
from engine.game import answers_of
from engine.knowledge import Knowledge, Known, knowledge_of
from sdk.protocol.wire import DEFAULT_RESERVE_MS, DEFAULT_TIMEOUT_MS, Last


@dataclass(frozen=True, slots=True)
class GameInfo:
    id: str
    players: int
    timeout_ms: int
    rules: Rules


@dataclass
class Decision:
    """One request, typed."""

    game: GameInfo
    seat: int
    number: int
    kind: Kind
    reserve_ms: int
    state: View
    """What this seat knows, ready for `Game.sample`."""
    events: list[Event]
    """What has happened since this seat last answered validly."""
    legal_actions: tuple[Action, ...]
    memory: Any
    last: Last | None

    @staticmethod
    def of(game: Game, memory: Any = None) -> "Decision":
        """Make the decision that a game waits at, for any bot to answer. It has only that seat's view."""
        if game.result is not None:
            raise ValueError("The game is over, so there is nothing to decide.")
        return decision_in(game, game.view(game.seat), memory)

    @property
    def history(self) -> list[Event]:
        """All that this seat has seen since the deal."""
        return self.state.events

    @property
    def bust_chance(self) -> float:
        """The chance, from 0 to 1, that the next roll of this turn is a bust. 0 once the rolling is over."""
        return 0.0 if self.state.phase is Phase.RESOLVE else len(self.state.tokens) / len(Token)

    @property
    def unseen(self) -> dict[Card, int]:
        """The cards not yet seen: the deck's, and those of the opponents' hidden cards that aren't known."""
        return self._knowledge.unseen

    @property
    def known(self) -> tuple[Known, ...]:
        """By seat, yours too: the cards certain to be in its `hand`, its `stash`, or its `hand_or_stash`."""
        return self._knowledge.seats

    @cached_property
    def scores(self) -> tuple[int, ...]:
        """By seat: the points if the game ended now, counting only the stashed cards that you know."""
        return score([known.stash for known in self.known], self.game.rules)

    @cached_property
    def _knowledge(self) -> Knowledge:
        return knowledge_of(self.state)


def decision_in(game: Game, view: View, memory: Any = None, knowledge: Knowledge | None = None) -> Decision:
    """Make a decision from a seat's whole view of a game. Give its `knowledge`, if that is at hand."""
    info = GameInfo("self-play", game.players, DEFAULT_TIMEOUT_MS, game.rules)
    answered, told = answers_of(game, view.seat)
    legal = game.legal_actions if view.seat == game.seat else ()
    number, events = answered + 1, view.events[told:]
    decision = Decision(
        info, view.seat, number, game.kind, DEFAULT_RESERVE_MS, view, events, legal, memory, None
    )
    if knowledge:
        decision._knowledge = knowledge
    return decision


@dataclass(frozen=True, slots=True)
class GameOver:
    game: GameInfo
    seat: int
    events: list[Event]
    memory: Any
    result: Result
