"""The clock that bots are timed by."""

import asyncio
import sys
import time
from collections.abc import Callable

TICK_S = 0.01
PAUSE_S = 1.0


def _timer_slack_s() -> float:
    """Return how late a timer may fire on an idle loop. Windows looks at its timers only every 15.6 ms."""
    return 0.018 if sys.platform == "win32" else 0.002


class BotClock:
    """A clock that runs only while our event loop keeps up, so that our delays are never charged to a bot.

    A timer ticks steadily. From the moment that a tick is overdue until it happens, the clock stands still.
    It reads `perf_counter`, because on Windows `monotonic` moves in steps of 15.6 ms before Python 3.13.
    """

    def __init__(self) -> None:
        self.lag = 0.0
        """How late the loop has lately been, in seconds."""
        self._pauses = 0
        self._slack_s = _timer_slack_s()
        self._loop = asyncio.get_running_loop()
        self._stopped_s = 0.0
        self._alarms: dict[Callable[[], object], float] = {}
        self._schedule_tick()

    @property
    def pauses(self) -> int:
        """How often the loop has stood still for over PAUSE_S, counting one that no tick has seen yet."""
        return self._pauses + (time.perf_counter() - self._overdue_at > PAUSE_S)

    def now(self) -> float:
        return min(time.perf_counter(), self._overdue_at) - self._stopped_s

    def until_tick_s(self) -> float:
        """How long the loop can be kept waiting without making the clock late."""
        return self._overdue_at - self._slack_s - time.perf_counter()

    def set_alarm(self, when: float, callback: Callable[[], object]) -> None:
        """Call `callback` at the first tick past `when`. This is far cheaper than a timer for each call."""
        self._alarms[callback] = when

    def clear_alarm(self, callback: Callable[[], object]) -> None:
        self._alarms.pop(callback, None)

    def paused_since(self, pauses: int) -> bool:
        return self.pauses > pauses

    def close(self) -> None:
        self._timer.cancel()

    def _schedule_tick(self) -> None:
        self._overdue_at = time.perf_counter() + TICK_S + self._slack_s
        self._timer = self._loop.call_later(TICK_S, self._tick)

    def _tick(self) -> None:
        late = max(0.0, time.perf_counter() - self._overdue_at)
        self._stopped_s += late
        self.lag += (min(late, PAUSE_S) - self.lag) / 8
        self._pauses += late > PAUSE_S
        self._schedule_tick()
        now = self.now()
        for callback in [callback for callback, when in self._alarms.items() if when < now]:
            del self._alarms[callback]
            callback()


class Deadline:
    """Raises TimeoutError in a `with` block at a BotClock's time: a cheaper `asyncio.timeout`."""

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
