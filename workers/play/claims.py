"""A heat's dealings with the store: keeping its lease, recording what has ended, claiming what is next."""

import logging
import math
import time
import uuid
from collections import deque
from collections.abc import Collection, Iterator, Sequence

from arena.core.queue import ActiveTournament, ChosenGame, PlayedGame, ProcessKey, QueueSnapshot, cpu_payer
from arena.service.context import Arena
from arena.store.queue import LEASE_S
from arena.store.redis_errors import REDIS_ERRORS, explain
from workers.play.dispatch import choose
from workers.play.game import EndedGame, Lease
from workers.play.link_watch import LinkWatch
from workers.play.process_room import ProcessRoom

CRASHES_TO_VOID = 3

_RENEW_EVERY_S = 2.0
_DEFER_S = 0.15
_REST_S = 0.005
_READ_QUOTAS_EVERY_S = 0.5

log = logging.getLogger(__name__)


class GameClaims:
    """The games that one heat has claimed, from the claim until they are recorded or handed back."""

    def __init__(self, arena: Arena, lease: Lease) -> None:
        self._store = arena.store
        self._settings = arena.settings
        self._lease = lease
        self.link = LinkWatch(arena.store.database.redis.ping)
        self._heat = uuid.uuid4().hex[:12]
        self._held: dict[str, ChosenGame] = {}
        self._unrecorded: deque[EndedGame] = deque()
        self._has_warned = False
        self._ahead_since = math.inf
        self._resting_until: dict[str, float] = {}
        """The tournaments that were searched in vain, each with when it may be searched again."""
        self._out_of_cpu: Collection[int] = ()
        self._sandboxes = 1
        self._quotas_due_at = 0.0

    def step(
        self, ended: Sequence[EndedGame], room: int, loaded: Collection[ProcessKey] | None = None
    ) -> list[ChosenGame] | None:
        """Record `ended` and claim up to `room` games. Return None if there is no work or no lease.

        `loaded` are the uploaded bots that have a process here, or None if there is no sandbox.
        """
        self._unrecorded += ended
        try:
            if self._keep_lease():
                self._record_ended()
                return self._claim(room, loaded) if room > 0 else []
        except REDIS_ERRORS as error:
            if not self._has_warned:
                log.warning("%s (%s)", explain(error), type(error).__name__)
            self._has_warned = True
            if time.monotonic() < self._lease.good_until:
                return []
        log.warning("This worker's lease lapsed, so its %d games will be played again.", len(self._held))
        return None

    def close(self, ended: Sequence[EndedGame]) -> None:
        """Record what has ended, and hand back the rest."""
        self._unrecorded += ended
        self._record_ended()
        self._store.queue.end_lease(self._heat)

    def _keep_lease(self) -> bool:
        now = time.monotonic()
        if now < self._lease.good_until - LEASE_S + _RENEW_EVERY_S:
            return True
        if not self._lease.good_until:
            self._store.queue.open_lease(self._heat)
        elif not self._store.queue.renew_lease(self._heat):
            return False
        self._lease.good_until = now + LEASE_S
        self._release_unknown_claims()
        return True

    def _record_ended(self) -> None:
        while self._unrecorded:
            ended = self._unrecorded[0]
            try:
                self._record_one(ended)
            except REDIS_ERRORS:
                raise
            except Exception:
                if ended.outcome is None:
                    raise
                log.exception("Our own code failed in recording game %s.", ended.chosen.id)
                ended.outcome, ended.crashed = None, True
                continue
            self._held.pop(self._unrecorded.popleft().chosen.id, None)

    def _record_one(self, ended: EndedGame) -> None:
        chosen, queue = ended.chosen, self._store.queue
        if ended.crashed and not ended.crashes:  # Recording may take many tries, as during a backup.
            ended.crashes = queue.count_crash(chosen.active.tournament.id, chosen.number)
        if ended.outcome and ended.outcome.faults and self.link.was_cut_during(ended.doubtful_calls):
            log.warning("Game %s will be played again. This worker was cut off during a call.", chosen.id)
            ended.outcome = None
        is_void = ended.crashes >= CRASHES_TO_VOID
        if is_void:
            log.error("Game %s is void: our own code failed in it %d times.", chosen.id, CRASHES_TO_VOID)
        if ended.outcome or is_void:
            self._store.recorder.record(
                self._heat,
                PlayedGame(chosen, ended.started_at, ended.finished_at, ended.outcome, ended.cpu_ms),
            )
        else:
            for bot in ended.house_bots_away:
                self._store.health.mark(bot, is_up=False)
            queue.release(self._heat, chosen.id)

    def _release_unknown_claims(self) -> None:
        """Hand back games that Redis has as ours but we are not playing, since a claim's reply was lost."""
        for game in self._store.queue.claimed_by(self._heat) - self._held.keys():
            self._store.queue.release(self._heat, game)

    def _claim(self, room: int, loaded: Collection[ProcessKey] | None) -> list[ChosenGame] | None:
        snapshot = self._store.queue.read()
        if not self._held and not any(active.left for active in snapshot.tournaments):
            return None
        playing, processes = sum([active.playing for active in snapshot.tournaments]), None
        if loaded is not None:
            self._read_quotas_and_sandboxes(snapshot)
            processes = ProcessRoom(self._settings.worker_processes, loaded, self._held.values())
        chosen_games, moved = self._choose(snapshot, room, processes)
        need_sandbox = all(chosen.processes for chosen in chosen_games)
        heats = min(snapshot.heats, self._sandboxes) if need_sandbox else snapshot.heats
        if self._leaves_to_others(chosen_games, is_ahead=len(self._held) * heats > playing):
            return []
        queue = self._store.queue
        claimed = queue.claim(self._heat, snapshot, chosen_games, moved) if chosen_games or moved else []
        self._held.update((chosen.id, chosen) for chosen in claimed)
        self._has_warned = False
        return claimed

    def _choose(
        self, snapshot: QueueSnapshot, room: int, processes: ProcessRoom | None
    ) -> tuple[list[ChosenGame], list[ActiveTournament]]:
        """Choose games, and give also the tournaments whose cursor or wanted game has moved.

        One that is searched in vain rests. The more there are, the longer, so together they cost little.
        """
        now = time.monotonic()
        resting = self._resting_until = {
            id: until for id, until in self._resting_until.items() if until > now
        }
        marks = [(active, active.cursor, active.wanted) for active in snapshot.tournaments]
        searched: set[str] = set()

        def unbegun(active: ActiveTournament) -> Iterator[int]:
            searched.add(active.tournament.id)
            return self._store.queue.unbegun(active)

        capacity = self._settings.worker_games
        chosen_games = choose(snapshot, room, unbegun, self._heat, capacity, processes, resting)
        rest_s = _REST_S * min(len(resting) + len(searched), len(snapshot.tournaments) - 1)
        resting |= dict.fromkeys(searched, now + rest_s)
        for chosen in chosen_games:
            resting.pop(chosen.active.tournament.id, None)
        moved = [
            active for active, cursor, wanted in marks if active.cursor != cursor or active.wanted != wanted
        ]
        return chosen_games, moved

    def _read_quotas_and_sandboxes(self, snapshot: QueueSnapshot) -> None:
        """Note who has spent their quota, and how many workers can share uploaded bots' games with us."""
        if time.monotonic() >= self._quotas_due_at:
            payers = {payer for active in snapshot.tournaments if (payer := cpu_payer(active.tournament))}
            self._out_of_cpu = self._store.queue.out_of_cpu([*payers], self._settings.upload_cpu_s_per_day)
            self._sandboxes = self._store.sandboxes.count_working()
            self._quotas_due_at = time.monotonic() + _READ_QUOTAS_EVERY_S
        snapshot.out_of_cpu = self._out_of_cpu

    def _leaves_to_others(self, chosen_games: list[ChosenGame], is_ahead: bool) -> bool:
        """Decide whether to wait a moment, so that heats with fewer games can claim these.

        The heat that frees a seat sees it first, and would otherwise keep more than its share.
        """
        if not (chosen_games and is_ahead):
            self._ahead_since = math.inf
            return False
        self._ahead_since = min(self._ahead_since, time.monotonic())
        return time.monotonic() < self._ahead_since + _DEFER_S
