"""Packs `engine` and `sdk` into a wheel for bots' authors, who need none of the server.

It is made from the code that is running, so it always fits this arena, however the arena was installed.
sdk/pyproject.toml describes it.
"""

import tomllib
from base64 import urlsafe_b64encode
from collections.abc import Iterable, Mapping
from functools import cached_property
from hashlib import sha256
from importlib.metadata import version
from io import BytesIO
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

import engine
import sdk

_WHOLE_PROJECT = "trash-pandas-arena"
_WHEEL_FILE = b"Wheel-Version: 1.0\nGenerator: trash-pandas-arena\nRoot-Is-Purelib: true\nTag: py3-none-any\n"


class SdkWheel:
    """A wheel of some files, given by their paths in it. The same files always give the same wheel."""

    def __init__(self, files: Mapping[str, bytes]) -> None:
        project = tomllib.loads(files["sdk/pyproject.toml"].decode())["project"]
        name, extras = project["name"], project["optional-dependencies"]
        # The SDK names its distribution, for `panda --version` and in advice on what to install.
        files = {path: data.replace(_WHOLE_PROJECT.encode(), name.encode()) for path, data in files.items()}
        self.requirements: list[str] = project["dependencies"]
        self.requirements += [f"{each}; extra == '{extra}'" for extra in extras for each in extras[extra]]
        # pip replaces what is installed only if the version differs, so any change must change the version.
        self.version = f"{version(_WHOLE_PROJECT)}+h{sha256(_record(files)).hexdigest()[:8]}"
        stem = f"{name.replace('-', '_')}-{self.version}"
        self.file_name = f"{stem}-py3-none-any.whl"

        about = f"{stem}.dist-info"
        metadata = [
            "Metadata-Version: 2.1",
            f"Name: {name}",
            f"Version: {self.version}",
            f"Summary: {project['description']}",
            f"Requires-Python: {project['requires-python']}",
            *(f"Provides-Extra: {extra}" for extra in extras),
            *(f"Requires-Dist: {requirement}" for requirement in self.requirements),
        ]
        scripts = [f"{command} = {function}" for command, function in project["scripts"].items()]
        self._files = dict(sorted(files.items())) | {
            f"{about}/METADATA": _lines(metadata),
            f"{about}/WHEEL": _WHEEL_FILE,
            f"{about}/entry_points.txt": _lines(["[console_scripts]", *scripts]),
        }
        self._files[f"{about}/RECORD"] = _record(self._files) + _lines([f"{about}/RECORD,,"])

    @cached_property
    def content(self) -> bytes:
        buffer = BytesIO()
        with ZipFile(buffer, "w") as archive:
            for path, data in self._files.items():
                member = ZipInfo(path)  # Its date is fixed.
                member.external_attr = 0o100644 << 16
                archive.writestr(member, data, ZIP_DEFLATED)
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


def _record(files: Mapping[str, bytes]) -> bytes:
    """List each file with its hash and size, as a wheel's RECORD does."""
    return _lines(
        f"{path},sha256={urlsafe_b64encode(sha256(data).digest()).decode().rstrip('=')},{len(data)}"
        for path, data in sorted(files.items())
    )


def _lines(lines: Iterable[str]) -> bytes:
    return "".join(f"{line}\n" for line in lines).encode()
