"""The data folder, which holds Redis's files, the admin's key and two locks."""

import fcntl
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from hashlib import sha256
from pathlib import Path

from arena.core.errors import CannotStart
from arena.service.api_keys import new_key
from arena.store.disk import DATA_LINK

_MAX_SOCKET_PATH_BYTES = 100  # macOS has room for 104, and Linux for 108.


class FileLock:
    """A lock that the system frees once every process that has its file has ended, however they end."""

    def __init__(self, path: Path) -> None:
        self._file = path.open("a")
        self.fd = self._file.fileno()

    def take(self) -> bool:
        """Take the lock. Return False if another process has it."""
        try:
            fcntl.flock(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
        return True

    def close(self) -> None:
        self._file.close()


class DataFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.redis = path / "redis"
        self.admin_key_file = path / "admin.key"
        with self._explaining():
            path.mkdir(mode=0o700, parents=True, exist_ok=True)
            self.redis.mkdir(mode=0o700, exist_ok=True)
            self.arena_lock, self.redis_lock = FileLock(path / "arena.lock"), FileLock(path / "redis.lock")

    @staticmethod
    def has_data(path: Path) -> bool:
        return any(path.glob("redis/appendonly*"))

    def unlock(self) -> None:
        self.arena_lock.close()
        self.redis_lock.close()

    def admin_key(self) -> str:
        with self._explaining():
            self.admin_key_file.touch(mode=0o600)
            key = self.admin_key_file.read_text(encoding="utf-8-sig", errors="replace").strip()
            if not key:
                key = new_key()
                self.admin_key_file.write_text(f"{key}\n", encoding="utf-8")
        if not (key.isascii() and key.isprintable()):
            raise CannotStart(f"{self.admin_key_file} must be one line of ASCII. Remove it to get a new key.")
        return key

    def redis_socket(self) -> Path:
        """Return the socket's path. Redis has no password, so only this user can enter its folder."""
        inside = self.redis / "redis.sock"
        # Its path travels in a URL, which can't carry every byte that a folder's name can.
        if str(inside).isascii() and len(str(inside)) <= _MAX_SOCKET_PATH_BYTES:
            return inside
        folder = Path("/tmp", f"trash-pandas-{os.getuid()}-{sha256(os.fsencode(self.path)).hexdigest()[:16]}")
        folder.mkdir(mode=0o700, exist_ok=True)
        found = folder.lstat()
        if found.st_uid != os.getuid() or found.st_mode != stat.S_IFDIR | 0o700:
            raise CannotStart(f"{folder} is not this user's private folder. Remove it, or shorten --data.")
        with suppress(OSError):  # It is there already, or /tmp is full.
            (folder / DATA_LINK).symlink_to(self.redis.absolute())
        return folder / "redis.sock"

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise CannotStart(
                f"The data folder {self.path} can't be used: {error.strerror}. Choose one with --data."
            ) from None
