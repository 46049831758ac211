"""Stores a contest's people and teams, whether sign-up is open, and the log of what staff did."""

from arena.store.database import Database


class RosterStore:
    def __init__(self, database: Database) -> None:
        self._database = database
