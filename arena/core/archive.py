"""Reads the zip file of an upload, and refuses one that is unsafe, too big or has no bot.

Nothing is written to disk, and every limit is checked on the zip's directory, before anything is unpacked.
"""

import io
import re
import stat
import unicodedata
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import takewhile
from pathlib import PurePosixPath
from typing import IO

from arena.core.errors import Invalid, TooLarge
from arena.core.tar_files import is_tar, tar_as_zip
from sdk.authoring.loading import FOLDER_BOT, LoadError
from sdk.authoring.params import ParamError, read_query
from sdk.local.finding_bots import SCRIPT_SUFFIXES, only_bot, possible_bots, which_one
from sdk.protocol.bot_archive import (
    ARCHIVE_SUFFIXES,
    MAX_UPLOAD_FILES,
    NOT_THE_BOTS_FOLDER,
    is_left_out,
    why_it_is_no_bot,
)
from sdk.transports.process.launch import MANIFEST

MAX_MEMBERS = 30_000
"""In the zip's directory, those that are left out too. Even listing more would take seconds."""
MAX_PATH_BYTES = 255

_ZIP_START, _DIRECTORY_ENTRY = b"PK\x03\x04", b"PK\x01\x02"
_ENCRYPTED, _NAME_IS_UTF8 = 0x1, 0x800
_OTHER_ARCHIVES = {b"Rar!": ".rar", b"7z\xbc\xaf": ".7z", b"\xfd7zX": ".xz", b"BZh9": ".bz2"}
_WINDOWS_CODE_PAGES = (437, 850, 852, 866, 857, 737, 862, 720, 775, 932, 936, 949, 950, 874, 1258)
_SEARCHED_BYTES = 200_000
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, ValueError, OverflowError)


class BotArchive:
    """The files in a zip that belong to a bot, by their paths within its folder. Raises a refusal.

    A tar is read too, and so is an archive that is all that a zip holds.
    """

    def __init__(self, content: bytes, max_unpacked_bytes: int) -> None:
        self._open(content, max_unpacked_bytes)
        [path, *others] = self._members
        if not others and path.lower().endswith(ARCHIVE_SUFFIXES):
            with self.files() as files:
                content = next(files)[1].read(max_unpacked_bytes)
            self._open(content, max_unpacked_bytes)

    def _open(self, content: bytes, max_unpacked_bytes: int) -> None:
        if kind := _OTHER_ARCHIVES.get(content[:4]):
            raise Invalid(f"This is a {kind} file, which the arena can't open. Zip the bot's folder.")
        if not content.startswith(_ZIP_START) and is_tar(content):
            content = tar_as_zip(content, max_unpacked_bytes, MAX_MEMBERS)
        if content.count(_DIRECTORY_ENTRY) > MAX_MEMBERS:
            raise TooLarge(f"The zip has over {MAX_MEMBERS:,} entries. Leave out any virtual environment.")
        try:
            self._zip = zipfile.ZipFile(io.BytesIO(content))
        except _DAMAGE:
            raise Invalid("This is not a zip file, or only part of one. Zip the bot's folder.") from None
        encoding = self._encoding_of_names()
        named = [(_path_of(member, encoding), member) for member in self._zip.infolist()]
        kept = _without_what_is_left_out([(path, member) for path, member in named if _is_file(member)])
        _check_totals([member for _, member in kept], len(content), max_unpacked_bytes)
        kept = _without_top_folders(kept)
        _check_files(kept)
        self._members = {str(path): member for path, member in kept}

    def find_bot(self, named: str | None) -> str:
        """Give the bot among the files, as `panda` would be given it: the named one, or else the only one.

        Parameters may follow, as in `my_bot.py?draw=3`, or stand alone, as in `?draw=3`.
        """
        if not named or named in self._members:
            return self._find_file(named)
        where, _, query = named.partition("?")
        try:
            read_query(query)
        except ParamError as error:
            raise Invalid.field("bot", str(error)) from None
        return self._find_file(where) + (f"?{query}" if query else "")

    def _find_file(self, named: str | None) -> str:
        try:
            bot = unicodedata.normalize("NFC", named) if named else only_bot(self._members, self._start_of)
        except LoadError as error:
            raise Invalid.field("bot", str(error)) from None
        where, _, name = bot.rpartition(":")
        if not name.isidentifier() or not where:
            where = bot
        if problem := self._problem_with(where):
            raise Invalid.field("bot", problem)
        return bot

    def _problem_with(self, where: str) -> str | None:
        """Say why a file or a folder can't be the bot, if that is so."""
        if where in self._members:
            return why_it_is_no_bot(where)
        folder = "" if where == "." else f"{where.removesuffix('/')}/"
        if folder and folder + MANIFEST in self._members:
            return f"The {MANIFEST} is in {folder}, and must be at the top. Zip only that folder."
        if folder + FOLDER_BOT in self._members or folder + MANIFEST in self._members:
            return None
        bots = possible_bots(self._members, self._start_of)
        return f"{where!r} is no bot in the zip." + (f" {which_one(bots)}" if bots else "")

    def _start_of(self, path: str) -> bytes:
        with suppress(*_DAMAGE):  # It is refused when the files are read.
            return self._zip.open(self._members[path]).read(_SEARCHED_BYTES)
        return b""

    @contextmanager
    def files(self) -> Iterator[Iterator[tuple[str, IO[bytes]]]]:
        """Give each file's path and its content, which must be read in pieces and within `with`."""
        try:
            yield ((path, self._zip.open(member)) for path, member in self._members.items())
        except _DAMAGE:
            raise Invalid("The zip is damaged. Make it again.") from None

    def _encoding_of_names(self) -> str:
        """Guess the encoding of the names that don't say theirs.

        macOS writes UTF-8. Windows writes the code page of its language, so the one is taken in which the
        names are those that the bot's own code mentions.
        """
        names = [_unlabelled_name(member) for member in self._zip.infolist()]
        foreign = b"/".join(name for name in names if name and not name.isascii())
        with suppress(UnicodeError):
            foreign.decode()
            return "utf-8"
        code = self._start_of_code()

        def mentions(encoding: str) -> int:
            parts = dict.fromkeys(re.split(r"[/\\.]", foreign[:_SEARCHED_BYTES].decode(encoding, "replace")))
            words = [part for part in parts if not part.isascii() and "\ufffd" not in part]
            return sum(word in code for word in words[:20])

        return max((f"cp{page}" for page in _WINDOWS_CODE_PAGES), key=mentions)

    def _start_of_code(self) -> str:
        sources = [
            member for member in self._zip.infolist() if member.filename.endswith((*SCRIPT_SUFFIXES, ".toml"))
        ]
        code = b""
        for member in sorted(filter(_is_readable, sources), key=lambda member: len(member.filename))[:20]:
            with suppress(*_DAMAGE):
                code += self._zip.open(member).read(_SEARCHED_BYTES - len(code))
        return code.decode(errors="ignore")


