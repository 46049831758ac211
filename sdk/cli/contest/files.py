"""Reads the CSV files that staff give, and writes those that only they should read."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import click

from sdk.cli.terminal import plain_text
from sdk.protocol.spreadsheet import MAX_SHEET_BYTES

CSV_INPUT = click.Path(exists=True, dir_okay=False, path_type=Path)
CSV_OUTPUT = click.Path(dir_okay=False, path_type=Path)


def read_csv_file(path: Path) -> bytes:
    with path.open("rb") as file:
        data = file.read(MAX_SHEET_BYTES + 1)
    if len(data) > MAX_SHEET_BYTES:
        raise click.ClickException(f"{plain_text(path)} is over {MAX_SHEET_BYTES // 10**6} MB.")
    return data


def require_new(path: Path) -> None:
    if path.exists():
        told = f"{path} exists already, and is left as it is. Choose another name."
        raise click.ClickException(plain_text(told))


def require_writable(path: Path) -> None:
    """Fail now if `write_privately` would fail later."""
    if path.exists() and not path.is_file():
        raise click.ClickException(f"{plain_text(path)} is not an ordinary file. Give the name of a new one.")
    try:
        tempfile.TemporaryFile(dir=path.resolve().parent).close()
        if path.exists():
            path.open("r+b").close()
    except OSError as error:
        advice = " If a spreadsheet has it open, close it." * path.exists()
        raise click.ClickException(
            f"{plain_text(path)} can't be written: {error.strerror}.{advice}"
        ) from None


def write_privately(path: Path, data: bytes) -> None:
    with replacing_privately(path) as file:
        file.write(data)


@contextmanager
def replacing_privately(path: Path) -> Iterator[IO[bytes]]:
    """Replace a file, wholly or not at all, with one that only this user can read."""
    path = path.resolve()
    descriptor, name = tempfile.mkstemp(dir=path.parent, suffix=".tmp")
    try:
        with os.fdopen(descriptor, "wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        Path(name).replace(path)
    finally:
        Path(name).unlink(missing_ok=True)
