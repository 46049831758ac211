"""The records that the arena stores. Each is JSON, by its fields' names, so a new field needs a default.

Times are seconds since 1970.
"""

from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any, Generic, Literal, NamedTuple, TypeVar, overload

from msgspec import Struct

from engine import Rules
from sdk.api_replies.tournaments import SkippedBot, Status
from sdk.api_replies.uploads import UploadStatus
from sdk.protocol.tournament_options import TournamentOptions as TournamentOptions
from sdk.protocol.wire import DEFAULT_MAX_GAMES, DEFAULT_TIMEOUT_MS, MIN_TIMEOUT_MS
from sdk.referee.seat import GameSetup

FORFEITS_TO_GO_DOWN = 3


class StoredAccount(Struct, frozen=True):
    id: int
    name: str
    created_at: float
    key_hash: str = ""
    disabled: bool = False
    staff: bool = False
    """It helps to run the contest."""
    is_deleted: bool = False
    """Only its id is left, so that no other account gets it."""
    alias: str | None = None
    """What a team is shown as. A team is an account that has no key of its own, but members who do."""
    member: int | None = None
    """The id of the member whose key made this request. It is never stored."""

    @property
    def is_team(self) -> bool:
        return self.alias is not None

    @property
    def is_staff(self) -> bool:
        return self.staff or self.is_admin

    @property
    def is_admin(self) -> bool:
        return self.id == ADMIN.id

    def may_change(self, thing: "StoredBot | StoredTournament") -> bool:
        return self.is_admin or self.id == thing.owner_id


ADMIN = StoredAccount(0, "admin", 0)


class StoredMember(Struct, frozen=True):
    """Someone whose own key acts as a team. The arena knows them only by a number."""

    id: int
    account: int
    key_hash: str
    """Empty once they have left."""


class StaffLogLine(Struct, frozen=True):
    """One thing that staff did. It holds no real name."""

    at: float
    by: str
    action: str
    team: str | None = None
    """The name of its account."""
    reason: str = ""
    person: int | None = None
    """The id of the member whom it was about."""


class AtUrl(Struct, frozen=True, tag="url"):
    """The bot runs on its author's server, and is called over HTTP."""

    url: str
    secret: str | None = None
    house: bool = False
    """The arena serves it itself, so its address is not held against the network policy."""

    def __repr__(self) -> str:
        return "<AtUrl>"  # The URL and the secret must never reach a log.


class Connected(Struct, frozen=True, tag="connected"):
    """The bot runs on its author's machine, and opens a WebSocket to the API."""

    code_digest: str | None = None
    """What the author says that this version's code is. Another digest starts another version."""


class Uploaded(Struct, frozen=True, tag="uploaded"):
    """The bot's files are stored here, and run in a worker's sandbox."""

    sha256: str
    """Names the files as they were handed in."""
    built_sha256: str
    """Names the files to run. They are the same ones, unless the bot has a build."""
    bot: str
    """The bot among the files, as `panda` would be given it in their folder: `.` or `my_bot.py`."""
    size: int
    """Of the files as they were handed in, in bytes."""


class BuiltIn(Struct, frozen=True, tag="built_in"):
    """A house bot or the starter, which a worker plays in its own process. No registered bot is one."""

    name: str


Hosting = AtUrl | Connected | Uploaded | BuiltIn
"""How a bot is reached."""


def name_of(hosting: Hosting) -> str:
    """Give the API's word for a hosting: `url`, `connected` or `uploaded`."""
    return str(hosting.__struct_config__.tag)


class StoredBot(Struct, frozen=True, kw_only=True):
    id: int
    name: str
    owner_id: int
    owner: str
    created_at: float
    hosting: Hosting
    description: str = ""
    version: int = 1
    max_games: int = DEFAULT_MAX_GAMES
    min_timeout_ms: int = MIN_TIMEOUT_MS
    entry: Literal["anyone", "owner"] = "anyone"
    ladder: bool = True
    retired: bool = False
    disabled: bool = False
    """Its owner is. Its games are then out of the ratings."""
    is_deleted: bool = False
    """So is its owner. Only its id is left, for its opponents' games."""
    down: bool = False
    """Filled in on reading, from the bot's run of forfeits."""

    @property
    def house(self) -> bool:
        return isinstance(self.hosting, AtUrl) and self.hosting.house

    @property
    def has_left(self) -> bool:
        return self.retired or self.disabled

    @property
    def joins_ladder(self) -> bool:
        return self.ladder and self.entry == "anyone" and self.min_timeout_ms <= DEFAULT_TIMEOUT_MS

    @property
    def status(self) -> str:
        return (
            "retired" if self.retired else "disabled" if self.disabled else "down" if self.down else "active"
        )


class StoredVersion(Struct, frozen=True):
    version: int
    label: str | None
    created_at: float
    upload: Uploaded | None = None
    """Its files, if it was uploaded."""
    are_files_deleted: bool = False


class CheckedRecord(Struct, frozen=True, kw_only=True):
    """Something that was sent to be checked in the sandbox, and how far that has got."""

    id: str
    arrived_at: float
    status: UploadStatus = "pending"
    """`failed` is the bot's fault or its owner's, and `error` the arena's."""
    attempts: int = 0
    attempted_at: float = 0
    checked_at: float | None = None
    message: str | None = None


