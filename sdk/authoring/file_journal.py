"""Records which files a Python bot reads and writes, so that its author's edits can be told from its own."""

import json
import os
import sys
from pathlib import Path
from typing import Any

JOURNAL_VARIABLE = "PANDA_FILE_JOURNAL"
"""Set it to a journal's path in a `Launch`, and the SDK's runner keeps that journal."""

_WRITE_FLAGS = os.O_WRONLY | os.O_RDWR
_WRITTEN_ARGUMENTS = {"os.rename": (0, 1), "os.remove": (0,), "os.truncate": (0,), "sqlite3.connect": (0,)}


class FileJournal:
    """A file of JSON lines, which the bot's processes append to and `BotFiles` reads."""

    def __init__(self, path: Path) -> None:
        self._descriptor = os.open(path, os.O_WRONLY | os.O_APPEND)
        self._seen: set[tuple[str, str]] = set()

    def record_this_process(self) -> None:
        """From now on, record each file before Python opens, renames or removes it."""
        sys.addaudithook(self._audit)

    def record_work(self, started: float, ended: float) -> None:
        """Record a span of `time.time()` in which the bot ran. It covers writes that Python doesn't see."""
        self._append("worked", started, ended)

    def _audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open":
            self._record("wrote" if arguments[2] & _WRITE_FLAGS else "read", arguments[0])
        elif event in _WRITTEN_ARGUMENTS:
            for index in _WRITTEN_ARGUMENTS[event]:
                self._record("wrote", arguments[index])

    def _record(self, use: str, file: object) -> None:
        if isinstance(file, str | bytes | os.PathLike):
            try:
                note = use, os.path.abspath(os.fsdecode(file))  # noqa: PTH100 - `resolve` asks the disk.
                if note not in self._seen:
                    self._seen.add(note)
                    self._append(*note)
            except OSError:
                pass  # An error here would come out of the bot's own `open`.

    def _append(self, *note: object) -> None:
        os.write(self._descriptor, json.dumps(note).encode() + b"\n")
