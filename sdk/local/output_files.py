"""Writes files of replays, and recognises those and pages, so that `panda` never writes over any other."""

import json
import re
from pathlib import Path
from typing import BinaryIO, Self

_HEAD_BYTES = 8192
_REPLAY = re.compile(r'\s*\{\s*"format"\s*:\s*\d+\s*,\s*"id"\s*:\s*"[^"]*"\s*,\s*"seed"')
_PAGE = re.compile(r"<!doctype html>.*default-src 'none'.* · Trash Pandas Arena</title>", re.DOTALL)


class ReplayWriter:
    """Writes replays, one a line, inside `with`. With no path, it writes nothing.

    The file is opened at the first replay, so a command that fails before then leaves it as it is.
    """

    def __init__(self, path: Path | None) -> None:
        self._path = path
        self._file: BinaryIO | None = None
        self.count = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._file:
            self._file.close()

    def write(self, replay: bytes) -> None:
        if self._path:
            self._file = self._file or self._path.open("wb")
            self._file.write(replay + b"\n")
            self.count += 1


def is_replay_file(path: Path) -> bool:
    """Whether the file begins as a replay does. One that was cut short or saved again still counts."""
    return bool(_REPLAY.match(_head(path)))


def is_game_page(path: Path) -> bool:
    """Whether `--html` wrote the file. Any other page is someone's own work."""
    return bool(_PAGE.match(_head(path)))


def _head(path: Path) -> str:
    try:
        with path.open("rb") as file:
            head = file.read(_HEAD_BYTES)
    except OSError:
        return ""
    return head.decode(json.detect_encoding(head), errors="replace")
