"""Freezes the arena at a deadline, and thaws it."""

import time

from msgspec import Struct
from msgspec.structs import replace

from arena.core.model import StoredFreeze
from arena.service.context import Arena


class FreezeView(Struct, frozen=True):
    frozen: bool
    reason: str | None = None
    at: float | None = None
    next_at: float | None = None
    """While frozen: the deadline that will stand once the arena is thawed."""


def in_force(arena: Arena) -> StoredFreeze | None:
    """Give the deadline that has frozen the arena, if one has."""
    return _in_force(arena.store.freeze.get())


def view(arena: Arena) -> FreezeView:
    stored = arena.store.freeze.get()
    if frozen := _in_force(stored):
        return FreezeView(True, frozen.reason, frozen.at, frozen.next.at if frozen.next else None)
    return FreezeView(False, stored.reason, stored.at) if stored else FreezeView(False)


def freeze(arena: Arena, reason: str, at: float | None) -> None:
    """Set the deadline, or with None freeze now. This never thaws: a later deadline waits behind a freeze."""

    def changed(stored: StoredFreeze | None) -> StoredFreeze:
        frozen, new = _in_force(stored), StoredFreeze(reason, time.time() if at is None else at)
        if frozen is None:
            return new
        return replace(new, next=frozen.next) if _in_force(new) else replace(frozen, next=new)

    arena.store.freeze.update(changed)


def thaw(arena: Arena) -> None:
    """End the freeze, and leave the next deadline standing. If it is not frozen, call the deadline off."""
    arena.store.freeze.update(lambda stored: frozen.next if (frozen := _in_force(stored)) else None)


def _in_force(stored: StoredFreeze | None) -> StoredFreeze | None:
    if stored is None or stored.at > time.time():
        return None
    return _in_force(stored.next) or stored
