"""Which games to begin next. This only chooses; the store checks the choice and takes the seats.

Every limit is a named counter of games in play, and a game begins only if all of its counters have room.

    {bot}                 all of a bot's games
    {bot}/t{tournament}   those in one tournament
    {bot}/a{account}      those that one account can make slow
    {heat}/a{account}     an account's games on one worker
    {heat}/t{tournament}  a tournament's games on one worker, or the ladder's, if the worker runs all its bots
    processes             the uploaded bots in one worker's games, which process_room.py counts

Choosing is done here, so that every Lua script does bounded work. These are the rules, and their reasons:

- The contest's tournaments go first, then the one with the fewest games in play, then the smaller. All the
  ladder's count as one. A small tournament must not wait for a big one.
- Each look tries up to WINDOW of a tournament's games, from where the last look ended, so that one bot with
  no free seat doesn't hold up the others.
- The first game that lacks seats becomes *wanted*, and reserves a seat at each of its bots. A table of four
  would otherwise never find its bots all free.
- In one tournament, a bot gets no more seats than the entrants' median `max_games`, unless it runs the
  gauntlet. A slow bot with 256 seats would come to fill everyone else's.
- If an account's games have a long timeout or include its own bot, they leave one seat free at each other
  owner's bot that has several. One account could otherwise keep a rival's bot busy for hours.
- An account's games leave an eighth of each worker free, so that it can't fill every worker. The admin is
  exempt from this rule and the one above.
- A bot that has just forfeited gets only as many games as it has forfeits left before it is down, so that one
  that has died loses as few as possible.
"""

from collections import Counter
from collections.abc import Callable, Container, Iterator
from functools import lru_cache
from itertools import islice
from statistics import median_high

from arena.core.model import ADMIN, FORFEITS_TO_GO_DOWN, BuiltIn
from arena.core.queue import ActiveTournament, ChosenGame, Limits, ProcessKey, QueueSnapshot, cpu_payer
from arena.core.schedule import ListedSchedule, Schedule
from sdk.protocol.wire import DEFAULT_TIMEOUT_MS
from workers.play.process_room import PROCESSES, ProcessRoom
from workers.play.shortlist import Shortlist

WINDOW = 256
LOOKAHEAD = 2048
"""How many games are compared, to find those that start the fewest processes."""
SANDBOX_GAMES = 16
"""Uploaded bots decide one at a time, so more of their games would only take longer to free their room."""
UNDISTURBED_SANDBOX_GAMES = 3
"""While only tournaments that go first are played. With so few, a bot is asked again before it is paused,
which saves a third of the time. Beside other tournaments, they take all that they may."""


@lru_cache(maxsize=16 * LOOKAHEAD)
def _seats_of(schedule: Schedule | ListedSchedule, number: int) -> tuple[int, ...]:
    return schedule.seats(number)


def choose(
    snapshot: QueueSnapshot,
    room: int,
    unbegun: Callable[[ActiveTournament], Iterator[int]],
    heat: str,
    capacity: int,
    processes: ProcessRoom | None = None,
    resting: Container[str] = (),
) -> list[ChosenGame]:
    """Choose up to `room` games that can begin together, and update `snapshot` as if they had.

    `unbegun` gives a tournament's games from its cursor on. `heat` names who asks, and `capacity` is how
    many games it can play at once. Without `processes` it has no sandbox, and gets no uploaded bots. The
    `resting` tournaments were lately searched in vain, so only their wanted games are tried.
    """
    choosers: dict[str, _TournamentChooser] = {}

    def next_game(active: ActiveTournament, reserved: Counter[str]) -> ChosenGame | None:
        id = active.tournament.id
        if id not in choosers:
            games = (lambda _: iter(())) if id in resting else unbegun
            choosers[id] = _TournamentChooser(snapshot, active, games, heat, capacity, processes)
        return choosers[id].next_game(reserved)

    shortlist = Shortlist(snapshot, resting, has_sandbox=processes is not None)
    chosen_games: list[ChosenGame] = []
    while len(chosen_games) < room:
        reserved: Counter[str] = Counter()
        chosen = next(
            filter(None, (next_game(active, reserved) for active in shortlist.in_order(reserved))), None
        )
        if chosen is None:
            break
        chosen_games.append(chosen)
        snapshot.in_play.update(chosen.limits.keys())
        if processes:
            processes.take(chosen)
        chosen.active.playing += 1
        chosen.active.left -= 1
        shortlist.note_begun(chosen)
    return chosen_games


