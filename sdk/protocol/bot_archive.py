"""What an author's machine and the arena agree on about uploaded files: which count, and their SHA-256."""

import re
import stat
import zipfile
from collections.abc import Iterable, Mapping
from hashlib import sha256
from typing import IO

MAX_UPLOAD_FILES = 2000
MAX_BOT_CHARS = 1300
"""Of the text that names the bot among the files, with its parameters."""

NOT_THE_BOTS_FOLDER = ("pyvenv.cfg", "conda-meta", "CACHEDIR.TAG")
"""A folder that holds one of these is a virtual environment or a cache, and is left out."""

ARCHIVE_SUFFIXES = (".zip", ".tar", ".tar.gz", ".tgz")
"""Of the archives that the arena unpacks."""

_OTHER_ARCHIVES = (".rar", ".7z", ".xz", ".bz2", ".zst", ".gz")
_LEFT_OUT = re.compile(r"\..* | __pycache__ | __MACOSX | Thumbs\.db | desktop\.ini | Icon\r", re.VERBOSE)


def is_left_out(name: str) -> bool:
    """Whether a file or folder of this name is no part of an upload: it is hidden, or the system made it."""
    return bool(_LEFT_OUT.fullmatch(name))


def why_it_is_no_bot(name: str) -> str | None:
    """Say what a file is and what to do, if it is of a kind that people mistake for a bot."""
    lower = name.lower()
    if lower.endswith(ARCHIVE_SUFFIXES):
        return f"{name} is an archive. Unpack it, and give the bot's own file or folder."
    if lower.endswith(_OTHER_ARCHIVES):
        return f"{name} is a kind of archive that can't be opened here. Unpack it, and zip the bot's folder."
    if lower.endswith(".ipynb"):
        return (
            f"{name} is a notebook, which can't be run as a bot. Save its code as a .py file, as with:"
            " jupyter nbconvert --to script"
        )
    if lower.endswith((".toml.txt", ".js.txt")):
        return f"{name} was saved with .txt at the end of its name, which Windows may hide. Rename it."
    return None


def files_sha256(digests: Mapping[str, str]) -> str:
    """Name a set of files, given each one's path and SHA-256.

    It is the SHA-256 of what `sha256sum` prints for them, sorted by path, so anyone can check it.
    """
    return sha256("".join(f"{digests[path]}  {path}\n" for path in sorted(digests)).encode()).hexdigest()


def write_zip(target: IO[bytes], files: Iterable[tuple[str, bytes]]) -> None:
    """Zip files, given each one's path and content. Scripts and Linux programs are marked as executable."""
    with zipfile.ZipFile(target, "w") as archive:
        for path, content in files:
            member = zipfile.ZipInfo(path)
            member.create_system = 3  # Unix, without which the mode is ignored.
            mode = 0o755 if content.startswith((b"#!", b"\x7fELF")) else 0o644
            member.external_attr = (stat.S_IFREG | mode) << 16
            archive.writestr(member, content, zipfile.ZIP_DEFLATED)
