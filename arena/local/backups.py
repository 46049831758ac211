"""`arena backup` and `arena restore`: reaching the store wherever it is, and leaving no half-written file."""

import gzip
import json
import os
import shutil
import signal
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO

from arena.core.errors import CannotStart
from arena.core.settings import Settings
from arena.local.folder import DataFolder
from arena.local.local_arena import LocalArena, require_redis
from arena.local.supervisor import Stopped
from arena.service.context import Arena
from arena.store.backup import back_up, restore
from arena.store.database import Database

_REDIS_TIMEOUT_S = 120
"""A restore's last step takes seconds for each million keys."""


def back_up_to_file(data: Path, file: Path) -> None:
    """Write a backup to `file`. An earlier backup there stays until the new one is whole and on the disk."""
    if file.exists() and not file.is_file():
        with _explaining(f"{file} can't be written"), file.open("wb") as device:
            back_up_to_pipe(data, device)
        return
    file = file.resolve()
    _require_data(data)
    with _explaining(f"{file} can't be read"):
        if file.exists() and file.stat().st_size and not _is_backup(file):
            raise CannotStart(f"{file} is not a backup, so it was left alone. Name another file.")
    with (
        _explaining(f"{file} can't be written"),
        tempfile.TemporaryDirectory(prefix=".backup-", dir=file.parent) as folder,
    ):
        draft = Path(folder, "draft")
        draft.touch(mode=0o600)
        with draft.open("wb") as output:
            _back_up(data, output)
            output.flush()
            os.fsync(output.fileno())
        draft.replace(file)


def back_up_to_pipe(data: Path, pipe: IO[bytes]) -> None:
    """Write a backup to `pipe`, by way of a file so that a slow reader does not hold the arena up."""
    if pipe.isatty():
        raise CannotStart("A backup is not text. Send it to a file: arena backup - > FILE")
    _require_data(data)
    with _explaining("The backup can't be written"), tempfile.TemporaryFile() as draft:
        _back_up(data, draft)
        draft.seek(0)
        shutil.copyfileobj(draft, pipe)
        pipe.flush()


def restore_from(data: Path, file: IO[bytes], may_replace: bool) -> None:
    """Restore from a copy of `file`, since it is read twice, and may be a pipe or change meanwhile."""
    with _explaining("The backup can't be copied to the temporary folder"), tempfile.TemporaryFile() as copy:
        shutil.copyfileobj(file, copy)
        with _database(data, Settings.from_environment()) as database:
            restore(database, copy, may_replace)


def _is_backup(file: Path) -> bool:
    """Tell by its first line, so that a backup of any format counts, even one that is cut short."""
    with suppress(gzip.BadGzipFile, EOFError, zlib.error, ValueError), gzip.open(file) as lines:
        header = json.loads(lines.readline(500))
        return isinstance(header, dict) and header.get("backup") == "trash-pandas-arena"
    return False


def _require_data(data: Path) -> None:
    if not Settings.from_environment().redis_url and not DataFolder.has_data(data):
        raise CannotStart(f"There is no arena's data in {data}. Pass its --data, or set its ARENA_REDIS_URL.")


def _back_up(data: Path, output: IO[bytes]) -> None:
    with _database(data, Settings.from_environment()) as database:
        back_up(database, output)


@contextmanager
def _database(data: Path, settings: Settings) -> Iterator[Database]:
    """Connect to the Redis at ARENA_REDIS_URL, or else to the folder's, starting it if need be."""
    with ExitStack() as stack:
        if settings.redis_url:
            require_redis(arena := Arena(settings))
        else:
            try:
                arena = stack.enter_context(
                    LocalArena(data, settings, is_shared=True, checks_format=False)
                ).arena
            except Stopped:
                raise KeyboardInterrupt from None  # For a server a stop is success. For us it is not.
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, signal.default_int_handler)
        assert arena.settings.redis_url
        yield Database(arena.settings.redis_url, _REDIS_TIMEOUT_S)


@contextmanager
def _explaining(failure: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise CannotStart(f"{failure}: {error.strerror}.") from None
