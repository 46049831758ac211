"""How many more games a heat can take on."""

import time

MOST_LAG_S = 0.01
"""A loop later than this has all the games that it can play: more would only slow each of them."""
RETRY_S = 5.0

_BATCH = 32
_ALWAYS_ROOM_FOR = 8


class Throttle:
    def __init__(self, capacity: int) -> None:
        self._capacity = self._ceiling = capacity
        self._had_room_at = time.monotonic()

    def room(self, playing: int, lag_s: float) -> int:
        ceiling = self._ceiling if lag_s <= MOST_LAG_S else min(self._ceiling, _ALWAYS_ROOM_FOR)
        if ceiling <= playing < self._capacity and time.monotonic() > self._had_room_at + RETRY_S:
            # The games in play may last for hours, and all the others must not wait for them.
            ceiling = playing + 1
            self._ceiling = max(self._ceiling, ceiling)
        if playing < ceiling:
            self._had_room_at = time.monotonic()
        return min(_BATCH, ceiling - playing)

    def open(self) -> None:
        """A game has been played to its end."""
        self._ceiling = min(self._ceiling + 1, self._capacity)

    def cut(self, playing: int) -> None:
        """Our own trouble has spoiled a game. Whatever we ran short of, we have enough for fewer."""
        self._ceiling = max(1, playing * 3 // 4)
        self._had_room_at = time.monotonic()
