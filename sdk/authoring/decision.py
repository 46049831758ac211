"""What a bot is given."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from engine import Action, Card, Event, Kind, Phase, Result, Rules, Token, View, score
from engine.knowledge import Knowledge, Known, knowledge_of
from sdk.protocol.wire import Last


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


@dataclass(frozen=True, slots=True)
class GameOver:
    game: GameInfo
    seat: int
    events: list[Event]
    memory: Any
    result: Result
