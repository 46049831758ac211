"""Gives the contest's services its part of an arena's store."""

from arena.contest.store import ContestStore
from arena.service.context import Arena


def store_of(arena: Arena) -> ContestStore:
    return ContestStore(arena.store)
