"""Packs `engine` and `sdk` into a wheel for bots' authors, who need none of the server.

It is made from the code that is running, so it always fits this arena, however the arena was installed.
"""

import re
from base64 import urlsafe_b64encode
from collections.abc import Iterable, Mapping
from functools import cached_property
from hashlib import sha256
from importlib.metadata import Distribution, distribution
from io import BytesIO
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

import engine
import sdk

NAME = "trash-pandas-sdk"

_WHOLE_PROJECT = "trash-pandas-arena"
_EXTRA = "pettingzoo"
_WHEEL_FILE = b"Wheel-Version: 1.0\nGenerator: trash-pandas-arena\nRoot-Is-Purelib: true\nTag: py3-none-any\n"


class SdkWheel:
    """A wheel of some files, given by their paths in it. The same files always give the same wheel."""

    def __init__(self, files: Mapping[str, bytes]) -> None:
        project = distribution(_WHOLE_PROJECT)
        # The SDK names its distribution, for `panda --version` and in advice on what to install.
        files = {path: data.replace(_WHOLE_PROJECT.encode(), NAME.encode()) for path, data in files.items()}
        self.requirements = _requirements_of(files, project)
        metadata = [
            "Summary: Write, measure and connect a bot for the card game Trash Pandas.",
            f"Requires-Python: {project.metadata['Requires-Python']}",
            f"Provides-Extra: {_EXTRA}",
            *(f"Requires-Dist: {requirement}" for requirement in self.requirements),
        ]
        # pip replaces what is installed only if the version differs, so any change must change the version.
        content_hash = sha256(_record(files) + _lines(metadata)).hexdigest()[:8]
        self.version = f"{project.version}+h{content_hash}"
        stem = f"{NAME.replace('-', '_')}-{self.version}"
        self.file_name = f"{stem}-py3-none-any.whl"

        about = f"{stem}.dist-info"
        identity = ["Metadata-Version: 2.1", f"Name: {NAME}", f"Version: {self.version}"]
        panda = project.entry_points["panda"]
        self._files = dict(sorted(files.items())) | {
            f"{about}/METADATA": _lines(identity + metadata),
            f"{about}/WHEEL": _WHEEL_FILE,
            f"{about}/entry_points.txt": _lines([f"[{panda.group}]", f"{panda.name} = {panda.value}"]),
        }
        self._files[f"{about}/RECORD"] = _record(self._files) + _lines([f"{about}/RECORD,,"])

    @cached_property
    def content(self) -> bytes:
        buffer = BytesIO()
        with ZipFile(buffer, "w") as archive:
            for path, data in self._files.items():
                entry = ZipInfo(path)  # Its date is fixed.
                entry.external_attr = 0o100644 << 16
                archive.writestr(entry, data, ZIP_DEFLATED)
        return buffer.getvalue()


def installed_files() -> dict[str, bytes]:
    """Read the files of `engine` and `sdk`, but for caches and hidden files."""
    files = {}
    for folder in (Path(engine.__file__).parent, Path(sdk.__file__).parent):
        for file in folder.rglob("*"):
            path = file.relative_to(folder.parent)
            if not any(part.startswith((".", "__pycache__")) for part in path.parts) and file.is_file():
                files[path.as_posix()] = file.read_bytes()
    return files


def _requirements_of(files: Mapping[str, bytes], project: Distribution) -> list[str]:
    """Choose the project's requirements that the files import, so that pyproject.toml is the only list."""
    code = b"\n".join(data for path, data in files.items() if path.endswith(".py")).decode()
    imported = set(re.findall(r"\n *(?:import|from) (\w+)", code))
    return [
        requirement
        for requirement in project.requires or ()
        if re.split(r"[^\w-]", requirement)[0] in imported
        and re.findall(r"extra == .([\w-]+)", requirement) in ([], [_EXTRA])
    ]


def _record(files: Mapping[str, bytes]) -> bytes:
    """List each file with its hash and size, as a wheel's RECORD does."""
    return _lines(
        f"{path},sha256={urlsafe_b64encode(sha256(data).digest()).decode().rstrip('=')},{len(data)}"
        for path, data in sorted(files.items())
    )


def _lines(lines: Iterable[str]) -> bytes:
    return "".join(f"{line}\n" for line in lines).encode()
