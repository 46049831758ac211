"""Limits work that ties up a thread for long, so that no one can use it to stall the API."""

import threading
from collections import Counter
from collections.abc import Hashable, Iterator
from contextlib import contextmanager

from arena.core.errors import TooMany


class ConcurrencyLimit:
    def __init__(self, work: str, each: int, in_all: int) -> None:
        self._work, self._each, self._in_all = work, each, in_all
        self._inside: Counter[Hashable] = Counter()
        self._lock = threading.Lock()

    @contextmanager
    def admit(self, who: Hashable) -> Iterator[None]:
        """Let the work begin, or raise TooMany at once: waiting would take a thread too."""
        with self._lock:
            if self._inside[who] >= self._each or self._inside.total() >= self._in_all:
                raise TooMany(f"Too many {self._work} are under way. Try again shortly.", retry_after_s=5)
            self._inside[who] += 1
        try:
            yield
        finally:
            with self._lock:
                self._inside -= Counter([who])
