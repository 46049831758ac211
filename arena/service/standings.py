"""Works out a tournament's standings, and who leads it."""

import time
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, TypeVar

from msgspec.structs import asdict, replace

from arena.core.model import Progress, StoredBot, StoredTournament
from arena.service.context import Arena
from sdk.stats.standings import Record, Row, head_to_head, rank_by_share, standings
from sdk.stats.tally import read_tally

_QUICK_S = 0.05


RowView = TypeVar("RowView", bound=Row)


class StandingView(Row, kw_only=True):
    """A bot's row in a tournament. Its `version` is the one that played the most of its games."""

    versions: list[int]
    """All that have played, since a bot may change while a tournament runs."""
    withdrawn: bool


@dataclass(frozen=True)
class TournamentStandings:
    items: list[StandingView]
    head_to_head: dict[str, dict[str, Record]]


@dataclass
class _Cached:
    state: object = None
    standings: TournamentStandings | None = None
    good_until: float = 0


def standings_of(arena: Arena, tournament: StoredTournament) -> TournamentStandings:
    """Give the standings. With hundreds of bots, those of a running tournament may be some seconds old."""
    progress = arena.store.tournaments.progress(tournament.id)
    state, latest = (progress.games_played, progress.withdrawn), _cached(arena, tournament.id)
    may_be_old = progress.finished_at is None and time.monotonic() < latest.good_until
    if latest.standings is None or not (state == latest.state or may_be_old):
        started = time.thread_time()
        latest.standings, latest.state = _work_out(arena, tournament, progress), state
        took = time.thread_time() - started
        latest.good_until = time.monotonic() + 10 * took if took > _QUICK_S else 0
    return latest.standings


def winners_of(arena: Arena, tournament: StoredTournament) -> list[str]:
    """Name the bots that came first in a finished tournament.

    A gauntlet has none, since only its challenger meets everyone.
    """
    progress = arena.store.tournaments.progress(tournament.id)
    if progress.status != "finished" or tournament.options.format == "gauntlet":
        return []
    directory = arena.store.bots.directory().bots
    return sorted(directory[id].name for id in _winners(arena, tournament.id, progress.finished_at))


def named_row(view: type[RowView], row: Row, bot: StoredBot, version: int, **more: Any) -> RowView:
    """Make a view of a tally's row, with the bot that its label stands for."""
    return view(**asdict(replace(row, bot=bot.name, version=version, owner=bot.owner)), **more)


@lru_cache(maxsize=4096)
def _winners(arena: Arena, id: str, finished_at: float) -> list[int]:
    totals = read_tally(arena.store.tournaments.tally(id))
    ranks = rank_by_share(totals)
    return [int(label) for label, rank in ranks.items() if rank == 1 and totals[label].half_points]


@lru_cache(maxsize=32)
def _cached(arena: Arena, id: str) -> _Cached:
    return _Cached()


def _work_out(arena: Arena, tournament: StoredTournament, progress: Progress) -> TournamentStandings:
    tally = arena.store.tournaments.tally(tournament.id)
    directory = arena.store.bots.directory().bots
    bots = {str(id): directory[id] for id in tournament.entrants}
    totals = read_tally(tally)
    items = []
    for row in standings(tally, tournament.options.table_size, bots):
        bot = bots[row.bot]
        versions = sorted(totals[row.bot].versions) if row.games else []
        version = row.version if versions else tournament.entrants[bot.id]
        is_withdrawn = bot.id in progress.withdrawn
        items.append(named_row(StandingView, row, bot, version, versions=versions, withdrawn=is_withdrawn))
    items.sort(key=lambda item: (item.rank, not item.games, item.bot))
    grid = {
        bots[label].name: {bots[other].name: record for other, record in records.items()}
        for label, records in head_to_head(tally).items()
    }
    return TournamentStandings(items, grid)
