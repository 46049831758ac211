"""The games that are waiting or in play, as the store and the workers pass them to each other."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from arena.core.model import (
    ADMIN,
    FORFEITS_TO_GO_DOWN,
    Connected,
    StoredBot,
    StoredTournament,
    TournamentOptions,
    Uploaded,
    game_id,
)
from arena.core.schedule import ListedSchedule, Schedule
from sdk.protocol.wire import DEFAULT_RESERVE_MS, DEFAULT_TIMEOUT_MS
from sdk.referee.game import Outcome
from sdk.referee.seat import GameSetup

Limits = dict[str, int]


def as_entered(tournament: StoredTournament, bot: StoredBot) -> StoredBot:
    """Give a registered bot as this tournament plays it.

    One that entered as an upload stays that version, and is up. One that entered as a connection leaves if it
    stops being one.
    """
    entrant = tournament.entrants[bot.id]
    if entrant.label:
        bot = replace(bot, name=entrant.label)
    if isinstance(entrant.hosting, Uploaded):
        return replace(bot, hosting=entrant.hosting, version=entrant.version, down=False)
    if isinstance(entrant.hosting, Connected) and not isinstance(bot.hosting, Connected):
        return replace(bot, retired=True)
    if isinstance(bot.hosting, Uploaded):
        # It has been uploaded since the start. If it could not have entered like that, it leaves.
        is_barred = not may_give_uploads_these_limits(tournament.owner_id, tournament.options)
        return replace(bot, down=False, retired=bot.retired or is_barred)
    return bot


def unregistered_bots(tournament: StoredTournament) -> dict[int, StoredBot]:
    """Give a tournament's entrants that are no registered bots, in the form in which bots are played."""
    return {
        id: StoredBot(
            id=id,
            name=entrant.label or "",
            owner_id=entrant.owner_id,
            owner="",
            created_at=tournament.created_at,
            hosting=entrant.hosting,
            version=entrant.version,
            max_games=entrant.max_games,
            ladder=False,
        )
        for id, entrant in tournament.entrants.items()
        if entrant.hosting and not entrant.is_registered
    }


def may_give_uploads_these_limits(account: int, options: TournamentOptions) -> bool:
    """Tell whether an account may give uploaded bots these times, which they spend on the arena's cores."""
    is_usual = options.timeout_ms <= DEFAULT_TIMEOUT_MS and options.reserve_ms <= DEFAULT_RESERVE_MS
    return is_usual or account == ADMIN.id


def cpu_payer(tournament: StoredTournament) -> int | None:
    """Name the account whose quota pays for a tournament's uploaded bots, if any does.

    It is whoever started the tournament, so no one can spend another's quota by entering their bot.
    """
    return None if tournament.owner_id == ADMIN.id else tournament.owner_id


class ProcessKey(NamedTuple):
    """Names an uploaded bot's process on a worker."""

    bot: int
    files: Uploaded
    hides_house_bots: bool
    goes_first: bool

    @classmethod
    def of(cls, tournament: StoredTournament, bot: StoredBot) -> "ProcessKey | None":
        if not isinstance(bot.hosting, Uploaded):
            return None
        return cls(bot.id, bot.hosting, tournament.hides_house_bots, tournament.goes_first)


def bits_of(bots: Iterable[int]) -> int:
    """Give a set of bots as a number with a bit for each id. Hundreds of these compare in microseconds."""
    return sum(1 << bot for bot in bots)


class ActiveTournament(Struct):
    """An unfinished tournament."""

    tournament: StoredTournament
    schedule: Schedule | ListedSchedule
    left: int
    """Games not begun."""
    playing: int = 0
    cursor: int = 0
    wanted: int | None = None
    withdrawn: frozenset[int] = frozenset()
    entrant_bits: int = 0
    uploaded_bits: int = 0
    unregistered: dict[int, StoredBot] = {}

    def __post_init__(self) -> None:
        self.entrant_bits = bits_of(self.tournament.entrants)
        self.uploaded_bits = bits_of(self.tournament.uploaded)
        self.unregistered = unregistered_bots(self.tournament)


@dataclass
class QueueSnapshot:
    """All that is going on, at one moment."""

    tournaments: list[ActiveTournament]
    bots: Mapping[int, StoredBot]
    """The registered ones."""
    in_play: Counter[str] = field(default_factory=Counter)
    streaks: Mapping[int, int] = field(default_factory=dict)
    """Forfeits in a row, for bots that have any."""
    bots_serial: int = 0
    heats: int = 1
    out_of_cpu: Collection[int] = ()
    """The accounts that have spent today's quota."""
    down_bits: int = 0
    """The bots whose streaks have put them down."""

    def find_bot(self, id: int) -> StoredBot | None:
        """Find a registered bot, or an unfinished tournament's entrant that is none."""
        if bot := self.bots.get(id):
            return bot
        return next(
            (self.entrant(active, id) for active in self.tournaments if id in active.unregistered), None
        )

    def entrant(self, active: ActiveTournament, id: int) -> StoredBot:
        """Give a bot as this tournament plays it."""
        bot = active.unregistered.get(id)
        if bot is None:
            return as_entered(active.tournament, self.bots[id])
        is_down = self.streaks.get(id, 0) >= FORFEITS_TO_GO_DOWN and not isinstance(bot.hosting, Uploaded)
        return replace(bot, down=True) if is_down else bot

    def entrants_of(self, active: ActiveTournament) -> dict[int, StoredBot]:
        return {id: self.entrant(active, id) for id in active.tournament.entrants}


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

    @cached_property
    def processes(self) -> dict[int, ProcessKey]:
        """Those of the uploaded bots that are called, by seat."""
        keys = (ProcessKey.of(self.active.tournament, bot) for bot in self.bots)
        return {seat: key for seat, key in enumerate(keys) if key and key.bot in self.called}

    @property
    def may_go_down(self) -> list[int]:
        """The ids of the called bots whose forfeits count towards `down`. An upload is never away."""
        return [
            bot.id for bot in self.bots if bot.id in self.called and not isinstance(bot.hosting, Uploaded)
        ]


class PlayedGame(Struct):
    """A game that is ready to be recorded."""

    chosen: ChosenGame
    started_at: float
    finished_at: float
    outcome: Outcome | None
    """None for a void game."""
    cpu_ms: int = 0
    """The time that its uploaded bots took."""
