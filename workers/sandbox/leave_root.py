"""Becomes an unprivileged user, and then the command. A worker that is root starts bubblewrap through this.

Usage: leave_root.py USER_ID PATH... -- COMMAND...

The kernel sets no bound on root's processes, and a bot must not own root's files. The PATHs are what the
command needs. They may lie in folders that only root can enter, such as /root. So in a mount namespace of our
own, each such folder is replaced by an open one that holds those paths alone.
"""

import ctypes
import os
import stat
import sys
from pathlib import Path

_CLONE_NEWNS = 0x20000
_MS_BIND, _MS_REC, _MS_PRIVATE = 0x1000, 0x4000, 0x40000

_libc = ctypes.CDLL(None, use_errno=True)


def main() -> None:
    end = sys.argv.index("--")
    user, paths, command = int(sys.argv[1]), sys.argv[2:end], sys.argv[end + 1 :]
    try:
        _open_the_way_to(sorted(map(Path, paths)))
        for stream in range(3):  # A program may open them again, as /dev/stdin.
            if stat.S_ISFIFO(os.fstat(stream).st_mode):
                os.fchown(stream, user, user)
        os.setgroups([])
        os.setgid(user)
        os.setuid(user)
        os.execv(command[0], command)
    except OSError as error:
        sys.exit(f"As root, bots can't be run as another user: {error}. Run the worker as another user.")


def _open_the_way_to(paths: list[Path]) -> None:
    """Make these paths reachable by anyone. A folder must come before what is in it."""
    if not any(map(_closed_folder_above, paths)):
        return
    _check(_libc.unshare(_CLONE_NEWNS))
    _mount("none", Path("/"), None, _MS_REC | _MS_PRIVATE)
    umask = os.umask(0o022)
    for path, opened in [(path, os.open(path, os.O_PATH)) for path in paths]:
        if closed := _closed_folder_above(path):
            _mount("tmpfs", closed, b"tmpfs", 0)
        if not path.exists():
            original = Path(f"/proc/self/fd/{opened}")
            path.parent.mkdir(parents=True, exist_ok=True)
            if original.is_dir():
                path.mkdir()
            else:
                path.touch()
            _mount(str(original), path, None, _MS_BIND | _MS_REC)
    os.umask(umask)


def _closed_folder_above(path: Path) -> Path | None:
    folders = (folder for folder in reversed(path.parents) if folder.exists())
    return next((folder for folder in folders if not folder.stat().st_mode & stat.S_IXOTH), None)


def _mount(source: str, target: Path, kind: bytes | None, flags: int) -> None:
    _check(_libc.mount(os.fsencode(source), os.fsencode(target), kind, ctypes.c_ulong(flags), b"mode=755"))


def _check(result: int) -> None:
    if result:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))


if __name__ == "__main__":
    main()
