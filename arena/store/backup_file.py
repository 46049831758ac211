"""Writes and reads a backup file, which is gzipped JSON lines. docs/operations.md describes it."""

import gzip
import math
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from typing import IO, Literal

from msgspec import DecodeError, Struct, json

from arena.core.errors import CannotStart
from arena.store import keys
from arena.store.database import FORMAT

MAX_LINE_BYTES = 64 * 1024 * 1024


class Binary(Struct, forbid_unknown_fields=True):
    base64: bytes


Value = str | Binary
Score = float | Literal["inf", "-inf"]


class _Header(Struct):
    backup: Literal["trash-pandas-arena"]
    format: int
    created_at: str = ""


class _Piece(Struct, tag=str.lower, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    """A part of one Redis key. A long key has many."""

    key: str
    expires_at_ms: int | None = None


class String(_Piece):
    value: Value


class List(_Piece):
    items: list[Value]


class Set(_Piece):
    items: list[Value]


class Hash(_Piece):
    items: list[tuple[Value, Value]]


class ZSet(_Piece):
    items: list[tuple[Value, Score]]


class _End(Struct, tag="end"):
    pieces: int


Piece = String | List | Set | Hash | ZSet

_decode_line = json.Decoder[Piece | _End](Piece | _End).decode


def value_of(stored: bytes) -> Value:
    with suppress(UnicodeDecodeError):
        if (text := stored.decode()).isprintable():
            return text
    return Binary(stored)


def bytes_of(value: Value) -> bytes:
    return value.encode() if isinstance(value, str) else value.base64


def score_of(stored: float) -> Score:
    return stored if math.isfinite(stored) else "inf" if stored > 0 else "-inf"


def is_kept(key: str) -> bool:
    """Whether a key belongs in a backup. The store's format doesn't: it is in the header."""
    return key.startswith(keys.PREFIX) and not key.startswith(keys.LIVE) and key != keys.FORMAT


def write(file: IO[bytes], format: int, pieces: Iterable[Piece]) -> None:
    # The arena waits while this runs, and most of it is games, which are compressed already.
    with gzip.GzipFile("", "wb", compresslevel=1, fileobj=file) as lines:
        now = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
        lines.write(json.encode(_Header("trash-pandas-arena", format, now)) + b"\n")
        count = 0
        for piece in pieces:
            lines.write(json.encode(piece) + b"\n")
            count += 1
        lines.write(json.encode(_End(count)) + b"\n")


def verify(file: IO[bytes]) -> int:
    """Read all of it, and give its format. Raises CannotStart unless it is a whole backup that we can use."""
    types: dict[str, type] = {}
    for piece in read(file):
        is_empty = not isinstance(piece, String) and not piece.items
        if is_empty or not is_kept(piece.key) or types.setdefault(piece.key, type(piece)) is not type(piece):
            raise _damaged(f"no arena would store the key {piece.key[:60]!r} so")
    return _header(_lines(file)).format


def read(file: IO[bytes]) -> Iterator[Piece]:
    """Read a backup's pieces, from the file's start."""
    lines = _lines(file)
    _header(lines)
    for count, line in enumerate(lines):
        try:
            piece = _decode_line(line)
        except (DecodeError, UnicodeDecodeError) as error:
            raise _damaged(f"line {count + 2} can't be read") from error
        if isinstance(piece, _End):
            if piece.pieces != count or next(lines, None):
                raise _damaged("lines have been added or taken out")
            return
        yield piece
    raise _damaged("it is cut short")


def _header(lines: Iterator[bytes]) -> _Header:
    try:
        header = json.decode(next(lines, b""), type=_Header)
    except (DecodeError, UnicodeDecodeError, RecursionError):
        raise _foreign() from None
    if not 1 <= header.format <= FORMAT:
        raise CannotStart(
            f"This backup is of format {header.format}, and this release reads 1 to {FORMAT}. "
            "Upgrade trash-pandas-arena."
        )
    return header


def _lines(file: IO[bytes]) -> Iterator[bytes]:
    file.seek(0)
    if file.read(2) != b"\x1f\x8b":
        raise _foreign()
    file.seek(0)
    try:
        with gzip.GzipFile(mode="rb", fileobj=file) as lines:
            while line := lines.readline(MAX_LINE_BYTES):
                yield line
    except EOFError:
        raise _damaged("it is cut short") from None
    except (gzip.BadGzipFile, zlib.error):
        raise _damaged("its bytes have been changed") from None


def _foreign() -> CannotStart:
    return CannotStart("This is not a file that `arena backup` wrote. Pass one as it came, still gzipped.")


def _damaged(why: str) -> CannotStart:
    return CannotStart(f"This backup is damaged: {why}. Copy it again, or use another.")
