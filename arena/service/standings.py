"""Works out a tournament's standings, and who leads it: once, however many ask."""

import math
import time
from collections import Counter
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from threading import Lock, Thread
from typing import Any, NamedTuple, TypeVar

from arena.core.errors import Refusal
from arena.core.model import Progress, StoredBot, StoredTournament
from arena.core.sized_cache import SizedCache
from arena.service.context import Arena
from arena.service.views import reply_from
from arena.store.redis_errors import REDIS_ERRORS
from sdk.api_replies.tournaments import Standing
from sdk.stats.standings import RatedRow, Record, Row, head_to_head, standings
from sdk.stats.tally import TallyTotals, Totals, read_tally

_QUICK_S = 0.05
_REST_PER_WORK = 20  # So slow standings take a twentieth of a core at most.
_OVERDUE_S = 60  # On an overloaded machine, the next may take far longer than their CPU time.
_MAX_KEPT_BYTES = 64_000_000
_BYTES_PER_PAIR, _BYTES_PER_ROW = 100, 3000  # With the JSON that the API keeps beside them.
_MANY_ENTRANTS, _MANY_DUPLICATE_GAMES = 50, 20_000

RowView = TypeVar("RowView", bound=RatedRow)


@dataclass(frozen=True, eq=False)
class TournamentStandings:
    """The same object is handed out until they change, so what is made from it can be cached."""

    items: list[Standing]
    _totals: TallyTotals
    _names: dict[str, str]

    def head_to_head(self, among: Collection[str] | None = None) -> dict[str, dict[str, Record]]:
        """Give each bot's record against each that it has met: of all the bots, or only of those named."""
        names = self._names
        totals = TallyTotals(
            (label, own) for label, own in self._totals.items() if among is None or names[label] in among
        )
        return {
            names[label]: {names[other]: record for other, record in records.items()}
            for label, records in head_to_head(totals).items()
        }


class _Kept(NamedTuple):
    standings: TournamentStandings
    progress: Progress
    bots_serial: int
    """A restore changes it, and may bring back the same progress with other games."""
    begun_at: float
    made_at: float
    rest_s: float
    """How long until they may be worked out again. It is 0 if that is quick."""

    def is_exact(self, progress: Progress, bots_serial: int) -> bool:
        if progress.finished_at is not None:
            return progress.finished_at == self.progress.finished_at
        then = self.progress.games_played, self.progress.withdrawn, self.bots_serial
        return then == (progress.games_played, progress.withdrawn, bots_serial)

    def is_only_behind(self, progress: Progress) -> bool:
        """Tell whether these are slow to make, and lack only a running tournament's latest games."""
        is_running = progress.finished_at is None and self.progress.finished_at is None
        return self.rest_s > 0 and is_running and self.progress.games_played <= progress.games_played


_kept: SizedCache[_Kept] = SizedCache(_MAX_KEPT_BYTES)
_kept_leads: SizedCache[tuple[list[int], list[int]]] = SizedCache(2_000_000)
# Reading a large tally takes far more memory than is kept of it, so large ones are read one at a time.
_large_turn, _small_turn = Lock(), Lock()


def standings_of(arena: Arena, tournament: StoredTournament) -> TournamentStandings:
    """Give the standings. With hundreds of bots, those of a running tournament may be some seconds old.

    While people keep asking for those, the next are worked out in the background, so that no one waits.
    """
    key, asked_at = _key_of(arena, tournament), time.monotonic()
    progress, serial = arena.store.tournaments.progress(tournament.id), arena.store.bots.directory().serial
    kept, turn = _kept.get(key), _turn_of(tournament)
    if kept and kept.is_exact(progress, serial):
        return kept.standings
    overdue_s = _OVERDUE_S if turn.locked() else 0
    if kept and kept.is_only_behind(progress) and asked_at < kept.made_at + 2 * kept.rest_s + overdue_s:
        if asked_at > kept.made_at + kept.rest_s and turn.acquire(blocking=False):
            Thread(target=_renew_and_release, args=(arena, tournament, turn), daemon=True).start()
        return kept.standings
    with turn:
        newer = _kept.get(key)
        if newer and newer is not kept:
            is_recent = newer.begun_at > asked_at or newer.is_only_behind(progress)
            if is_recent or newer.is_exact(progress, serial):
                return newer.standings
        return _work_out_and_keep(arena, tournament)


class Lead(NamedTuple):
    """Who came first in a finished tournament, and how surely."""

    first: list[str]
    rivals: list[str]
    """The others whose shares' intervals reach the first's. With any, it is too close to call."""

    @property
    def winner(self) -> str | None:
        return self.first[0] if len(self.first) == 1 and not self.rivals else None


