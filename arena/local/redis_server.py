"""Finding a Redis server that can read a data folder, or fetching one."""

import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from arena.core.errors import CannotStart
from arena.local.conda_forge import fetched_program, programs_on_path, version_text
from arena.store.database import OLDEST_REDIS

_HOW_TO_INSTALL = """Install {needed} or later, and run this again:
  Debian, Ubuntu:  sudo apt install redis-server
  Fedora:          sudo dnf install valkey
  macOS:           brew install redis
Or set ARENA_REDIS_URL to one that is running, as in redis://localhost:6379."""


@dataclass(frozen=True)
class _Release:
    """A server's kind and version. As a requirement it means "this or later", and no kind means either."""

    kind: str | None
    version: tuple[int, int]

    def satisfies(self, needed: "_Release") -> bool:
        return needed.kind in (None, self.kind) and self.version >= needed.version

    def __str__(self) -> str:
        return f"{self.kind or 'Redis or Valkey'} {self.version[0]}.{self.version[1]}"


_ANY_SUPPORTED = _Release(None, OLDEST_REDIS)
_SHARED_FORMATS = {b"REDIS0009": (6, 2), b"REDIS0010": (7, 0), b"REDIS0011": (7, 2)}
"""The snapshot formats that both kinds read, and from which version. Later ones belong to one kind."""


def redis_server(folder: Path | None = None) -> Path:
    """Return a server that can read the data in `folder`: the first such on PATH, or else conda-forge's.

    The wrong one would fail to start or, if it is Redis 6.2, start empty with no warning.
    """
    needed = _needed_for(folder) if folder else _ANY_SUPPORTED
    for server in (*programs_on_path("redis-server"), *programs_on_path("valkey-server")):
        if _is_suitable(server, needed):
            return server
    if needed.kind != "Valkey" and _is_suitable(server := _fetched(needed), needed):
        return server
    raise CannotStart(
        f"The data in {folder or 'a new arena'} needs {needed} or later, and there is none on PATH. "
        "Install one, and run this again. Nothing was changed."
    )


def _needed_for(folder: Path) -> _Release:
    """Work out from Redis's own files which servers can read them."""
    single_file, many_files = folder / "appendonly.aof", folder / "appendonlydir"
    if not any(many_files.glob("*.manifest")):
        return _ANY_SUPPORTED  # It is new, or in Redis 6.2's single file, which later servers convert.
    if single_file.exists() and single_file.stat().st_size:
        raise CannotStart(
            f"There are two arenas' data in {folder}: Redis 6.2 wrote {single_file.name}, and a later server "
            f"wrote {many_files.name}. Move the one that you don't want out of that folder."
        )
    needs = [_Release(None, (7, 0))]
    for snapshot in many_files.glob("*.base.rdb"):
        with suppress(FileNotFoundError), snapshot.open("rb") as file:  # A running server may replace it.
            start = file.read(64)
            if start[:9] in _SHARED_FORMATS:
                needs.append(_Release(None, _SHARED_FORMATS[start[:9]]))
            elif writer := re.search(rb"(redis|valkey)-ver.(\d+)\.(\d+)", start, re.DOTALL):
                needs.append(_Release(writer[1].decode().title(), (int(writer[2]), int(writer[3]))))
    return max(needs, key=lambda need: need.version)


def _is_suitable(server: Path, needed: _Release) -> bool:
    """Ask the server what it is. Its name doesn't tell, since Valkey installs a `redis-server` too."""
    said = version_text(server)
    version = re.search(rb" v=(\d+)\.(\d+)", said)
    kind = "Redis" if said.startswith(b"Redis") else "Valkey"
    return version is not None and _Release(kind, (int(version[1]), int(version[2]))).satisfies(needed)


def _fetched(needed: _Release) -> Path:
    """Return conda-forge's Redis, which is fetched once into the user's cache."""
    notice = f"There is no {needed} or later on PATH. Fetching Redis from conda-forge..."
    try:
        return fetched_program("redis", "redis-server >=7.2", "redis-server", notice)
    except OSError as error:
        advice = _HOW_TO_INSTALL.format(needed=needed)
        raise CannotStart(f"Redis could not be fetched: {error}\n{advice}") from None
