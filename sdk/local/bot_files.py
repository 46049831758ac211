"""Finds which of a bot's files its author has changed, leaving out those that the bot writes itself."""

import json
import os
import re
import tempfile
import time
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from hashlib import file_digest, sha256
from pathlib import Path
from typing import NamedTuple, Self

from sdk.local.output_files import is_game_page, is_replay_file
from sdk.protocol.bot_archive import NOT_THE_BOTS_FOLDER

MAX_FILES = 5000
"""A bot may lie in a home folder, so only this many files are looked at, the nearest first."""

_IGNORED = re.compile(
    r"[.#].* | __pycache__ | node_modules | nohup\.out | Thumbs\.db | .*(~ | \.log | \.pyc | \.swp | \.tmp)",
    re.VERBOSE,
)
_SOURCE = re.compile(r".*\.(py|[cm]?js|ts|c|cc|cpp|h|hpp|cs|go|java|kt|rs|rb|lua|sh|toml)", re.IGNORECASE)
_DATABASE_SIDE_FILE = re.compile(r"-(journal|wal|shm)$")
_FILE_CLOCK_LAG_S = 0.02  # A file's time comes from a clock that ticks as seldom as every 16 ms.
_MAX_SPANS = 100_000


class _Stamp(NamedTuple):
    modified: float
    size: int
    inode: int


class BotFiles:
    """The files in and below a bot's folder, named by their relative paths with `/`. Use it in `with`.

    A change is the bot's own if `journal` shows that it wrote the file. Failing that, it is the author's if
    the file is source code or the bot only reads it, and otherwise if the bot was not working at the time.
    Hidden files, logs, virtual environments, and the replays and pages that `panda` writes never count.
    """

    def __init__(self, folder: Path, written: Iterable[str] = ()) -> None:
        self.folder = folder.resolve()
        self.written = set(written)
        """The files that the bot has written. Keep it between runs, so that `digest` stays the same."""
        self._journalled: dict[str, set[str]] = {"read": set(), "wrote": set()}
        self._spans: deque[tuple[float, float]] = deque(maxlen=_MAX_SPANS)
        self._stamps = self._scan()

    def __enter__(self) -> Self:
        descriptor, name = tempfile.mkstemp(prefix="panda-files-")
        self.journal = Path(name)
        """For the `FileJournal` of each of the bot's processes."""
        self._journal_file = os.fdopen(descriptor, "rb")
        return self

    def __exit__(self, *_: object) -> None:
        self._journal_file.close()
        with suppress(OSError):
            self.journal.unlink()

    def record_work(self, started: float, ended: float) -> None:
        """Record a span of `time.time()` in which the bot was being built, loading, answering or ending."""
        self._spans.append((started, ended))

    def skip_work_since(self, started: float) -> None:
        """Take no notice of what has changed in a build, which may write source code too."""
        self.record_work(started, time.time())
        self.changed()

    def changed(self) -> list[str]:
        """The files that the author has added, edited or removed since the last call, or since the start."""
        before, self._stamps = self._stamps, self._scan()
        self._read_journal()  # After the scan: a note is made before its write, so none can be missed.
        names = {name for name, _ in before.items() ^ self._stamps.items()}
        for name in (names & self._stamps.keys()) - self._journalled["wrote"]:
            if self._is_the_bots_change(name):
                self.written.add(name)
            else:
                self.written.discard(name)  # It was only a guess, from the time of an earlier change.
        self.written |= self._journalled["wrote"]
        return sorted(name for name in names if self._counts(name))

    def digest(self) -> str:
        """A SHA-256 of the names and contents of the author's files, as of the last call of `changed`."""
        whole = sha256()
        for name in sorted(filter(self._counts, self._stamps)):
            with suppress(OSError), (self.folder / name).open("rb") as file:
                whole.update(os.fsencode(name) + b"\0" + file_digest(file, "sha256").digest())
        return whole.hexdigest()

    def _counts(self, name: str) -> bool:
        if _DATABASE_SIDE_FILE.sub("", name) in self.written or name in self.written:
            return False
        return not (is_replay_file(self.folder / name) or is_game_page(self.folder / name))

    def _is_the_bots_change(self, name: str) -> bool:
        if name in self._journalled["read"] or _SOURCE.fullmatch(name):
            return False
        modified = self._stamps[name].modified
        return any(
            started - _FILE_CLOCK_LAG_S <= modified <= ended for started, ended in reversed(self._spans)
        )

    def _read_journal(self) -> None:
        while (line := self._journal_file.readline()).endswith(b"\n"):
            match json.loads(line):
                case ["worked", started, ended]:
                    self.record_work(started, ended)
                case [use, file] if (path := Path(os.path.realpath(file))).is_relative_to(self.folder):
                    self._journalled[use].add(path.relative_to(self.folder).as_posix())
        self._journal_file.seek(-len(line), os.SEEK_CUR)  # The rest of that line is still to come.

    def _scan(self) -> dict[str, _Stamp]:
        stamps: dict[str, _Stamp] = {}
        our_output = list(_output_files())
        for name, item in _walk(self.folder):
            with suppress(OSError):
                status = item.stat()
                if not any(os.path.samestat(status, output) for output in our_output):
                    stamps[name] = _Stamp(status.st_mtime, status.st_size, status.st_ino)
        return stamps


def _walk(root: Path) -> Iterator[tuple[str, os.DirEntry[str]]]:
    folders, left = deque([""]), MAX_FILES
    while folders and left > 0:
        prefix = folders.popleft()
        with suppress(OSError), os.scandir(root / prefix) as listing:
            items = sorted(listing, key=lambda item: item.name)
            if prefix and any(item.name in NOT_THE_BOTS_FOLDER for item in items):
                continue
            for item in [item for item in items if not _IGNORED.fullmatch(item.name)][:left]:
                left -= 1
                if item.is_dir(follow_symlinks=False):
                    folders.append(f"{prefix}{item.name}/")
                elif item.is_file():
                    yield prefix + item.name, item


def _output_files() -> Iterator[os.stat_result]:
    """Where this process prints, which may be a file beside the bot."""
    for descriptor in (1, 2):
        with suppress(OSError):
            if (status := os.fstat(descriptor)).st_ino:
                yield status