_NamedMembers = list[tuple[PurePosixPath, zipfile.ZipInfo]]


def _unlabelled_name(member: zipfile.ZipInfo) -> bytes | None:
    """Give the bytes of a member's name, unless the zip says that they are UTF-8."""
    return None if member.flag_bits & _NAME_IS_UTF8 else member.orig_filename.encode("cp437")


def _path_of(member: zipfile.ZipInfo, encoding: str) -> PurePosixPath:
    raw = _unlabelled_name(member)
    name = member.orig_filename if raw is None else raw.decode(encoding, "replace")
    if len(name) > 4 * MAX_PATH_BYTES:  # Normalizing a long run of marks would be slow.
        raise _too_long(name)
    path = PurePosixPath(unicodedata.normalize("NFC", name).replace("\\", "/"))
    if _is_file(member) and (path.is_absolute() or ".." in path.parts or re.match("[A-Za-z]:", str(path))):
        raise Invalid(f"The path {name!r:.100} leaves the bot's folder. Zip only that folder.")
    return path


def _is_file(member: zipfile.ZipInfo) -> bool:
    is_named_as_folder = member.orig_filename.endswith(("/", "\\")) and not member.file_size
    return not (is_named_as_folder or stat.S_ISDIR(member.external_attr >> 16))


def _is_readable(member: zipfile.ZipInfo) -> bool:
    """Other methods than these two can't be told to stop, so a few bytes could unpack to gigabytes."""
    is_simple = member.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
    return is_simple and not member.flag_bits & _ENCRYPTED


def _without_what_is_left_out(files: _NamedMembers) -> _NamedMembers:
    files = [(path, member) for path, member in files if path.parts and not any(map(is_left_out, path.parts))]
    files = _without_top_folders(files)
    others = {
        path.parts[:depth]
        for path, _ in files
        for depth, part in enumerate(path.parts)
        if depth and part in NOT_THE_BOTS_FOLDER
    }
    depths = {len(folder) for folder in others}
    return [(path, member) for path, member in files if not any(path.parts[:n] in others for n in depths)]


def _without_top_folders(files: _NamedMembers) -> _NamedMembers:
    """Drop the folders that hold everything else, as when a folder was zipped and not its contents."""
    levels = zip(*(path.parts[:-1] for path, _ in files), strict=False)
    shared = len(list(takewhile(lambda names: len(set(names)) == 1, levels)))
    return [(PurePosixPath(*path.parts[shared:]), member) for path, member in files] if shared else files


def _check_totals(members: list[zipfile.ZipInfo], zip_bytes: int, max_unpacked_bytes: int) -> None:
    if not members:
        raise Invalid("The zip has no files, apart from hidden ones and caches. Zip the bot's folder.")
    if len(members) > MAX_UPLOAD_FILES:
        raise TooLarge(f"The zip has {len(members):,} files, and the limit is {MAX_UPLOAD_FILES:,}.")
    if (size := sum(member.file_size for member in members)) > max_unpacked_bytes:
        raise TooLarge(
            f"The files unpack to {size / 1e6:,.1f} MB. The limit is {max_unpacked_bytes / 1e6:,.0f} MB."
        )
    if sum(member.compress_size for member in members) > zip_bytes:
        raise Invalid("The zip is damaged: its files overlap. Make it again.")


def _check_files(files: _NamedMembers) -> None:
    folders: set[PurePosixPath] = set()
    seen: set[PurePosixPath] = set()
    for path, member in files:
        shown = f"{str(path)!r:.100}"
        if len(str(path).encode()) > MAX_PATH_BYTES:
            raise _too_long(str(path))
        if any(unicodedata.category(char) == "Cc" for char in str(path)):
            raise Invalid(f"The path {shown} has a control character. Rename the file.")
        if stat.S_IFMT(member.external_attr >> 16) not in (0, stat.S_IFREG):
            raise Invalid(f"{shown} is a link, or no ordinary file. Put a copy of the file in its place.")
        if not _is_readable(member):
            raise Invalid(
                f"{shown} has a password or an unusual compression. Make an ordinary zip (Deflate)."
            )
        folders.update(path.parents)
        if path in seen or path in folders or not seen.isdisjoint(path.parents):
            raise Invalid(f"The zip has {shown} twice, or as a file and as a folder. Make it again.")
        seen.add(path)


def _too_long(path: str) -> Invalid:
    return Invalid(f"The path {path!r:.100}... is over {MAX_PATH_BYTES} bytes long. Shorten it.")