class _TournamentChooser:
    """Finds the games of one tournament that have seats free."""

    def __init__(
        self,
        snapshot: QueueSnapshot,
        active: ActiveTournament,
        unbegun: Callable[[ActiveTournament], Iterator[int]],
        heat: str,
        capacity: int,
        processes: ProcessRoom | None,
    ) -> None:
        self.active = active
        self._snapshot = snapshot
        self._tournament = tournament = active.tournament
        self._bots = snapshot.entrants_of(active)
        self._processes = None if cpu_payer(tournament) in snapshot.out_of_cpu else processes
        self._uploads = {id: key for id, bot in self._bots.items() if (key := ProcessKey.of(tournament, bot))}
        self._built_in = {id for id, bot in self._bots.items() if isinstance(bot.hosting, BuiltIn)}
        self._uploads_wait = False
        self._window = self._scan(unbegun, active.wanted)
        self._fair_seats = median_high([bot.max_games for bot in self._bots.values()])
        self._is_slow = tournament.options.timeout_ms > DEFAULT_TIMEOUT_MS
        # Games can last for minutes or hours, so an account's must leave some of each worker to the others.
        owner, share = tournament.owner_id, capacity - capacity // 8
        self._worker_share = {} if owner == ADMIN.id else {f"{heat}/a{owner}": share}
        if len(self._uploads) + len(self._built_in) == len(self._bots):
            is_undisturbed = all(each.tournament.goes_first for each in snapshot.tournaments)
            most = UNDISTURBED_SANDBOX_GAMES if is_undisturbed else SANDBOX_GAMES
            self._worker_share[f"{heat}/t{'' if tournament.ladder else tournament.id}"] = most

    def next_game(self, reserved: Counter[str]) -> ChosenGame | None:
        """Return a game that can begin. If the wanted one can't, its seats are added to `reserved`."""
        active = self.active
        self._uploads_wait = not self._processes or reserved[PROCESSES] > 0
        if not self._has_room(self._worker_share, reserved) or self._must_all_wait():
            return None
        if active.wanted is not None:
            number, active.wanted = active.wanted, None
            if chosen := self._try(number, reserved):
                return chosen
        full = {
            bot for bot in self._tournament.entrants if not self._has_room(self._seat_limits(bot), reserved)
        }
        full -= active.withdrawn
        has_no_table = len(self._tournament.entrants) - len(full) < self._tournament.options.table_size
        if has_no_table and active.wanted is not None and not active.withdrawn:
            return None
        while not self._must_all_wait() and (number := next(self._window, -1)) >= 0:
            if active.wanted is not None and not full.isdisjoint(self._called(active.schedule.seats(number))):
                continue
            if chosen := self._try(number, reserved):
                return chosen
        return None

    def _must_all_wait(self) -> bool:
        """Tell whether uploaded bots can't begin a game now, and every game has one."""
        has_no_table = len(self._bots) - len(self._uploads) < self._tournament.options.table_size
        return self._uploads_wait and has_no_table and not self.active.withdrawn

    def _scan(
        self, unbegun: Callable[[ActiveTournament], Iterator[int]], wanted: int | None
    ) -> Iterator[int]:
        """Give games to try: in their order, or if the bots can't all stay loaded, the cheapest first."""
        room, uploads = self._processes, self._uploads
        if room and len(uploads) > room.size // 2 and not room.loaded.issuperset(uploads.values()):
            tables = {n: _seats_of(self.active.schedule, n) for n in islice(unbegun(self.active), LOOKAHEAD)}
            yield from (number for number in room.cheapest_first(tables, uploads) if number != wanted)
            if tables:
                self.active.cursor = (next(reversed(tables)) + 1) % self._tournament.games_total
            return
        for number in islice(unbegun(self.active), WINDOW):
            self.active.cursor = (number + 1) % self._tournament.games_total
            if number != wanted:
                yield number

    def _try(self, number: int, reserved: Counter[str]) -> ChosenGame | None:
        """Return the game if it can begin. If it only lacks seats, it becomes the wanted one, if none is."""
        seats = self.active.schedule.seats(number)
        called = self._called(seats)
        bots, uploads = self._bots, [self._uploads[bot] for bot in called if bot in self._uploads]
        if any(bots[bot].status != "active" for bot in called) or (uploads and self._uploads_wait):
            return None
        can_slow_it = self._is_slow or any(bots[bot].owner_id == self._tournament.owner_id for bot in called)
        limits = dict(self._worker_share)
        for bot in called:
            limits |= self._seat_limits(bot) | (self._seat_limit_for_owner(bot) if can_slow_it else {})
        if self._has_room(limits, reserved) and (not uploads or self._has_processes(uploads, reserved)):
            return ChosenGame(self.active, number, tuple(bots[bot] for bot in seats), called, limits)
        if self.active.wanted is None:
            self.active.wanted = number
            if self._is_next_in_line(called, reserved):
                for bot in called:
                    self._reserve_seat(bot, reserved)
        return None

    def _is_next_in_line(self, called: tuple[int, ...], reserved: Counter[str]) -> bool:
        """Tell whether no game ahead waits for the next seat that one of these bots frees.

        If one does, this game is far from beginning, and the seats that it reserved would only stand empty.
        """
        in_play = self._snapshot.in_play
        return all(
            not reserved[str(bot)] or in_play[str(bot)] + reserved[str(bot)] <= self._bots[bot].max_games
            for bot in called
        )

    def _has_processes(self, uploads: list[ProcessKey], reserved: Counter[str]) -> bool:
        """Tell whether there is room for these. If not, the games behind wait, so that some is freed."""
        assert self._processes
        if not self._processes.fits_share_of(self._tournament.owner_id, uploads):
            self._uploads_wait = True
        elif not self._processes.fits(uploads):
            self._uploads_wait, reserved[PROCESSES] = True, 1
        return not self._uploads_wait

    def _reserve_seat(self, bot: int, reserved: Counter[str]) -> None:
        """Reserve one of the bot's seats for the wanted game, but never its last: the wait may be long."""
        seats, share = self._seat_limits(bot), self._seat_limit_for_owner(bot)
        if reserved[str(bot)] < _all_but_one(seats[str(bot)]) and self._has_room(share, reserved):
            reserved.update((seats | share).keys())

    def _called(self, seats: tuple[int, ...]) -> tuple[int, ...]:
        """Return the bots that the game calls: those not withdrawn, or none if only one is left."""
        if not self.active.withdrawn:
            return seats
        remaining = tuple(bot for bot in seats if bot not in self.active.withdrawn)
        return remaining if len(remaining) >= 2 else ()

    def _seat_limits(self, bot: int) -> Limits:
        most = self._bots[bot].max_games
        if (streak := self._snapshot.streaks.get(bot)) and bot not in self._uploads:
            # A bot that may have died gets no more games than it takes to find out.
            most = min(most, FORFEITS_TO_GO_DOWN - streak)
        limits = {str(bot): most}
        if most > self._fair_seats and not self._runs_gauntlet(bot) and bot not in self._built_in:
            # Otherwise a slow bot with many seats would come to sit at everyone's.
            limits[f"{bot}/t{self._tournament.id}"] = self._fair_seats
        return limits

    def _runs_gauntlet(self, bot: int) -> bool:
        return self._tournament.options.format == "gauntlet" and bot == next(iter(self._tournament.entrants))

    def _seat_limit_for_owner(self, bot: int) -> Limits:
        """Limit how many of another owner's bot's seats this tournament's owner may fill.

        An account can make games slow on purpose, so it must always leave that bot one seat.
        """
        account, theirs = self._tournament.owner_id, self._bots[bot]
        if account in (ADMIN.id, theirs.owner_id):
            return {}
        return {f"{bot}/a{account}": _all_but_one(theirs.max_games)}

    def _has_room(self, limits: Limits, reserved: Counter[str]) -> bool:
        in_play = self._snapshot.in_play
        return all(in_play.get(name, 0) + reserved.get(name, 0) < most for name, most in limits.items())


def _all_but_one(seats: int) -> int:
    return max(1, seats - 1)
