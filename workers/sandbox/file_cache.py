"""Keeps uploaded bots' files on a worker's disk, so that a bot's next start doesn't read them from Redis."""

import fcntl
import os
import shutil
import tempfile
import threading
from collections.abc import Callable, Collection
from contextlib import suppress
from pathlib import Path

from arena.core.upload_limits import MB
from arena.store.files import FileStore

CACHE_BYTES = 1024 * MB

_BLOCK_BYTES = 4096


class FileCache:
    """Each worker has a folder of its own, and holds a lock on it. Threads may share this."""

    def __init__(self, files: FileStore, parent: Path, most_bytes: int = CACHE_BYTES) -> None:
        self._files, self._parent, self._most_bytes = files, parent, most_bytes
        self._folder: Path | None = None
        self._sizes: dict[str, int] = {}
        """By SHA-256. What was used longest ago comes first."""
        self._lock = threading.Lock()

    def folder_of(self, sha256: str, in_use: Callable[[], Collection[str]]) -> Path:
        """Give a folder with these files. Others are removed to make room, but not those `in_use`."""
        with self._lock:
            if not (self._folder and self._folder.is_dir()):
                self._folder = self._new_folder()
            folder = self._folder / sha256
            size = self._sizes.pop(sha256, None)
            if size is None or not folder.is_dir():
                self._files.unpack(sha256, folder)
                size = sum(path.stat().st_size + _BLOCK_BYTES for path in folder.rglob("*"))
            kept = in_use()
            for old in [old for old in self._sizes if old not in kept]:
                if size + sum(self._sizes.values()) > self._most_bytes:
                    del self._sizes[old]
                    shutil.rmtree(self._folder / old, ignore_errors=True)
            self._sizes[sha256] = size
            return folder

    def drop_deleted(self) -> None:
        """Remove the files that the arena no longer stores, unless some are being unpacked just now."""
        if self._folder and self._lock.acquire(blocking=False):
            try:
                for sha256 in self._files.missing(list(self._sizes)):
                    del self._sizes[sha256]
                    shutil.rmtree(self._folder / sha256, ignore_errors=True)
            finally:
                self._lock.release()

    def close(self) -> None:
        if self._folder:
            shutil.rmtree(self._folder, ignore_errors=True)

    def _new_folder(self) -> Path:
        """Make our folder, and remove those of workers that were killed."""
        self._parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        everyone = _locked(self._parent, fcntl.LOCK_EX)
        try:
            for other in self._parent.iterdir():
                with suppress(OSError):
                    os.close(_locked(other, fcntl.LOCK_EX | fcntl.LOCK_NB))
                    shutil.rmtree(other)
            folder = Path(tempfile.mkdtemp(dir=self._parent))
            _locked(folder, fcntl.LOCK_EX)  # It stays open until this process ends.
            return folder
        finally:
            os.close(everyone)


def _locked(folder: Path, how: int) -> int:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, how)
    except OSError:
        os.close(descriptor)
        raise
    return descriptor
