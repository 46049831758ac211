"""Which tournaments dispatch asks for a game, and in what order.

With hundreds of tournaments, nearly all wait for a bot that is full. Asking each would cost more than playing
the games, so they are ruled out by comparing sets of bots, kept as bits. This leaves out only those that
could neither begin a game nor reserve a seat that matters. dispatch.py applies the whole rules to the rest.
"""

from collections import Counter
from collections.abc import Container, Iterator
from functools import lru_cache, reduce
from operator import or_

from arena.core.queue import ActiveTournament, ChosenGame, QueueSnapshot, bits_of, cpu_payer
from arena.core.schedule import ListedSchedule, Schedule
from workers.play.process_room import PROCESSES


class Shortlist:
    def __init__(self, snapshot: QueueSnapshot, resting: Container[str], has_sandbox: bool) -> None:
        self._snapshot, self._resting, self._has_sandbox = snapshot, resting, has_sandbox
        self._waiting = [active for active in snapshot.tournaments if active.left]
        self._on_ladder = sum([active.playing for active in snapshot.tournaments if active.tournament.ladder])
        self._full = bits_of(filter(self._is_full, map(int, filter(str.isdigit, snapshot.in_play))))

    def note_begun(self, chosen: ChosenGame) -> None:
        """Take in a game that has been added to the snapshot."""
        self._full |= bits_of(filter(self._is_full, chosen.called))
        self._on_ladder += chosen.active.tournament.ladder
        if not chosen.active.left:
            self._waiting = [active for active in self._waiting if active is not chosen.active]

    def in_order(self, reserved: Counter[str]) -> Iterator[ActiveTournament]:
        """Give the tournaments to ask, by priority. Each may add seats to `reserved` meanwhile."""
        free = ~self._full
        hopeful = [
            active.entrant_bits
            for active in self._waiting
            if (active.entrant_bits & free).bit_count() > 1 or active.withdrawn
        ]
        if not hopeful:
            return
        contested = reduce(or_, hopeful) & free
        line = [active for active in self._waiting if active.entrant_bits & contested or active.withdrawn]
        line.sort(key=self._priority)
        promised = 0  # The bots whose next free seat a game already waits for.
        for active in line:
            # A reservation matters only to those behind, so the line ends at the last that may begin a game.
            while not self._may_begin(line[-1], free, reserved):
                if line.pop() is active:
                    return
            if (
                self._may_begin(active, free, reserved)
                or self._may_reserve(active, promised) & contested & free
            ):
                yield active
                for bot in () if active.wanted is None else active.schedule.seats(active.wanted):
                    if reserved[str(bot)] and self._is_full(bot, reserved[str(bot)] - 1):
                        promised |= 1 << bot
                    if self._is_full(bot, reserved[str(bot)]):
                        free &= ~(1 << bot)
                    elif reserved[str(bot)] >= max(1, self._max_games(bot) - 1):
                        contested &= ~(1 << bot)  # No more of its seats can be reserved.

    def _priority(self, active: ActiveTournament) -> tuple[bool, int, int, int]:
        """Sort by `goes_first`, then by fewest games in play, then by size. The ladder's count as one."""
        playing, tournament = active.playing, active.tournament
        served = self._on_ladder if tournament.ladder else playing
        return not tournament.goes_first, served, playing, tournament.games_total

    def _may_begin(self, active: ActiveTournament, free: int, reserved: Counter[str]) -> bool:
        """Tell whether enough of its bots have a seat, and can play here, for it to be worth a search."""
        tournament = active.tournament
        ready = active.entrant_bits & free & ~self._snapshot.down_bits
        if active.uploaded_bits:  # These play as they were uploaded, so they are never down.
            must_wait = (
                not self._has_sandbox
                or reserved[PROCESSES]
                or cpu_payer(tournament) in self._snapshot.out_of_cpu
            )
            ready = ready & ~active.uploaded_bits if must_wait else ready | active.uploaded_bits & free
        if tournament.id in self._resting:
            ready |= bits_of(active.withdrawn)
            return active.wanted is not None and not _table_bits(active.schedule, active.wanted) & ~ready
        if active.withdrawn:
            return True  # Some of its games may need no seat at all.
        if tournament.options.format == "gauntlet" and not ready >> next(iter(tournament.entrants)) & 1:
            return False
        return ready.bit_count() >= tournament.options.table_size

    def _may_reserve(self, active: ActiveTournament, promised: int) -> int:
        """Give the bots at which it may reserve a seat, if it is asked."""
        if active.wanted is not None:
            table = _table_bits(active.schedule, active.wanted)
            return 0 if table & promised else table
        return 0 if active.tournament.id in self._resting else active.entrant_bits

    def _is_full(self, bot: int, reserved: int = 0) -> bool:
        return self._snapshot.in_play[str(bot)] + reserved >= self._max_games(bot)

    def _max_games(self, id: int) -> int:
        bot = self._snapshot.find_bot(id)
        return bot.max_games if bot else 0


@lru_cache(maxsize=8192)
def _table_bits(schedule: Schedule | ListedSchedule, number: int) -> int:
    return bits_of(schedule.seats(number))
