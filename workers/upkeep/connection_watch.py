"""Keeps connected bots' status true to their connections, where the API could not.

An API process marks a bot up or down as its socket opens or closes. It can't when it has died, or during a
backup, and a restore brings back statuses but no sockets.
"""

from dataclasses import dataclass

from arena.core.model import Connected
from arena.core.queue import QueueSnapshot
from arena.store import Store
from arena.store.connections import ConnectionStore, StoredConnection

RECONNECT_WITHIN_S = 15
"""How long a bot has to come back after the arena lost its socket, counted while the API is up."""


@dataclass(frozen=True)
class Absences:
    """The connected bots that can't begin a game."""

    bots: frozenset[int] = frozenset()
    excused: frozenset[int] = frozenset()
    """Those that an outage of the arena's keeps away, so that waiting for them uses none of their grace."""


class ConnectionWatch:
    def __init__(self, store: Store) -> None:
        self._health = store.health
        self._connections = ConnectionStore(store.database)
        self._lost_s: dict[StoredConnection, float] = {}
        """The connections whose API process is gone, each with how long its bot has had to reconnect."""

    def update(self, snapshot: QueueSnapshot, seconds: float) -> Absences:
        """Bring statuses up to date, `seconds` after the last time."""
        stored = self._connections.all()
        were_lost = {connection.bot for connection in self._lost_s}
        self._lost_s = {
            connection: self._lost_s.get(connection, 0) + seconds if stored.servers else 0
            for connection in stored.by_bot.values()
            if connection.server not in stored.servers
        }
        for lost, lost_s in self._lost_s.items():
            if lost_s > RECONNECT_WITHIN_S:
                self._connections.remove(lost)

        absent = set()
        for bot in snapshot.bots.values():
            if isinstance(bot.hosting, Connected) and not bot.has_left:
                connection = stored.by_bot.get(bot.id)
                is_ready = (
                    connection is not None
                    and connection.server in stored.servers
                    and not connection.draining
                    and connection.code_digest == bot.hosting.code_digest
                )
                if not is_ready:
                    absent.add(bot.id)
                # One that is down though it is ready has forfeited too often, and must answer a probe.
                if (bot.id in were_lost and bot.down) if is_ready else not bot.down:
                    self._health.follow_connection(bot.id)
        excused = were_lost | {lost.bot for lost in self._lost_s} | (set() if stored.servers else absent)
        return Absences(frozenset(absent), frozenset(excused))
