"""Refitting the ratings, and ending tournaments once their games are in them."""

import time

from arena.store import Store
from engine.rules import TABLE_SIZES

REFIT_S = 2.0


class Scorer:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._refit_at = 0.0

    def update(self) -> None:
        self._end_tournaments()
        if time.monotonic() >= self._refit_at:
            self._refit()

    def _end_tournaments(self) -> None:
        """The ratings come first, so that whoever sees a tournament end finds it on the leaderboard."""
        tournaments = self._store.queue.read().tournaments
        over = [active.tournament for active in tournaments if not active.left and not active.playing]
        for table_size in {ended.options.table_size for ended in over if ended.rated and not ended.ladder}:
            self._store.ratings.refit(table_size)
        for tournament in over:
            self._store.tournaments.close(tournament.id)

    def _refit(self) -> None:
        started = time.thread_time()
        for table_size in TABLE_SIZES:
            self._store.ratings.refit(table_size)
        # With hundreds of bots a fit is slow, and it takes its time from this worker's games.
        self._refit_at = time.monotonic() + max(REFIT_S, 20 * (time.thread_time() - started))
