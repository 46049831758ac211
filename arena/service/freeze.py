"""Freezes the arena at a deadline, and thaws it."""

from msgspec.structs import replace

from arena.core import clock
from arena.core.model import StoredFreeze, as_datetime
from arena.service.context import Arena
from sdk.api_replies.accounts import Freeze


def in_force(arena: Arena) -> StoredFreeze | None:
    """Give the deadline that has frozen the arena, if one has."""
    return _in_force(arena.store.freeze.get())


def view(arena: Arena) -> Freeze:
    stored = arena.store.freeze.get()
    if frozen := _in_force(stored):
        next_at = as_datetime(frozen.next.at) if frozen.next else None
        return Freeze(True, frozen.reason, as_datetime(frozen.at), next_at)
    return Freeze(False, stored.reason, as_datetime(stored.at)) if stored else Freeze(False)


def freeze(arena: Arena, reason: str, at: float | None) -> None:
    """Set the deadline, or with None freeze now. This never thaws: a later deadline waits behind a freeze."""

    def changed(stored: StoredFreeze | None) -> StoredFreeze:
        frozen, new = _in_force(stored), StoredFreeze(reason, clock.now() if at is None else at)
        if frozen is None:
            return new
        return replace(new, next=frozen.next) if _in_force(new) else replace(frozen, next=new)

    arena.store.freeze.update(changed)


def thaw(arena: Arena) -> None:
    """End the freeze, and leave the next deadline standing. If it is not frozen, call the deadline off."""
    arena.store.freeze.update(lambda stored: frozen.next if (frozen := _in_force(stored)) else None)


def _in_force(stored: StoredFreeze | None) -> StoredFreeze | None:
    if stored is None or stored.at > clock.now():
        return None
    return _in_force(stored.next) or stored
