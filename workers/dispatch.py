"""Which games to begin next. This only chooses; the store checks the choice and takes the seats.

Every limit is a named counter of games in play, and a game begins only if all of its counters have room.
docs/architecture.md gives the reasons for the rules.

    {bot}                 all of a bot's games
    {bot}/t{tournament}   those in one tournament
    {bot}/a{account}      those that one account can drag out
    {heat}/a{account}     an account's games on one worker
"""

from collections import Counter
from collections.abc import Callable, Iterator
from itertools import islice
from statistics import median_high

from arena.core.model import ADMIN, FORFEITS_TO_GO_DOWN
from arena.core.queue import Board, Entry, Limits, Pick
from sdk.protocol.wire import DEFAULT_TIMEOUT_MS

WINDOW = 256


def choose(
    board: Board, room: int, unbegun: Callable[[Entry], Iterator[int]], heat: str, capacity: int
) -> list[Pick]:
    """Up to `room` games that can begin together. The board is brought up to date as if they had.

    `unbegun` gives a tournament's games from its cursor on. `heat` names who asks, and `capacity` is how
    many games it can play at once.
    """
    lines = [_Line(board, entry, unbegun, heat, capacity) for entry in board.entries if entry.left]
    picks: list[Pick] = []
    while len(picks) < room:
        _sort_by_need(lines)
        held: Counter[str] = Counter()
        pick = next(filter(None, (line.next_game(held) for line in lines)), None)
        if pick is None:
            break
        picks.append(pick)
        board.in_play.update(pick.limits.keys())
        pick.entry.playing += 1
        pick.entry.left -= 1
    return picks


def _sort_by_need(lines: list["_Line"]) -> None:
    """The fewest games in play come first, and then the smaller. All the ladder's count as one."""
    on_ladder = sum(line.entry.playing for line in lines if line.entry.tournament.ladder)

    def place(line: _Line) -> tuple[int, int, int]:
        playing, tournament = line.entry.playing, line.entry.tournament
        return on_ladder if tournament.ladder else playing, playing, tournament.games_total

    lines.sort(key=place)


class _Line:
    """One tournament's games, waiting for seats."""

    def __init__(
        self, board: Board, entry: Entry, unbegun: Callable[[Entry], Iterator[int]], heat: str, capacity: int
    ) -> None:
        self.entry = entry
        self._board = board
        self._tournament = tournament = entry.tournament
        self._window = self._scan(unbegun, entry.wanted)
        self._fair_seats = median_high([board.bots[bot].max_games for bot in tournament.entrants])
        self._is_slow = tournament.options.timeout_ms > DEFAULT_TIMEOUT_MS
        # Games can last for minutes or hours, so an account's must leave some of each worker to the others.
        owner, share = tournament.owner_id, capacity - capacity // 8
        self._worker_share = {} if owner == ADMIN.id else {f"{heat}/a{owner}": share}

    def next_game(self, held: Counter[str]) -> Pick | None:
        """A game that can begin. If the wanted one can't, its seats are added to `held`."""
        entry = self.entry
        if not self._has_room(self._worker_share, held):
            return None
        if entry.wanted is not None:
            number, entry.wanted = entry.wanted, None
            if pick := self._try(number, held):
                return pick
        full = {bot for bot in self._tournament.entrants if not self._has_room(self._seat_limits(bot), held)}
        full -= entry.withdrawn
        has_no_table = len(self._tournament.entrants) - len(full) < self._tournament.options.table_size
        if has_no_table and entry.wanted is not None and not entry.withdrawn:
            return None
        for number in self._window:
            if entry.wanted is not None and not full.isdisjoint(self._called(entry.schedule.seats(number))):
                continue
            if pick := self._try(number, held):
                return pick
        return None

    def _scan(self, unbegun: Callable[[Entry], Iterator[int]], wanted: int | None) -> Iterator[int]:
        for number in islice(unbegun(self.entry), WINDOW):
            self.entry.cursor = (number + 1) % self._tournament.games_total
            if number != wanted:
                yield number

    def _try(self, number: int, held: Counter[str]) -> Pick | None:
        """The game, if it can begin. If it only lacks seats and none is wanted, it becomes the wanted one."""
        seats = self.entry.schedule.seats(number)
        called = self._called(seats)
        bots = self._board.bots
        if any(bots[bot].status != "active" for bot in called):
            return None
        can_drag = self._is_slow or any(bots[bot].owner_id == self._tournament.owner_id for bot in called)
        limits = dict(self._worker_share)
        for bot in called:
            limits |= self._seat_limits(bot) | (self._bot_share(bot) if can_drag else {})
        if self._has_room(limits, held):
            return Pick(self.entry, number, tuple(bots[bot] for bot in seats), called, limits)
        if self.entry.wanted is None:
            self.entry.wanted = number
            for bot in called:
                self._hold_seat(bot, held)
        return None

    def _hold_seat(self, bot: int, held: Counter[str]) -> None:
        """A game may wait for as long as the slowest game lasts, so waiting too leaves the bot a seat."""
        seats, share = self._seat_limits(bot), self._bot_share(bot)
        if held[str(bot)] < _all_but_one(seats[str(bot)]) and self._has_room(share, held):
            held.update((seats | share).keys())

    def _called(self, seats: tuple[int, ...]) -> tuple[int, ...]:
        if not self.entry.withdrawn:
            return seats
        remaining = tuple(bot for bot in seats if bot not in self.entry.withdrawn)
        return remaining if len(remaining) >= 2 else ()

    def _seat_limits(self, bot: int) -> Limits:
        most = self._board.bots[bot].max_games
        if streak := self._board.streaks.get(bot):
            # A bot that may have died stakes no more games than it takes to find out.
            most = min(most, FORFEITS_TO_GO_DOWN - streak)
        limits = {str(bot): most}
        if most > self._fair_seats and not self._runs_gauntlet(bot):
            # Otherwise a slow bot with many seats would come to sit at everyone's.
            limits[f"{bot}/t{self._tournament.id}"] = self._fair_seats
        return limits

    def _runs_gauntlet(self, bot: int) -> bool:
        return self._tournament.options.format == "gauntlet" and bot == next(iter(self._tournament.entrants))

    def _bot_share(self, bot: int) -> Limits:
        """What an account can drag out, by the clock or by its own bot, leaves another's bot a seat."""
        account, theirs = self._tournament.owner_id, self._board.bots[bot]
        if account in (ADMIN.id, theirs.owner_id):
            return {}
        return {f"{bot}/a{account}": _all_but_one(theirs.max_games)}

    def _has_room(self, limits: Limits, held: Counter[str]) -> bool:
        in_play = self._board.in_play
        return all(in_play.get(name, 0) + held.get(name, 0) < most for name, most in limits.items())


def _all_but_one(seats: int) -> int:
    return max(1, seats - 1)
