"""A heat's dealings with the store: keeping its lease, recording what has ended, claiming what is next."""

import logging
import math
import time
import uuid
from collections import deque
from collections.abc import Iterator, Sequence

from arena.core.queue import Board, Entry, Pick, Played
from arena.service.context import Arena
from arena.store.board import LEASE_S
from arena.store.database import TROUBLE, explain
from workers.dispatch import choose
from workers.game import Ended, Lease

CRASHES_TO_VOID = 3

_RENEW_EVERY_S = 2.0
_DEFER_S = 0.15
_REST_S = 0.005

log = logging.getLogger(__name__)


class Clerk:
    def __init__(self, arena: Arena, lease: Lease) -> None:
        self._store = arena.store
        self._capacity = arena.core.settings.worker_games
        self._lease = lease
        self._heat = uuid.uuid4().hex[:12]
        self._held: set[str] = set()
        self._unfiled: deque[Ended] = deque()
        self._has_warned = False
        self._ahead_since = math.inf
        self._resting: dict[str, float] = {}

    def step(self, ended: Sequence[Ended], room: int) -> list[Pick] | None:
        """The games to begin now, or None if the heat is over: there is no work, or the lease is lost."""
        self._unfiled += ended
        try:
            if self._keep_lease():
                self._file()
                return self._claim(room) if room > 0 else []
        except TROUBLE as error:
            if not self._has_warned:
                log.warning("%s (%s)", explain(error), type(error).__name__)
            self._has_warned = True
            if time.monotonic() < self._lease.good_until:
                return []
        log.warning("This worker's lease lapsed, so its %d games will be played again.", len(self._held))
        return None

    def close(self, ended: Sequence[Ended]) -> None:
        """Record what has ended, and hand back the rest."""
        self._unfiled += ended
        self._file()
        self._store.board.end_lease(self._heat)

    def _keep_lease(self) -> bool:
        now = time.monotonic()
        if now < self._lease.good_until - LEASE_S + _RENEW_EVERY_S:
            return True
        if not self._lease.good_until:
            self._store.board.open_lease(self._heat)
        elif not self._store.board.renew_lease(self._heat):
            return False
        self._lease.good_until = now + LEASE_S
        self._release_strays()
        return True

    def _file(self) -> None:
        while self._unfiled:
            ended = self._unfiled[0]
            try:
                self._file_one(ended)
            except TROUBLE:
                raise
            except Exception:
                if ended.outcome is None:
                    raise
                log.exception("Our own code failed in recording game %s.", ended.pick.id)
                ended.outcome, ended.crashed = None, True
                continue
            self._held.discard(self._unfiled.popleft().pick.id)

    def _file_one(self, ended: Ended) -> None:
        pick, board = ended.pick, self._store.board
        if ended.crashed and not ended.crashes:  # Filing may take many tries, as during a backup.
            ended.crashes = board.count_crash(pick.entry.tournament.id, pick.number)
        is_void = ended.crashes >= CRASHES_TO_VOID
        if is_void:
            log.error("Game %s is void: our own code failed in it %d times.", pick.id, CRASHES_TO_VOID)
        if ended.outcome or is_void:
            self._store.recorder.record(
                self._heat, Played(pick, ended.started_at, ended.finished_at, ended.outcome)
            )
        else:
            board.release(self._heat, pick.id)

    def _release_strays(self) -> None:
        """A claim may have gone through though its reply was lost, and even after we had given it up."""
        for game in self._store.board.claimed_by(self._heat) - self._held:
            self._store.board.release(self._heat, game)

    def _claim(self, room: int) -> list[Pick] | None:
        board = self._store.board.read()
        if not self._held and not any(entry.left for entry in board.entries):
            return None
        marks = [(entry, entry.cursor, entry.wanted) for entry in board.entries]
        is_ahead = len(self._held) * board.heats > sum(entry.playing for entry in board.entries)
        picks = choose(board, room, lambda entry: self._unbegun(board, entry), self._heat, self._capacity)
        if self._leaves_to_others(picks, is_ahead):
            return []
        for pick in picks:
            self._resting.pop(pick.entry.tournament.id, None)
        moved = [entry for entry, *mark in marks if mark != [entry.cursor, entry.wanted]]
        claimed = self._store.board.claim(self._heat, board, picks, moved) if picks or moved else []
        self._held.update(pick.id for pick in claimed)
        self._has_warned = False
        return claimed

    def _leaves_to_others(self, picks: list[Pick], is_ahead: bool) -> bool:
        """Whoever frees a seat sees it first. With more than our share, we give the others time to see it."""
        if not (picks and is_ahead):
            self._ahead_since = math.inf
            return False
        self._ahead_since = min(self._ahead_since, time.monotonic())
        return time.monotonic() < self._ahead_since + _DEFER_S

    def _unbegun(self, board: Board, entry: Entry) -> Iterator[int]:
        """A tournament whose games we searched in vain rests a little, the longer the more there are."""
        id, now = entry.tournament.id, time.monotonic()
        if now < self._resting.get(id, 0):
            return iter(())
        if len(self._resting) > 2 * len(board.entries):
            self._resting.clear()
        self._resting[id] = now + _REST_S * (len(board.entries) - 1)
        return self._store.board.unbegun(entry)
