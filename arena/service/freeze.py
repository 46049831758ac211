"""Freezing the arena at a deadline."""

import time

from arena.core.model import StoredFreeze
from arena.service.context import Arena


def in_force(arena: Arena) -> StoredFreeze | None:
    freeze = arena.store.freeze.get()
    return freeze if freeze and freeze.at <= time.time() else None


def shown(arena: Arena) -> dict[str, object]:
    freeze = arena.store.freeze.get()
    if freeze is None:
        return {"frozen": False, "reason": None, "at": None}
    return {"frozen": freeze.at <= time.time(), "reason": freeze.reason, "at": freeze.at}


def freeze(arena: Arena, reason: str, at: float | None) -> None:
    arena.store.freeze.set(StoredFreeze(reason, time.time() if at is None else at))


def thaw(arena: Arena) -> None:
    arena.store.freeze.set(None)
