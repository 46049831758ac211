"""A worker's room for uploaded bots' processes, as dispatch sees it.

It counts processes and not games, since one process plays all of a bot's games on a worker. No other worker
can take it, so the store doesn't check it as it does the other counters.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping

from arena.core.model import ADMIN
from arena.core.queue import ChosenGame, ProcessKey

PROCESSES = "processes"
"""Among the reserved seats, this says that a game waits for room, and so the uploaded bots behind it do."""


class ProcessRoom:
    def __init__(self, size: int, loaded: Iterable[ProcessKey], playing: Iterable[ChosenGame]) -> None:
        self.size = size
        self.loaded = set(loaded)
        self._in_use: set[ProcessKey] = set()
        self._by_account: defaultdict[int, set[ProcessKey]] = defaultdict(set)
        for chosen in playing:
            self.take(chosen)

    def take(self, chosen: ChosenGame) -> None:
        if keys := chosen.processes.values():
            for counted in (self.loaded, self._in_use, self._by_account[chosen.active.tournament.owner_id]):
                counted.update(keys)

    def fits(self, keys: Collection[ProcessKey]) -> bool:
        return _fit(keys, self._in_use, self.size)

    def fits_share_of(self, account: int, keys: Collection[ProcessKey]) -> bool:
        """An account's games may last for hours, so they must leave half of the room to the others."""
        return account == ADMIN.id or _fit(keys, self._by_account[account], self.size // 2)

    def cheapest_first(
        self, tables: Mapping[int, Iterable[int]], keys: Mapping[int, ProcessKey]
    ) -> list[int]:
        """Sort games by how many processes they would start, since a start costs as much as several games.

        `tables` gives each game's bots, and `keys` each uploaded bot's process. Among games that start as
        many, those come first whose starts would let the most games be played.
        """
        unloaded = frozenset(bot for bot, key in keys.items() if key not in self.loaded)
        starts = {number: unloaded.intersection(bots) for number, bots in tables.items()}
        games = Counter(starts.values())
        return sorted(starts, key=lambda number: (len(starts[number]), -games[starts[number]]))


def _fit(keys: Collection[ProcessKey], counted: set[ProcessKey], most: int) -> bool:
    """A table that is bigger than the room can still be played, by itself."""
    return len(counted) + sum(key not in counted for key in keys) <= max(most, len(keys))
