"""Finds a house bot's weights among a hand-in's files, under any name and however they were saved.

Weights are recognised by the order of their signs, which outlasts rounding, scaling and a change of format.
"""

import base64
import bz2
import gzip
import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from sdk.bots import value
from sdk.bots.judging.network import trained_network

Signs = NDArray[np.bool_]
Runs = NDArray[np.uint64]
"""Each is the signs of 64 numbers in a row."""

_RUN = 64
_ENOUGH_RUNS = 16
_FEWEST_CHANGES = 16
"""A run whose sign changes less often than this could be in any file."""

_PIECE_BYTES = 4_000_000
_MOST_UNPACKED_BYTES = 200_000_000
_LEAST_COST_BYTES = 10_000
"""What a tiny packed file counts as, since it takes time too."""
_MOST_WRAPPINGS = 3

_NUMBER_WIDTHS = (1, 2, 4, 8)
_WRITTEN_NUMBER = re.compile(rb"(?<![\w.])(-?)\.?\d[\d.]*+(?:[eE][-+]?\d+)?")
_PICKLED_NUMBER = re.compile(rb"G([\x00\x3e-\x40\x80\xbe-\xc0]).{7}", re.S)
_BASE64 = re.compile(rb"(?:[A-Za-z0-9+/]{60,}+(?:\\n|[\s\"'])*+)++[A-Za-z0-9+/]*+")
_NOT_BASE64 = re.compile(rb"\\n|[\s\"']")


def find_house_weights(folder: Path) -> tuple[str, str] | None:
    """Give the name of a house bot whose weights are in a folder, and the path of a file that has them."""
    found: dict[str, set[int]] = {bot: set() for bot in _house_runs()}
    unpacker = _Unpacker()
    for path in sorted(filter(Path.is_file, folder.rglob("*"))):
        for content in unpacker.contents(path.read_bytes()):
            for runs in _runs_in(content):
                for bot, known in _house_runs().items():
                    places = np.searchsorted(known, runs) % len(known)
                    found[bot].update(runs[known[places] == runs].tolist())
                    if len(found[bot]) >= _ENOUGH_RUNS:
                        return bot, path.relative_to(folder).as_posix()
    return None


@cache
def _house_runs() -> dict[str, Runs]:
    """Give every telling run in each bot's weights, in order of value."""
    layers = trained_network().weights
    weights = {
        "champion": [np.signbit(each).ravel(order) for each in layers for order in ("C", "F")],
        "search": [_written_signs(value.WEIGHTS_FILE.read_bytes())],
    }
    known = {}
    for bot, arrays in weights.items():
        runs = np.concatenate([sliding_window_view(each, _RUN) for each in arrays if len(each) >= _RUN])
        known[bot] = np.unique(_as_runs(runs[np.diff(runs).sum(axis=1) >= _FEWEST_CHANGES].ravel()))
    return known


def _runs_in(content: bytes) -> Iterator[Runs]:
    """Read bytes as numbers in each way that they may be: as text, as a pickle's, or binary of any width."""
    for start in range(0, len(content), _PIECE_BYTES):
        piece = content[start : start + _PIECE_BYTES]
        top_bits = _top_bits(piece)
        readings = [top_bits[offset::width] for width in _NUMBER_WIDTHS for offset in range(width)]
        readings += [_written_signs(piece), _top_bits(b"".join(_PICKLED_NUMBER.findall(piece)))]
        yield np.concatenate([_as_runs(signs) for signs in readings])


def _top_bits(content: bytes) -> Signs:
    return np.frombuffer(content, np.uint8) >= 0x80


def _written_signs(text: bytes) -> Signs:
    return np.fromiter(map(bool, _WRITTEN_NUMBER.findall(text)), np.bool_)


def _as_runs(signs: Signs) -> Runs:
    return np.packbits(signs[: len(signs) // _RUN * _RUN]).view(np.uint64)


class _Unpacker:
    """Opens what is compressed or in Base64, up to a limit for all of a hand-in's files together."""

    def __init__(self) -> None:
        self._bytes_left = _MOST_UNPACKED_BYTES

    def contents(self, content: bytes, wrappings: int = _MOST_WRAPPINGS) -> Iterator[bytes]:
        """Give the bytes themselves, and then all that is packed in them."""
        yield content
        for inner in filter(None, self._packed_in(content)) if wrappings else ():
            yield from self.contents(inner, wrappings - 1)

    def _packed_in(self, content: bytes) -> Iterator[bytes]:
        # Most files are of none of these kinds, and the libraries refuse a damaged one with many errors.
        with suppress(Exception), zipfile.ZipFile(io.BytesIO(content)) as archive:
            # zipfile unpacks its other methods with no limit on the size.
            plain = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
            members = [member for member in archive.infolist() if member.compress_type in plain]
            for member in members:
                yield self._take(archive.open(member).read)
        for module in (gzip, bz2, lzma):
            with suppress(Exception), module.open(io.BytesIO(content)) as file:
                yield self._take(file.read)
        with suppress(zlib.error):
            yield self._take(lambda most: zlib.decompressobj().decompress(content, most))
        for text in _BASE64.finditer(content):
            letters = _NOT_BASE64.sub(b"", text[0])
            if len(letters) >= _RUN * _ENOUGH_RUNS:
                yield base64.b64decode(letters[: len(letters) - (len(letters) % 4 == 1)] + b"==")

    def _take(self, read: Callable[[int], bytes]) -> bytes:
        content = read(self._bytes_left) if self._bytes_left > 0 else b""
        self._bytes_left -= max(len(content), _LEAST_COST_BYTES)
        return content
