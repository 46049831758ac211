"""Notices when this worker is cut off from the network, so that no bot is blamed for what it didn't hear.

A long cut ends the heat's lease, and its games are played again for that reason. This is for a shorter one.
"""

import math
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress

from arena.store.redis_errors import REDIS_ERRORS

PING_EVERY_S = 0.1
ANSWER_WITHIN_S = 0.2
"""TCP waits this long before it sends a lost packet again, so a ping that meets a cut takes longer."""

_CUTS_KEPT = 1000

Span = tuple[float, float]
"""A start and an end, by `time.monotonic()`."""


class LinkWatch:
    """Takes the link for cut whenever Redis doesn't answer a ping promptly."""

    def __init__(self, ping: Callable[[], object]) -> None:
        self._ping = ping
        self._turn = threading.Lock()
        self._answered_at = -math.inf
        """When the last ping that was answered promptly was sent."""
        self._cuts: deque[Span] = deque(maxlen=_CUTS_KEPT)

    @contextmanager
    def watching(self) -> Iterator[None]:
        has_ended = threading.Event()

        def watch() -> None:
            while not has_ended.is_set():
                with suppress(*REDIS_ERRORS):
                    self._try_link()
                has_ended.wait(PING_EVERY_S)

        threading.Thread(target=watch, name="link watch", daemon=True).start()
        try:
            yield
        finally:
            has_ended.set()

    def was_cut_during(self, spans: Sequence[Span]) -> bool:
        """Tell whether the link was cut in any of these. Raises one of REDIS_ERRORS if it still is."""
        if not spans:
            return False
        self._try_link()  # A cut may have begun since the last ping.
        cuts = list(self._cuts)
        return any(cut_at < end and start < mended_at for cut_at, mended_at in cuts for start, end in spans)

    def _try_link(self) -> None:
        with self._turn:
            sent_at, is_prompt = time.monotonic(), False
            try:
                self._ping()
                is_prompt = time.monotonic() < sent_at + ANSWER_WITHIN_S
            finally:
                if is_prompt:
                    self._answered_at = sent_at
                else:
                    self._cuts.append((self._answered_at, time.monotonic()))
