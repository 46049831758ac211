"""Finding a Redis server, or fetching one."""

import asyncio
import fcntl
import shutil
import subprocess
import sys
from pathlib import Path

import platformdirs

from arena.core.errors import CannotStart

FETCH_WITHIN_S = 300

_HOW_TO_INSTALL = """Install Redis 6.2 or later, or Valkey, and run this again:
  Debian, Ubuntu:  sudo apt install redis-server
  Fedora:          sudo dnf install valkey
  macOS:           brew install redis
Or set ARENA_REDIS_URL to one that is running, as in redis://localhost:6379."""


def redis_server() -> Path:
    """The one on PATH, else conda-forge's, which is fetched once into the user's cache."""
    if found := shutil.which("redis-server") or shutil.which("valkey-server"):
        return Path(found)
    cache = platformdirs.user_cache_path("trash-pandas-arena")
    prefix, done = cache / "redis", cache / "redis.fetched"
    server = prefix / "bin" / "redis-server"
    try:
        cache.mkdir(parents=True, exist_ok=True)
        with (cache / "redis.lock").open("a") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not (done.exists() and server.exists()):
                print("There is no Redis on this machine. Fetching one from conda-forge...", file=sys.stderr)
                shutil.rmtree(prefix, ignore_errors=True)
                _fetch_apart(prefix, cache / "packages")
                done.touch()
    except (OSError, subprocess.SubprocessError) as error:
        raise CannotStart(f"Redis could not be fetched: {error}\n{_HOW_TO_INSTALL}") from None
    return server


def _fetch_apart(prefix: Path, packages: Path) -> None:
    """In a process of its own, since rattler leaves threads behind, and we are about to fork."""
    command = [sys.executable, "-P", "-m", __name__, str(prefix), str(packages)]
    fetch = subprocess.run(command, capture_output=True, text=True, timeout=FETCH_WITHIN_S, check=False)
    if not (prefix / "bin" / "redis-server").exists() or fetch.returncode > 0:
        raise OSError(fetch.stderr.strip().rpartition("Error: ")[2] or "nothing was installed")


async def _fetch(prefix: Path, packages: Path) -> None:
    from rattler import VirtualPackage, install, solve

    records = await solve(["conda-forge"], ["redis-server >=7.2"], virtual_packages=VirtualPackage.detect())
    await install(records, target_prefix=prefix, cache_dir=packages, show_progress=False)


if __name__ == "__main__":
    asyncio.run(_fetch(*map(Path, sys.argv[1:])))
