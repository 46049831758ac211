"""Recognises the files that `panda` writes, replays and pages, so that it never writes over any other."""

import json
import re
from pathlib import Path

_HEAD_BYTES = 8192
_REPLAY = re.compile(r'\s*\{\s*"format"\s*:\s*\d+\s*,\s*"id"\s*:\s*"[^"]*"\s*,\s*"seed"')
_PAGE = re.compile(r"<!doctype html>.*default-src 'none'.* · Trash Pandas Arena</title>", re.DOTALL)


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
