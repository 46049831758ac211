"""Watches the disk that holds the data of an arena's own Redis.

That Redis exits when it can't write, so it can't say why itself. The disk of any other Redis can't be seen.
"""

import shutil
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

DATA_LINK = "data"
"""Beside a socket that is not in Redis's folder, a link of this name leads to the folder."""

FULL_BELOW_BYTES = 1_000_000
LOW_BELOW_BYTES = 200_000_000


class DiskSpace(NamedTuple):
    free_bytes: int
    data_bytes: int

    @property
    def is_full(self) -> bool:
        return self.free_bytes < FULL_BELOW_BYTES

    @property
    def is_low(self) -> bool:
        """Redis now and then writes a second copy of its data before it removes the first."""
        return self.free_bytes < LOW_BELOW_BYTES + self.data_bytes


def disk_space(folder: Path) -> DiskSpace:
    """Measure Redis's folder, and the room that is left beside it."""
    data_bytes = 0
    for file in (folder / "appendonly.aof", *folder.glob("appendonlydir/*")):
        with suppress(FileNotFoundError):
            data_bytes += file.stat().st_size
    return DiskSpace(shutil.disk_usage(folder).free, data_bytes)


def disk_space_at(socket: str | None) -> DiskSpace | None:
    """Measure the disk of the Redis at a Unix socket. Gives None unless that Redis is an arena's own."""
    with suppress(OSError):
        for folder in (Path(socket).parent, Path(socket).parent / DATA_LINK) if socket else ():
            if (folder / "redis.log").exists():
                return disk_space(folder)
    return None
