"""The data folder."""

import fcntl
import os
import stat
from hashlib import sha256
from pathlib import Path
from typing import IO

from arena.errors import CannotStart
from arena.service.accounts import new_key

_MAX_SOCKET_PATH_BYTES = 100  # macOS has room for 104, and Linux for 108.


class DataFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.redis = path / "redis"
        self.admin_key_file = path / "admin.key"
        self._locks: dict[str, IO[str]] = {}
        try:
            path.mkdir(mode=0o700, parents=True, exist_ok=True)
            self.redis.mkdir(mode=0o700, exist_ok=True)
        except OSError as error:
            raise CannotStart(
                f"The data folder {path} can't be used: {error.strerror}. Choose one with --data."
            ) from None

    def lock(self, name: str) -> bool:
        """Take a lock, unless another process has it. The system frees it however this process ends."""
        if name not in self._locks:
            file = (self.path / f"{name}.lock").open("a")
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                file.close()
                return False
            self._locks[name] = file
        return True

    def unlock(self) -> None:
        while self._locks:
            self._locks.popitem()[1].close()

    def admin_key(self) -> str:
        self.admin_key_file.touch(mode=0o600)
        key = self.admin_key_file.read_text(encoding="utf-8-sig").strip()
        if not key:
            key = new_key()
            self.admin_key_file.write_text(f"{key}\n", encoding="utf-8")
        return key

    def redis_socket(self) -> Path:
        """In a folder that only this user can enter, since Redis has no password."""
        inside = self.redis / "redis.sock"
        if len(os.fsencode(inside)) <= _MAX_SOCKET_PATH_BYTES:
            return inside
        folder = Path("/tmp", f"trash-pandas-{os.getuid()}-{sha256(os.fsencode(self.path)).hexdigest()[:16]}")
        folder.mkdir(mode=0o700, exist_ok=True)
        found = folder.lstat()
        if found.st_uid != os.getuid() or found.st_mode != stat.S_IFDIR | 0o700:
            raise CannotStart(f"{folder} is not this user's private folder. Remove it, or shorten --data.")
        return folder / "redis.sock"
