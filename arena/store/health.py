"""Stores how checks and probes of bots went. Their forfeits are counted as games are recorded."""

from typing import NamedTuple

from msgspec import json

from arena.core import clock
from arena.store import keys
from arena.store.database import Database


class Probes(NamedTuple):
    """The probes that a down bot has failed."""

    failed: int = 0
    last_at: float = 0


class HealthStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    def mark(self, bot: int, is_up: bool) -> None:
        """Mark a bot up or down. A connected bot stays down unless its connection takes new games."""
        self._database.run("health", bot, "up" if is_up else "down", clock.now())

    def follow_connection(self, bot: int) -> None:
        """Mark a connected bot up if its connection takes new games, and otherwise down."""
        self._database.run("health", bot, "connection", clock.now())

    def probes(self) -> dict[int, Probes]:
        stored = self._database.redis.hgetall(keys.PROBES)
        return {int(bot): json.decode(probes, type=Probes) for bot, probes in stored.items()}

    def seen_at(self, bot: int) -> float:
        return float(self._database.redis.hget(keys.SEEN, bot) or 0)
