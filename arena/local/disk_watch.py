"""Tells the operator when the data folder's disk is filling, and holds Redis back while it is full."""

import logging
import time
from pathlib import Path

from arena.store.disk import disk_space

_LOOK_EVERY_S = 1
_REMIND_EVERY_S = 600

log = logging.getLogger(__name__)


class DiskWatch:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._state = "fine"
        self._look_at = self._remind_at = 0.0

    def has_room(self) -> bool:
        """Tell whether Redis could write. Started on a full disk, it would exit again at its first write."""
        self._look()
        return self._state != "full"

    def poll(self) -> None:
        if time.monotonic() >= self._look_at:
            self._look()

    def _look(self) -> None:
        now = time.monotonic()
        self._look_at = now + _LOOK_EVERY_S
        try:
            space = disk_space(self._folder)
        except OSError:
            return
        before, self._state = self._state, "full" if space.is_full else "low" if space.is_low else "fine"
        if self._state == before and (before == "fine" or now < self._remind_at):
            return
        self._remind_at, disk = now + _REMIND_EVERY_S, f"The disk that holds {self._folder}"
        if space.is_full:
            log.error("%s is full. Make room on it, and the arena goes on by itself. Nothing is lost.", disk)
        elif space.is_low:
            log.warning("%s is nearly full: %.0f MB are left. Make room on it.", disk, space.free_bytes / 1e6)
        else:
            log.info("%s has room again.", disk)
