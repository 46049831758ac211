"""The clock that bots are timed by."""

import asyncio
import time
from collections.abc import Callable

TICK_S = 0.01
PAUSE_S = 1.0
_JITTER_S = 0.002  # An idle loop's timers are up to this late, too.


class BotClock:
    """Runs only while our event loop keeps up, so that our own delays are never charged to a bot.

    A timer ticks steadily. From the moment that a tick is overdue until it happens, the clock stands still.
    """

    def __init__(self) -> None:
        self.lag = 0.0
        """How late the loop has lately been, in seconds."""
        self._pauses = 0
        self._loop = asyncio.get_running_loop()
        self._stood = 0.0
        self._alarms: dict[Callable[[], object], float] = {}
        self._wind()

    @property
    def pauses(self) -> int:
        """How often the loop has stood still for over PAUSE_S, counting one that no tick has seen yet."""
        return self._pauses + (time.monotonic() - self._overdue_at > PAUSE_S)

    def now(self) -> float:
        return min(time.monotonic(), self._overdue_at) - self._stood

    def set_alarm(self, when: float, ring: Callable[[], object]) -> None:
        """Call `ring` at the first tick past `when`. This is far cheaper than a timer for each call."""
        self._alarms[ring] = when

    def clear_alarm(self, ring: Callable[[], object]) -> None:
        self._alarms.pop(ring, None)

    def paused_since(self, pauses: int) -> bool:
        return self.pauses > pauses

    def close(self) -> None:
        self._timer.cancel()

    def _wind(self) -> None:
        self._overdue_at = time.monotonic() + TICK_S + _JITTER_S
        self._timer = self._loop.call_later(TICK_S, self._tick)

    def _tick(self) -> None:
        late = max(0.0, time.monotonic() - self._overdue_at)
        self._stood += late
        self.lag += (min(late, PAUSE_S) - self.lag) / 8
        self._pauses += late > PAUSE_S
        self._wind()
        now = self.now()
        for ring in [ring for ring, when in self._alarms.items() if when < now]:
            del self._alarms[ring]
            ring()


class Deadline:
    """`asyncio.timeout` by a BotClock, at a fraction of its cost."""

    __slots__ = ("_clock", "_has_passed", "_task", "_when")

    def __init__(self, clock: BotClock, when: float) -> None:
        self._clock, self._when, self._has_passed = clock, when, False

    def __enter__(self) -> None:
        self._task = asyncio.current_task()
        self._clock.set_alarm(self._when, self)

    def __call__(self) -> None:
        assert self._task
        self._has_passed = self._task.cancel()

    def __exit__(self, error: type[BaseException] | None, *_: object) -> None:
        self._clock.clear_alarm(self)
        # If the task was cancelled from outside as well, that stands.
        if self._has_passed and self._task and not self._task.uncancel() and error is asyncio.CancelledError:
            raise TimeoutError
