"""Times one piece of a process's work, such as a decision: by the wall, or by what it is charged."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from sdk.transports.clock import BotClock
from sdk.transports.process.child import ChildProcess

LOOK_EVERY_S = 0.005
MOST_STRETCH = 10
"""However busy the machine is, work takes at most so many times what it is charged."""

ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "RAYON_NUM_THREADS", "GOMAXPROCS"), "1"
)
"""The environment for a bot that is charged. Left alone, these libraries start a thread for each core."""


class Stopwatch:
    """Counts wall time, as the arena does for a bot that it reaches over the network."""

    def __init__(self, clock: BotClock) -> None:
        self._clock = clock
        self._started_at = clock.now()

    def start(self) -> None:
        self._started_at = self._clock.now()

    def elapsed_s(self) -> float:
        """Give the time since `start`, while the work goes on."""
        return self._clock.now() - self._started_at

    def stop(self) -> float:
        """Give the time since `start`, now that the work is done."""
        return self.elapsed_s()

    @contextmanager
    def alarm(self, elapsed_s: float, wake: Callable[[], object]) -> Iterator[None]:
        """Inside `with`, call `wake` when so much time has elapsed, or earlier for another reading."""
        self._clock.set_alarm(self._started_at + elapsed_s, wake)
        try:
            yield
        finally:
            self._clock.clear_alarm(wake)


class _Span(NamedTuple):
    """How the time from one look to the next was spent."""

    cpu_s: float
    unhindered_s: float
    """Its wall time, less the waits for a core that ended in it."""
    is_ready: bool
    """Whether a thread had work to do at its end. A wait that has not ended yet shows only in this."""


class ChargingStopwatch(Stopwatch):
    """Counts the CPU time of a process and all that it started, and the time for which they all slept.

    So a busy machine costs a bot nothing, and more cores gain it nothing. The kernel counts no sleep, so that
    is found by looking at the processes every LOOK_EVERY_S. Work that is done sooner than that is charged its
    wall time, or its CPU time if that is more, since a look takes as long as a quick decision.
    """

    def __init__(self, clock: BotClock, child: ChildProcess) -> None:
        super().__init__(clock)
        self._child, self._usage = child, child.usage
        self._loop = asyncio.get_running_loop()
        self._looked_at = self._counted_until = self._started_at
        self._counted_cpu_s = self._charged_s = 0.0

    def start(self) -> None:
        if self._clock.now() - self._looked_at > LOOK_EVERY_S:
            self._usage.look()
            self._looked_at = self._clock.now()
        super().start()
        self._counted_until, self._counted_cpu_s, self._charged_s = self._started_at, self._usage.cpu_s(), 0

    def elapsed_s(self) -> float:
        if self._clock.now() - self._counted_until > LOOK_EVERY_S / 2:
            span = self._look()
            # One that has replied, or has filled a pipe with its prints, is waiting for us.
            is_asleep = not (span.is_ready or self._child.has_unread_output())
            self._charged_s += max(span.cpu_s, span.unhindered_s) if is_asleep else span.cpu_s
        return max(self._charged_s, super().elapsed_s() / MOST_STRETCH)

    def stop(self) -> float:
        wall_s = super().elapsed_s()
        if wall_s < LOOK_EVERY_S and self._counted_until == self._started_at:
            return max(wall_s, self._usage.cpu_s() - self._counted_cpu_s)
        span = self._look()
        # If this look comes later than the next was due, the delay is ours.
        self._charged_s += max(span.cpu_s, min(span.unhindered_s, LOOK_EVERY_S))
        return max(self._charged_s, wall_s / MOST_STRETCH)

    @contextmanager
    def alarm(self, elapsed_s: float, wake: Callable[[], object]) -> Iterator[None]:
        timer = self._loop.call_later(LOOK_EVERY_S, wake)
        try:
            yield
        finally:
            timer.cancel()

    def _look(self) -> _Span:
        now, look, cpu_s = self._clock.now(), self._usage.look(), self._usage.cpu_s()
        span = _Span(cpu_s - self._counted_cpu_s, now - self._counted_until - look.core_wait_s, look.is_ready)
        self._looked_at = self._counted_until = now
        self._counted_cpu_s = cpu_s
        return span
