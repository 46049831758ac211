"""Fetches a program from conda-forge, once, into the user's cache."""

import asyncio
import fcntl
import shutil
import subprocess
import sys
from pathlib import Path

import platformdirs

FETCH_WITHIN_S = 300


def cache_folder() -> Path:
    """Name the folder for what the arena can lose and make again."""
    return platformdirs.user_cache_path("trash-pandas-arena")


def fetched_program(name: str, requirement: str, program: str, notice: str) -> Path:
    """Give the path of a package's program, and print `notice` if it must be fetched. Raises OSError."""
    cache = cache_folder()
    prefix, done = cache / name, cache / f"{name}.fetched"
    path = prefix / "bin" / program
    cache.mkdir(parents=True, exist_ok=True)
    with (cache / f"{name}.lock").open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (done.exists() and path.exists()):
            print(notice, file=sys.stderr)
            done.unlink(missing_ok=True)
            shutil.rmtree(prefix, ignore_errors=True)
            # It gets a process of its own, since rattler leaves threads behind, and we may be about to fork.
            command = [
                sys.executable,
                "-P",
                "-m",
                __name__,
                requirement,
                str(prefix),
                str(cache / "packages"),
            ]
            try:
                fetch = subprocess.run(
                    command, capture_output=True, text=True, timeout=FETCH_WITHIN_S, pass_fds=[lock.fileno()]
                )
            except subprocess.TimeoutExpired:
                raise OSError(f"it took over {FETCH_WITHIN_S} s") from None
            if not path.exists() or fetch.returncode > 0:
                raise OSError(fetch.stderr.strip().rpartition("Error: ")[2] or "nothing was installed")
            done.touch()
    return path


async def _fetch(requirement: str, prefix: str, packages: str) -> None:
    from rattler import VirtualPackage, install, solve

    records = await solve(["conda-forge"], [requirement], virtual_packages=VirtualPackage.detect())
    await install(records, target_prefix=prefix, cache_dir=Path(packages), show_progress=False)


if __name__ == "__main__":
    asyncio.run(_fetch(*sys.argv[1:]))
