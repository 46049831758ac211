"""What a bot is given."""

from dataclasses import dataclass
from typing import Any

from engine import Action, Event, Kind, Result, Rules, View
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
        """All that this seat has seen since the deal. Empty if this process missed part of the game."""
        return self.state.events


@dataclass(frozen=True, slots=True)
class GameOver:
    game: GameInfo
    seat: int
    events: list[Event]
    memory: Any
    result: Result
