"""Gives a worker to one uploaded bot's decision at a time, and shares its time fairly."""

import asyncio
import time
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Self

FIRST_WEIGHT = 9
"""How many seconds the games that go first get for each that other games do, while both are waiting."""

_SLOW_S = 0.01
_EXPECTED_FOR_S = 0.25
_LOOK_AGAIN_S = 0.02


@dataclass(eq=False)
class TimeShare:
    """A node whose children share its time: games that go first and others, then accounts, then bots."""

    parent: Self | None = None
    weight: float = 1
    used_s: float = 0
    floor_s: float = 0
    """What its children count as having used at least, so that none saves up time by being away."""
    last_turn_s: float = 0

    def __post_init__(self) -> None:
        self.lineage: tuple[TimeShare, ...] = (*self.parent.lineage, self) if self.parent else ()
        self._children: dict[Hashable, TimeShare] = {}

    def child(self, name: Hashable, weight: float = 1) -> "TimeShare":
        if name not in self._children:
            self._children[name] = TimeShare(self, weight)
        return self._children[name]

    def priority(self) -> list[float]:
        """Give a key by which whoever is owed the most sorts first."""
        return [max(share.used_s, share.parent.floor_s) for share in self.lineage if share.parent]

    def charge(self, seconds: float) -> None:
        share = self
        while parent := share.parent:
            parent.floor_s = max(share.used_s, parent.floor_s)
            share.used_s = parent.floor_s + seconds / share.weight
            share = parent


class Turns:
    """The next turn goes to the waiting bot that has had the least time, by account and then by bot.

    A quick bot's game is often between two requests, and a slow bot that took the turn at each such moment
    would get nearly all the time. So the turn is kept free for a game that has just had one, if its bot is
    owed more than the slow one. The wait counts as that bot's time.
    """

    def __init__(self) -> None:
        self._root = TimeShare()
        self._waiting: dict[asyncio.Future[None], TimeShare] = {}
        self._expected: dict[Hashable, tuple[float, Sequence[TimeShare]]] = {}
        """The games that will soon ask again: until when, and for which bots. The oldest comes first."""
        self._holder: TimeShare | None = None
        self._kept_for: TimeShare | None = None
        self._since = 0.0
        self._timer: asyncio.TimerHandle | None = None

    def share_of(self, goes_first: bool, account: int, bot: int) -> TimeShare:
        return self._root.child(goes_first, FIRST_WEIGHT if goes_first else 1).child(account).child(bot)

    def stop_expecting(self, game: Hashable) -> None:
        """Note that a game has its next request for an uploaded bot."""
        self._expected.pop(game, None)

    async def take(self, bot: TimeShare) -> None:
        """Wait for the turn. Then `give_back` must follow."""
        turn = asyncio.get_running_loop().create_future()
        self._waiting[turn] = bot
        self._pass_on()
        try:
            await turn
        except asyncio.CancelledError:
            if not turn.cancelled():
                self._holder = None
            self._waiting.pop(turn, None)
            self._pass_on()
            raise

    def give_back(self, game: Hashable, bots: Sequence[TimeShare]) -> None:
        """End the turn. `bots` are all of the game's uploaded ones."""
        assert self._holder
        now = time.monotonic()
        self._holder.last_turn_s = now - self._since
        self._holder.charge(now - self._since)
        self._holder = None
        self._expected[game] = now + _EXPECTED_FOR_S, bots
        while self._expected[oldest := next(iter(self._expected))][0] < now:
            del self._expected[oldest]
        self._pass_on()

    def _pass_on(self) -> None:
        if self._holder:
            return
        now = time.monotonic()
        if self._kept_for and self._timer:
            self._timer.cancel()
            self._kept_for.charge(now - self._since)
        self._since, self._kept_for = now, None
        turns = [turn for turn in self._waiting if not turn.cancelled()]
        if not turns:
            return
        turn = turns[0] if len(turns) == 1 else min(turns, key=lambda turn: self._waiting[turn].priority())
        self._kept_for = self._owed_more_than(self._waiting[turn], now)
        if self._kept_for:
            self._timer = turn.get_loop().call_later(_LOOK_AGAIN_S, self._pass_on)
        else:
            self._holder = self._waiting.pop(turn)
            turn.set_result(None)

    def _owed_more_than(self, bot: TimeShare, now: float) -> TimeShare | None:
        """Find a much quicker bot that is expected soon, and whose turn it would be if it were waiting."""
        if bot.last_turn_s < _SLOW_S:
            return None
        expected = (other for until, bots in self._expected.values() if until > now for other in bots)
        quicker = (other for other in expected if 2 * other.last_turn_s < bot.last_turn_s)
        first = min(quicker, key=TimeShare.priority, default=None)
        return first if first and first.priority() < bot.priority() else None
