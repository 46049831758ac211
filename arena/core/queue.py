"""The games that are waiting or in play, as the store and the workers pass them to each other."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field

from msgspec import Struct

from arena.core.model import StoredBot, StoredTournament, game_id
from arena.core.schedule import Schedule
from sdk.referee.game import Outcome
from sdk.referee.seat import GameSetup

Limits = dict[str, int]


@dataclass
class ActiveTournament:
    """An unfinished tournament."""

    tournament: StoredTournament
    schedule: Schedule
    left: int
    """Games not begun."""
    playing: int = 0
    cursor: int = 0
    wanted: int | None = None
    withdrawn: frozenset[int] = frozenset()


@dataclass
class QueueSnapshot:
    """All that is going on, at one moment."""

    tournaments: list[ActiveTournament]
    bots: Mapping[int, StoredBot]
    in_play: Counter[str] = field(default_factory=Counter)
    streaks: Mapping[int, int] = field(default_factory=dict)
    """Forfeits in a row, for bots that have any."""
    bots_serial: int = 0
    heats: int = 1


@dataclass(frozen=True)
class ChosenGame:
    active: ActiveTournament
    number: int
    bots: tuple[StoredBot, ...]
    """By seat."""
    called: tuple[int, ...]
    """The ids of those that take a seat: all, unless some are withdrawn."""
    limits: Limits

    @property
    def id(self) -> str:
        return game_id(self.active.tournament.id, self.number)

    @property
    def setup(self) -> GameSetup:
        return self.active.tournament.setup(self.id, self.active.schedule.seed(self.number))


class PlayedGame(Struct):
    """A game that is ready to be recorded."""

    chosen: ChosenGame
    started_at: float
    finished_at: float
    outcome: Outcome | None
    """None for a void game."""
