"""Turns an uploaded tar or tar.gz into a zip, so that one set of rules holds for both."""

import gzip
import io
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from tarfile import BLOCKSIZE, TarInfo

from arena.core.errors import Invalid, TooLarge
from sdk.protocol.bot_archive import MAX_UPLOAD_FILES

_GZIP_START = b"\x1f\x8b"
_TAR_MARK, _TAR_MARK_AT = b"ustar", 257
_HEADERS_BYTES = MAX_UPLOAD_FILES * 4 * BLOCKSIZE
"""Room for what a tar spends on its members, beside their contents."""
_LONGEST_NAME_BYTES = 4096


def is_tar(content: bytes) -> bool:
    return content.startswith(_GZIP_START) or content.startswith(_TAR_MARK, _TAR_MARK_AT)


def tar_as_zip(content: bytes, max_unpacked_bytes: int, max_members: int) -> bytes:
    """Give a zip of the same members. Whatever is no file or folder is a link in it. Raises a refusal."""
    too_large = TooLarge(
        f"The tar file unpacks to over {max_unpacked_bytes / 1e6:,.0f} MB, or has over {max_members:,}"
        " entries. Leave out any virtual environment."
    )
    target, most_bytes = io.BytesIO(), max_unpacked_bytes + _HEADERS_BYTES
    try:
        if content.startswith(_GZIP_START):
            content = gzip.GzipFile(fileobj=io.BytesIO(content)).read(most_bytes + 1)
        if len(content) > most_bytes:
            raise too_large
        files: dict[str, tuple[TarInfo, bytes]] = {}  # In a tar, a later file replaces one of its name.
        for count, (member, data) in enumerate(_members(content), 1):
            if count > max_members:
                raise too_large
            if member.isfile() or member.issym() or member.islnk() or member.isdev():
                files[member.name] = member, data
    except (tarfile.TarError, OSError, EOFError, zlib.error, ValueError):
        raise Invalid("This tar or gzip file is damaged, or holds no folder. Zip the bot's folder.") from None
    with zipfile.ZipFile(target, "w") as archive:
        for name, (member, data) in files.items():
            zipped = zipfile.ZipInfo(name or ".")
            is_plain = member.isfile() and not member.issparse()
            zipped.external_attr = (stat.S_IFREG if is_plain else stat.S_IFLNK) << 16
            archive.writestr(zipped, data)
    return target.getvalue()


def _members(content: bytes) -> Iterator[tuple[TarInfo, bytes]]:
    """Give each header with its data. Before Python 3.12.6, `tarfile.open` can spend hours on one header."""
    at, long_name = 0, b""
    while (header := content[at : at + BLOCKSIZE]) != bytes(BLOCKSIZE):
        member = TarInfo.frombuf(header, "utf-8", "replace")
        data = content[at + BLOCKSIZE : at + BLOCKSIZE + member.size]
        if len(data) != member.size:
            raise tarfile.ReadError
        at += BLOCKSIZE + member.size + -member.size % BLOCKSIZE
        if member.type == tarfile.XHDTYPE:
            long_name = data.partition(b" path=")[2].partition(b"\n")[0]
        elif member.type == tarfile.GNUTYPE_LONGNAME:
            long_name = data.rstrip(b"\0")
        elif long_name:
            member.name, long_name = long_name[:_LONGEST_NAME_BYTES].decode(errors="replace"), b""
        yield member, data
