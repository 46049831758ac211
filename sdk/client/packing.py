"""Chooses which of a bot's files to upload, and zips them."""

import ast
import io
import os
import unicodedata
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from sdk.authoring.loading import FOLDER_BOT, OUR_PACKAGES, LoadError
from sdk.protocol.bot_archive import (
    ARCHIVE_SUFFIXES,
    MAX_UPLOAD_FILES,
    NOT_THE_BOTS_FOLDER,
    is_left_out,
    why_it_is_no_bot,
    write_zip,
)
from sdk.transports.process.launch import MANIFEST


@dataclass(frozen=True)
class PackedBot:
    """The files that an upload would send. None has been read yet."""

    folder: Path
    bot: str | None
    """The bot among them, as `panda` would be given it in their folder. The arena finds a zip's own."""
    sizes: dict[str, int]
    """Each file's bytes, by its path within the folder."""
    unsent_data: tuple[str, ...] = ()
    """Files beside a one-file bot that its code mentions, but that are not sent."""
    params: str = ""
    """As in `draw=3&bold=true`."""

    @property
    def bot_with_params(self) -> str | None:
        """The `bot` that the API is sent."""
        return f"{self.bot or ''}?{self.params}" if self.params else self.bot

    def zip(self) -> bytes:
        if self.bot is None:
            [path] = self.sizes
            return (self.folder / path).read_bytes()
        target = io.BytesIO()
        write_zip(target, ((path, (self.folder / path).read_bytes()) for path in self.sizes))
        return target.getvalue()


def pack(path: Path, name: str = "") -> PackedBot:
    """Choose the files of the bot in a file, a folder, a zip or a tar. Raises LoadError or OSError.

    A folder is taken whole. A Python file takes only the modules beside it that it imports, since it may lie
    in a home folder. `name` is that of a Python bot within its module.
    """
    path, suffix = path.expanduser().resolve(strict=True), f":{name}" if name else ""
    if path.name == MANIFEST:
        path = path.parent
    if path.is_dir():
        if not ((path / FOLDER_BOT).is_file() or (path / MANIFEST).is_file()):
            raise LoadError(f"The folder {path} is no bot: it has no {FOLDER_BOT} and no {MANIFEST}.")
        return PackedBot(path, f".{suffix}", _sizes(path, _files_in(path, path)))
    folder = path.parent
    if path.name.lower().endswith(ARCHIVE_SUFFIXES):
        return PackedBot(folder, None, _sizes(folder, [path]))
    if reason := why_it_is_no_bot(path.name):
        raise LoadError(reason)
    modules = _with_its_imports(path) if path.name.lower().endswith((".py", ".py.txt")) else {path: []}
    sizes = _sizes(folder, modules)
    mentioned = {text for nodes in modules.values() for text in _strings_in(nodes)} - sizes.keys()
    unsent = sorted(text for text in mentioned if _names_a_file(text, folder))
    return PackedBot(folder, path.name + suffix, sizes, tuple(unsent))


def pack_typed(typed: str) -> PackedBot:
    """Pack the bot at a path, which parameters may follow. Raises LoadError or OSError."""
    path, _, params = (typed, "", "") if os.path.lexists(typed) else typed.partition("?")
    return replace(pack(Path(path)), params=params)


def _sizes(folder: Path, files: Iterable[Path]) -> dict[str, int]:
    sizes = {}
    for file in files:
        path = file.relative_to(folder).as_posix()
        if any(unicodedata.category(char) in ("Cc", "Cs") for char in path):
            raise LoadError(f"The name {path!a} has a character that is not text. Rename the file.")
        sizes[path] = file.stat().st_size
        if len(sizes) > MAX_UPLOAD_FILES:
            raise LoadError(
                f"{folder} has over {MAX_UPLOAD_FILES:,} files, which is the limit. Give the bot a folder of"
                " its own."
            )
    return dict(sorted(sizes.items()))


def _files_in(folder: Path, top: Path) -> Iterator[Path]:
    """List a folder's files. A link to one of them is sent as a copy, and any other link is refused."""
    for path in sorted(folder.iterdir()):
        if is_left_out(path.name) or any(os.path.lexists(path / sign) for sign in NOT_THE_BOTS_FOLDER):
            continue
        if path.is_symlink() and not (path.is_file() and path.resolve().is_relative_to(top)):
            raise LoadError(f"{path} is a link, which can't be sent. Put a copy in its place, or remove it.")
        if path.is_dir():
            yield from _files_in(path, top)
        elif path.is_file():
            yield path


def _with_its_imports(file: Path) -> dict[Path, list[ast.AST]]:
    """Find the modules in a file's folder that it imports, at any remove, each with its syntax."""
    found: dict[Path, list[ast.AST]] = {}
    ahead = [file]
    while ahead:
        if (module := ahead.pop()) not in found:
            found[module] = _syntax_of(module)
            package = module.parent.relative_to(file.parent).parts
            for node in found[module]:
                for parts in _imported_by(node, package):
                    ahead += _files_of(parts, file.parent)
    return found


def _syntax_of(module: Path) -> list[ast.AST]:
    """A module that can't be parsed is sent all the same, and the arena's check says what is wrong."""
    with warnings.catch_warnings(action="ignore"):
        try:
            return list(ast.walk(ast.parse(module.read_bytes())))
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            return []


def _imported_by(node: ast.AST, package: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
    """Give the dotted names that a statement in this package may import, in parts."""
    if isinstance(node, ast.Import):
        yield from (tuple(alias.name.split(".")) for alias in node.names)
    elif isinstance(node, ast.ImportFrom) and node.level <= len(package):
        base = package[: len(package) - node.level + 1] if node.level else ()
        base += tuple(node.module.split(".")) if node.module else ()
        yield from ((*base, alias.name) for alias in node.names)


def _files_of(parts: tuple[str, ...], folder: Path) -> Iterator[Path]:
    """Give the files that Python runs to import a dotted name from this folder."""
    if parts[0] in OUR_PACKAGES:
        return
    for part in parts:
        package, module = folder / part / "__init__.py", folder / f"{part}.py"
        if package.is_file():
            yield package
        elif module.is_file():
            yield module
            return
        folder /= part


def _strings_in(nodes: list[ast.AST]) -> Iterator[str]:
    for node in nodes:
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            yield node.value


def _names_a_file(text: str, folder: Path) -> bool:
    return not Path(text).is_absolute() and os.path.isfile(folder / text)  # noqa: PTH113 - It never raises.