class StoredUpload(CheckedRecord, frozen=True, kw_only=True):
    """Files that were sent for a bot, and what came of them. It is the sender's receipt."""

    owner_id: int
    owner: str
    name: str
    """The bot's. There is no such bot until an upload under this name has passed."""
    sha256: str
    size: int
    files: int
    bot: str
    """The bot among the files, as in `Uploaded`."""
    label: str | None = None
    settings: dict[str, Any] = {}
    """Fields of the StoredBot, which are set if this passes."""
    bot_id: int | None = None
    version: int | None = None
    """The one that it made, whose `upload` names the files to run."""
    rebuilt_sha256: str | None = None
    """The files that its build made, if it made no version and they took the place of that version's."""


class Pairing(NamedTuple):
    """Two bots, and how many games they play. The first has the first seat in the first game."""

    first: int
    second: int
    games: int
    seed: str | None = None
    """Takes the place of the tournament's. Pairings with the same one play the same deals, in order."""


class StoredEntrant(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """Who plays under one id in a tournament. It is fixed when the tournament starts."""

    version: int
    hosting: Hosting | None = None
    """How it is reached to the end. With None, that is however its registered bot is reached at the time."""
    label: str | None = None
    """What it is called, if not by its registered bot's name."""
    is_registered: bool = True
    """Its id is a registered bot's, whose seats it shares. If not, the two fields below say the rest."""
    owner_id: int = ADMIN.id
    max_games: int = DEFAULT_MAX_GAMES

    @classmethod
    def of(cls, bot: StoredBot) -> "StoredEntrant":
        """Enter a registered bot. An uploaded one plays as this version to the end."""
        return cls(version=bot.version, hosting=bot.hosting if isinstance(bot.hosting, Uploaded) else None)


class StoredTournament(Struct, frozen=True, kw_only=True):
    """A tournament as it was started. Only moderation changes it: how it is going is in its Progress."""

    id: str
    name: str
    owner_id: int
    owner: str
    created_at: float
    options: TournamentOptions
    seed: int | str
    """The chosen one, or else a random one."""
    entrants: dict[int, StoredEntrant]
    """By id, in the schedule's order."""
    skipped: list[SkippedBot]
    games_total: int
    rated: bool
    rates_teammates: bool
    """Whether a game between two bots of one owner is rated."""
    ladder: bool = False
    pairings: list[Pairing] = []
    """If there are any, they take the place of the format and the rounds."""
    is_private: bool = False
    """The store's ordinary reads give neither it nor its games, and they are in no bot's record."""
    goes_first: bool = False
    """Its games go before others', and its uploaded bots have processes that others' games can't disturb."""
    hides_house_bots: bool = False
    """Uploaded bots can't import `sdk.bots` in its games."""
    is_taken_out: bool = False
    """The admin has taken it out of the ratings."""
    is_deleted: bool = False
    """No read gives it, and what is left of it is being removed."""

    @property
    def uploaded(self) -> list[int]:
        """The ids of those that entered as uploads."""
        return [id for id, entrant in self.entrants.items() if isinstance(entrant.hosting, Uploaded)]

    def setup(self, game: str, seed: str) -> GameSetup:
        options = self.options
        return GameSetup(game, seed, Rules.from_dict(options.rules), options.timeout_ms, options.reserve_ms)


class Progress(Struct, frozen=True):
    status: Status
    games_played: int
    games_void: int
    games_unplayed: int
    """No bot was called in these, because all but one had been withdrawn. They count as played too."""
    games_rated: int
    """As they were recorded."""
    games_left_out: int
    """Those of them that have since been taken out of the ratings."""
    finished_at: float | None
    withdrawn: frozenset[int]
    waited_s: dict[int, float]
    """How long the tournament has waited for each bot that was down."""


class StoredFreeze(Struct, frozen=True):
    """The admin's deadline, from which the arena is frozen until it is thawed."""

    reason: str
    at: float
    next: "StoredFreeze | None" = None
    """A later deadline that was set while this one was in force."""


T = TypeVar("T")
U = TypeVar("U")


class Page(Struct, Generic[T]):
    items: list[T]
    cursor: int | None
    """Where the next page starts, if there is one."""

    def map(self, convert: Callable[[T], U]) -> "Page[U]":
        return Page([convert(item) for item in self.items], self.cursor)


def page_of(items: list[T], limit: int, cursor: int | None) -> Page[T]:
    start = cursor or 0
    return Page(items[start : start + limit], start + limit if start + limit < len(items) else None)


@overload
def as_datetime(seconds: float) -> datetime: ...
@overload
def as_datetime(seconds: None) -> None: ...
def as_datetime(seconds: float | None) -> datetime | None:
    """Turn a stored time, which is in seconds since 1970, into a reply's."""
    return None if seconds is None else datetime.fromtimestamp(seconds, UTC)


def rfc3339(moment: datetime | float) -> str:
    """Write a reply's time or a stored one as the API does."""
    in_utc = moment if isinstance(moment, datetime) else as_datetime(moment)
    return in_utc.isoformat(timespec="milliseconds").replace("+00:00", "Z")


def game_id(tournament: str, number: int) -> str:
    """Name a game by its tournament and its number. Schedules count from 0, and ids from 1."""
    return f"{tournament}-{number + 1}"


def split_game_id(id: str) -> tuple[str, int]:
    tournament, _, number = id.rpartition("-")
    return tournament, int(number) - 1
