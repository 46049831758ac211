"""A tournament's standings."""

import time
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from msgspec.structs import asdict

from arena.core.model import Progress, StoredBot, StoredTournament
from arena.service.context import Arena
from sdk.stats.standings import Record, Row, head_to_head, standings

_QUICK_S = 0.05


@dataclass(frozen=True)
class TournamentStandings:
    items: list[dict[str, Any]]
    head_to_head: dict[str, dict[str, Record]]


@dataclass
class _Latest:
    state: object = None
    standings: TournamentStandings | None = None
    good_until: float = 0


def standings_of(arena: Arena, tournament: StoredTournament) -> TournamentStandings:
    """With hundreds of bots they take long to work out, so while it runs they may be a few seconds old."""
    progress = arena.store.tournaments.progress(tournament.id)
    state, latest = (progress.games_played, progress.withdrawn), _latest(arena, tournament.id)
    may_be_old = progress.finished_at is None and time.monotonic() < latest.good_until
    if latest.standings is None or not (state == latest.state or may_be_old):
        started = time.thread_time()
        latest.standings, latest.state = _work_out(arena, tournament, progress), state
        took = time.thread_time() - started
        latest.good_until = time.monotonic() + 10 * took if took > _QUICK_S else 0
    return latest.standings


def row_of(row: Row, bot: StoredBot, version: int) -> dict[str, Any]:
    """A tally's row, with the bot that its label stands for."""
    return asdict(row) | {"bot": bot.name, "version": version, "owner": bot.owner}


@lru_cache(maxsize=32)
def _latest(arena: Arena, id: str) -> _Latest:
    return _Latest()


def _work_out(arena: Arena, tournament: StoredTournament, progress: Progress) -> TournamentStandings:
    tally = arena.store.tournaments.tally(tournament.id)
    directory = arena.store.bots.directory().bots
    bots = {str(id): directory[id] for id in tournament.entrants}
    versions = tournament.entrants | progress.versions
    items = [
        row_of(row, bot := bots[row.bot], versions[bot.id]) | {"withdrawn": bot.id in progress.withdrawn}
        for row in standings(tally, tournament.options.table_size, bots)
    ]
    items.sort(key=lambda item: (item["rank"], item["bot"]))
    grid = {
        bots[label].name: {bots[other].name: record for other, record in records.items()}
        for label, records in head_to_head(tally).items()
    }
    return TournamentStandings(items, grid)
