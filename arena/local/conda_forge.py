"""Finds a program on PATH and asks its version, or fetches it from conda-forge into the user's cache."""

import asyncio
import fcntl
import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import platformdirs

FETCH_WITHIN_S = 300


def cache_folder() -> Path:
    """Name the folder for what the arena can lose and make again."""
    return platformdirs.user_cache_path("trash-pandas-arena")


def programs_on_path(name: str) -> Iterator[Path]:
    """Find every program of this name, in the order of PATH."""
    return (Path(found) for folder in os.get_exec_path() if (found := shutil.which(name, path=folder)))


def version_text(program: Path | str, option: str = "--version") -> bytes:
    """Give what a program says of its version, which is nothing if it can't be run."""
    try:
        return subprocess.run([program, option], capture_output=True, timeout=30, check=False).stdout
    except (OSError, subprocess.SubprocessError):
        return b""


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
            arguments = requirement, str(prefix), str(cache / "packages")
            command = [sys.executable, "-P", "-m", __name__, *arguments]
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
