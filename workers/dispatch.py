"""Which games to begin next. This only chooses; the store checks the choice and takes the seats.

Every limit is a named counter of games in play, and a game begins only if all of its counters have room.
docs/architecture.md gives the reasons for the rules.

    {bot}                 all of a bot's games
    {bot}/t{tournament}   those in one tournament
    {bot}/a{account}      those that one account can make slow
    {heat}/a{account}     an account's games on one worker
"""

from collections import Counter
from collections.abc import Callable, Iterator
from itertools import islice
from statistics import median_high

from arena.core.model import ADMIN, FORFEITS_TO_GO_DOWN
from arena.core.queue import ActiveTournament, ChosenGame, Limits, QueueSnapshot
from sdk.protocol.wire import DEFAULT_TIMEOUT_MS

WINDOW = 256


def choose(
    snapshot: QueueSnapshot,
    room: int,
    unbegun: Callable[[ActiveTournament], Iterator[int]],
    heat: str,
    capacity: int,
) -> list[ChosenGame]:
    """Choose up to `room` games that can begin together, and update `snapshot` as if they had.

    `unbegun` gives a tournament's games from its cursor on. `heat` names who asks, and `capacity` is how
    many games it can play at once.
    """
    choosers = [
        _TournamentChooser(snapshot, active, unbegun, heat, capacity)
        for active in snapshot.tournaments
        if active.left
    ]
    chosen_games: list[ChosenGame] = []
    while len(chosen_games) < room:
        _sort_by_priority(choosers)
        held: Counter[str] = Counter()
        chosen = next(filter(None, (chooser.next_game(held) for chooser in choosers)), None)
        if chosen is None:
            break
        chosen_games.append(chosen)
        snapshot.in_play.update(chosen.limits.keys())
        chosen.active.playing += 1
        chosen.active.left -= 1
    return chosen_games


def _sort_by_priority(choosers: list["_TournamentChooser"]) -> None:
    """Sort tournaments by fewest games in play, and then by size. All the ladder's count as one."""
    on_ladder = sum(chooser.active.playing for chooser in choosers if chooser.active.tournament.ladder)

    def place(chooser: _TournamentChooser) -> tuple[int, int, int]:
        playing, tournament = chooser.active.playing, chooser.active.tournament
        return on_ladder if tournament.ladder else playing, playing, tournament.games_total

    choosers.sort(key=place)


class _TournamentChooser:
    """Finds the games of one tournament that have seats free."""

    def __init__(
        self,
        snapshot: QueueSnapshot,
        active: ActiveTournament,
        unbegun: Callable[[ActiveTournament], Iterator[int]],
        heat: str,
        capacity: int,
    ) -> None:
        self.active = active
        self._snapshot = snapshot
        self._tournament = tournament = active.tournament
        self._window = self._scan(unbegun, active.wanted)
        self._fair_seats = median_high([snapshot.bots[bot].max_games for bot in tournament.entrants])
        self._is_slow = tournament.options.timeout_ms > DEFAULT_TIMEOUT_MS
        # Games can last for minutes or hours, so an account's must leave some of each worker to the others.
        owner, share = tournament.owner_id, capacity - capacity // 8
        self._worker_share = {} if owner == ADMIN.id else {f"{heat}/a{owner}": share}

    def next_game(self, held: Counter[str]) -> ChosenGame | None:
        """Return a game that can begin. If the wanted one can't, its seats are added to `held`."""
        active = self.active
        if not self._has_room(self._worker_share, held):
            return None
        if active.wanted is not None:
            number, active.wanted = active.wanted, None
            if chosen := self._try(number, held):
                return chosen
        full = {bot for bot in self._tournament.entrants if not self._has_room(self._seat_limits(bot), held)}
        full -= active.withdrawn
        has_no_table = len(self._tournament.entrants) - len(full) < self._tournament.options.table_size
        if has_no_table and active.wanted is not None and not active.withdrawn:
            return None
        for number in self._window:
            if active.wanted is not None and not full.isdisjoint(self._called(active.schedule.seats(number))):
                continue
            if chosen := self._try(number, held):
                return chosen
        return None

    def _scan(
        self, unbegun: Callable[[ActiveTournament], Iterator[int]], wanted: int | None
    ) -> Iterator[int]:
        for number in islice(unbegun(self.active), WINDOW):
            self.active.cursor = (number + 1) % self._tournament.games_total
            if number != wanted:
                yield number

    def _try(self, number: int, held: Counter[str]) -> ChosenGame | None:
        """Return the game if it can begin. If it only lacks seats, it becomes the wanted one, if none is."""
        seats = self.active.schedule.seats(number)
        called = self._called(seats)
        bots = self._snapshot.bots
        if any(bots[bot].status != "active" for bot in called):
            return None
        can_slow_it = self._is_slow or any(bots[bot].owner_id == self._tournament.owner_id for bot in called)
        limits = dict(self._worker_share)
        for bot in called:
            limits |= self._seat_limits(bot) | (self._seat_limit_for_owner(bot) if can_slow_it else {})
        if self._has_room(limits, held):
            return ChosenGame(self.active, number, tuple(bots[bot] for bot in seats), called, limits)
        if self.active.wanted is None:
            self.active.wanted = number
            for bot in called:
                self._hold_seat(bot, held)
        return None

    def _hold_seat(self, bot: int, held: Counter[str]) -> None:
        """Reserve one of the bot's seats for the wanted game, but never its last: the wait may be long."""
        seats, share = self._seat_limits(bot), self._seat_limit_for_owner(bot)
        if held[str(bot)] < _all_but_one(seats[str(bot)]) and self._has_room(share, held):
            held.update((seats | share).keys())

    def _called(self, seats: tuple[int, ...]) -> tuple[int, ...]:
        """Return the bots that the game calls: those not withdrawn, or none if only one is left."""
        if not self.active.withdrawn:
            return seats
        remaining = tuple(bot for bot in seats if bot not in self.active.withdrawn)
        return remaining if len(remaining) >= 2 else ()

    def _seat_limits(self, bot: int) -> Limits:
        most = self._snapshot.bots[bot].max_games
        if streak := self._snapshot.streaks.get(bot):
            # A bot that may have died gets no more games than it takes to find out.
            most = min(most, FORFEITS_TO_GO_DOWN - streak)
        limits = {str(bot): most}
        if most > self._fair_seats and not self._runs_gauntlet(bot):
            # Otherwise a slow bot with many seats would come to sit at everyone's.
            limits[f"{bot}/t{self._tournament.id}"] = self._fair_seats
        return limits

    def _runs_gauntlet(self, bot: int) -> bool:
        return self._tournament.options.format == "gauntlet" and bot == next(iter(self._tournament.entrants))

    def _seat_limit_for_owner(self, bot: int) -> Limits:
        """Limit how many of another owner's bot's seats this tournament's owner may fill.

        An account can make games slow on purpose, so it must always leave that bot one seat.
        """
        account, theirs = self._tournament.owner_id, self._snapshot.bots[bot]
        if account in (ADMIN.id, theirs.owner_id):
            return {}
        return {f"{bot}/a{account}": _all_but_one(theirs.max_games)}

    def _has_room(self, limits: Limits, held: Counter[str]) -> bool:
        in_play = self._snapshot.in_play
        return all(in_play.get(name, 0) + held.get(name, 0) < most for name, most in limits.items())


def _all_but_one(seats: int) -> int:
    return max(1, seats - 1)
