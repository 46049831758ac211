"""The games that are waiting or in play, as the store and the workers pass them to each other."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field

from msgspec import Struct

from arena.core.model import Bot, Tournament, game_id
from arena.core.schedule import Schedule
from sdk.referee.game import Outcome
from sdk.referee.seat import GameSetup

Limits = dict[str, int]


@dataclass
class Entry:
    """An unfinished tournament."""

    tournament: Tournament
    schedule: Schedule
    left: int
    """Games not begun."""
    playing: int = 0
    cursor: int = 0
    wanted: int | None = None
    withdrawn: frozenset[int] = frozenset()


@dataclass
class Board:
    """All that is going on, at one moment."""

    entries: list[Entry]
    bots: Mapping[int, Bot]
    in_play: Counter[str] = field(default_factory=Counter)
    streaks: Mapping[int, int] = field(default_factory=dict)
    """Forfeits in a row, for bots that have any."""
    roster_serial: int = 0
    heats: int = 1


@dataclass(frozen=True)
class Pick:
    entry: Entry
    number: int
    bots: tuple[Bot, ...]
    """By seat."""
    called: tuple[int, ...]
    """The ids of those that take a seat: all, unless some are withdrawn."""
    limits: Limits

    @property
    def id(self) -> str:
        return game_id(self.entry.tournament.id, self.number)

    @property
    def setup(self) -> GameSetup:
        return self.entry.tournament.setup(self.id, self.entry.schedule.seed(self.number))


class Played(Struct):
    """A game that is ready to be recorded."""

    pick: Pick
    started_at: float
    finished_at: float
    outcome: Outcome | None
    """None for a void game."""