def lead_of(arena: Arena, tournament: StoredTournament) -> Lead:
    """Name the bots that came first in a finished tournament, and those that may be as good.

    A gauntlet has none, since only its challenger meets everyone. Walkovers alone make no winner.
    """
    progress = arena.store.tournaments.progress(tournament.id)
    if progress.status != "finished" or tournament.options.format == "gauntlet":
        return Lead([], [])
    key = arena, tournament.id, progress.finished_at
    if (ids := _kept_leads.get(key)) is None:
        ids = _find_lead(standings_of(arena, tournament))
        _kept_leads.put(key, ids, 500 + 40 * sum(map(len, ids)))
    directory = arena.store.bots.directory().bots
    return Lead(*([directory[id].name for id in group] for group in ids))


def named_row(view: type[RowView], row: Row, bot: StoredBot, version: int, **more: Any) -> RowView:
    """Make a view of a tally's row, with the bot that its label stands for."""
    return reply_from(view, row, bot=bot.name, version=version, owner=bot.owner, **more)


def _key_of(arena: Arena, tournament: StoredTournament) -> tuple[object, ...]:
    """Standings hold names, which the admin can change even after the tournament has ended."""
    return arena, tournament.id, arena.store.tournaments.last_edit()


def _turn_of(tournament: StoredTournament) -> Lock:
    has_many_deals = tournament.options.duplicate and tournament.games_total >= _MANY_DUPLICATE_GAMES
    return _large_turn if len(tournament.entrants) >= _MANY_ENTRANTS or has_many_deals else _small_turn


def _find_lead(standings: TournamentStandings) -> tuple[list[int], list[int]]:
    """Give a `Lead`'s bots by their ids."""
    ids = {name: int(label) for label, name in standings._names.items()}
    played = [row for row in standings.items if row.games > row.unplayed]
    first = [row for row in played if row.rank == 1 and row.points]
    low = min((row.share_low or 0 for row in first), default=math.inf)
    rivals = [row for row in played if row.rank > 1 and (row.share_high or 0) >= low]
    return [ids[row.bot] for row in first], [ids[row.bot] for row in rivals]


def _renew_and_release(arena: Arena, tournament: StoredTournament, turn: Lock) -> None:
    try:
        with suppress(Refusal, *REDIS_ERRORS):  # Whoever asks next meets the same, and is told.
            _work_out_and_keep(arena, tournament)
    finally:
        turn.release()


def _work_out_and_keep(arena: Arena, tournament: StoredTournament) -> TournamentStandings:
    import sdk.stats.ratings  # noqa: F401  Loading numpy must not count as the time that these standings take.

    key = _key_of(arena, tournament)
    begun_at, started = time.monotonic(), time.thread_time()
    progress, serial = arena.store.tournaments.progress(tournament.id), arena.store.bots.directory().serial
    totals, rows = _read_rows(arena, tournament)
    made = _work_out(arena, tournament, progress, totals, rows)
    took = time.thread_time() - started
    rest_s = _REST_PER_WORK * took if took > _QUICK_S else 0
    pairs = sum(len(own.beat) + len(own.tied) for own in totals.values())
    size = _BYTES_PER_PAIR * pairs + _BYTES_PER_ROW * len(made.items)
    _kept.put(key, _Kept(made, progress, serial, begun_at, time.monotonic(), rest_s), size)
    return made


def _read_rows(arena: Arena, tournament: StoredTournament) -> tuple[TallyTotals, list[Row]]:
    """Read the totals, and make the rows. A walkover gives points, but says nothing of a rating."""
    from sdk.stats.ratings import rate

    store, size = arena.store.tournaments, tournament.options.table_size
    deals, tally = store.deals(tournament.id), store.tally(tournament.id)
    totals, walkovers = read_tally(tally), store.walkovers(tournament.id)
    played = read_tally(Counter(tally) - Counter(walkovers)) if walkovers else totals
    entrants = {str(id): Totals() for id in tournament.entrants}
    return totals, standings(totals, size, entrants, rate(entrants | played, size, deals), deals)


def _work_out(
    arena: Arena, tournament: StoredTournament, progress: Progress, totals: TallyTotals, rows: list[Row]
) -> TournamentStandings:
    directory = arena.store.bots.directory().bots
    bots = {str(id): directory[id] for id in tournament.entrants}
    items = []
    for row in rows:
        bot = bots[row.bot]
        versions = sorted(totals[row.bot].versions) if row.games else []
        version = row.version if versions else tournament.entrants[bot.id].version
        unplayed = totals[row.bot].unplayed if row.games else 0
        absence = {"withdrawn": bot.id in progress.withdrawn, "unplayed": unplayed}
        items.append(named_row(Standing, row, bot, version, versions=versions, **absence))
    items.sort(key=lambda item: (item.rank, not item.games, item.bot))
    return TournamentStandings(items, totals, {label: bot.name for label, bot in bots.items()})
