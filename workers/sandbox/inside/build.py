"""Runs a bot's build command on a copy of its files, and writes the result to standard output as a tar.

An upload has no file times, so what an earlier build left in it would look up to date. That is first removed,
or dated before its sources. A prebuilt file that the build doesn't make is still there for it to use.

Usage: build.py SOURCE RUN COMMAND...   RUN is the command line that will start the bot.
"""

import os
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

_STARTED_AT = time.time()
_DAY_S = 24 * 3600
_SIGNS_OF_A_BUILD_FOLDER = ("CMakeCache.txt", "CMakeFiles", "meson-private", "maven-status")
_JVM_SOURCES = (".java", ".kt", ".scala")
_COMPILED = (".o", ".obj", ".a", ".so", ".class", ".jar", ".wasm")
_DOWNLOADS = re.compile(r"\b(curl|wget|git clone)\b")
_LIST_EVERY_TARGET = "--always-make --dry-run --keep-going --trace --print-directory --output-sync"
_FOLDER_LINE = re.compile(r"\S+: (Entering|Leaving) directory '(.+)'")
_TARGET_LINE = re.compile(r".+: (?:update )?target '(.+)' (?:does not exist|due to: (.+))")
_NO_PREREQUISITES = re.compile(r"target (does not exist|is \.PHONY)|unknown reasons")


@dataclass
class _MakeTarget:
    has_prerequisites: bool
    is_downloaded: bool = False


def main() -> None:
    source, run, *command = sys.argv[1:]
    _copy_sources(source)
    if _may_use_make(command):
        status = _build_past_old_targets(source, run, command)
    else:
        status = _call(command, stdout=sys.stderr.fileno()).returncode
    if status:
        sys.exit(status if status > 0 else 128 - status)
    with tarfile.open(fileobj=sys.stdout.buffer, mode="w|", dereference=True) as archive:
        for path in _files():
            archive.add(path)


def _build_past_old_targets(source: str, run: str, command: list[str]) -> int:
    """Find by a dry run what `make` makes, see that it makes that again, and give the build's status."""
    scratch = Path(tempfile.gettempdir())
    mounted = set(scratch.iterdir())
    read_by_make, sign_of_make = scratch / "first.mk", scratch / "make-was-run"
    read_by_make.write_text(f"$(file >{sign_of_make},)\n", encoding="utf-8")
    environment = os.environ | {"MAKEFLAGS": _LIST_EVERY_TARGET, "MAKEFILES": str(read_by_make)}
    trial = _call(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, environment=environment)
    if not sign_of_make.exists():  # Then that was no dry run, but the build itself.
        sys.stderr.buffer.write(trial.stdout)
        return trial.returncode
    for path in {*Path().iterdir(), *scratch.iterdir()} - mounted:  # Even a dry run may write.
        _remove(path)
    _copy_sources(source)
    _outdate(_targets_in(os.fsdecode(trial.stdout)), run)
    return _call(command, stdout=sys.stderr.fileno()).returncode


def _copy_sources(source: str) -> None:
    """Copy the files here, without build tools' caches, and with binary files older than text."""
    shutil.copytree(source, ".", dirs_exist_ok=True)
    _remove_build_folders()
    jvm_sources = {path.stem for path in _files() if path.suffix in _JVM_SOURCES}
    for path in _files():
        has_source = path.suffix == ".class" and path.stem.partition("$")[0] in jvm_sources
        if has_source or path.suffix == ".tsbuildinfo":
            path.unlink()
        else:
            with path.open("rb") as file:
                _set_age(path, days=2 if b"\0" in file.read(8000) else 1)


def _remove_build_folders() -> None:
    """Remove what CMake, Meson and Maven keep between builds. It names the author's own paths and times."""
    for sign in [path for name in _SIGNS_OF_A_BUILD_FOLDER for path in Path().rglob(name)]:
        has_sources = sign.parent == Path() or (sign.parent / "CMakeLists.txt").exists()
        _remove(sign if has_sources else sign.parent)


def _may_use_make(command: list[str]) -> bool:
    has_makefile = any(path.name.lower().endswith(("makefile", ".mk")) for path in _files())
    return has_makefile or bool(re.search(r"\bg?make\b", " ".join(command)))


def _targets_in(trace: str) -> dict[Path, _MakeTarget]:
    """Read from a dry run each file that `make` has a recipe for."""
    folders, targets, last = [Path.cwd()], {}, None
    for line in trace.splitlines():
        if move := _FOLDER_LINE.fullmatch(line):
            folders = [*folders, Path(move[2])] if move[1] == "Entering" else folders[:-1] or folders
        elif target := _TARGET_LINE.fullmatch(line):
            has_prerequisites = bool(target[2]) and not _NO_PREREQUISITES.fullmatch(target[2])
            last = targets[(folders[-1] / target[1]).resolve()] = _MakeTarget(has_prerequisites)
        elif last and _DOWNLOADS.search(line):
            last.is_downloaded = True
    return targets


def _outdate(targets: dict[Path, _MakeTarget], run: str) -> None:
    """See that `make` makes these again.

    A target with no prerequisites is made only if it is missing. It may be data that took hours to make, or a
    download. So it is removed only if it is what the bot runs, or is code that its recipe compiles.
    """
    in_run = {Path(word).resolve() for word in re.findall(r"""[^\s'";:&|]+""", run)}
    for path in map(Path.resolve, _files()):
        if not (target := targets.get(path)):
            continue
        if target.has_prerequisites:
            _set_age(path, days=3)
        elif path in in_run or (_is_compiled(path) and not target.is_downloaded):
            path.unlink()


def _is_compiled(path: Path) -> bool:
    with path.open("rb") as file:
        return path.suffix in _COMPILED or file.read(4) == b"\x7fELF"


def _call(
    command: list[str], stdout: int, stderr: int | None = None, environment: dict[str, str] | None = None
) -> subprocess.CompletedProcess[bytes]:
    try:
        return subprocess.run(command, stdout=stdout, stderr=stderr, env=environment, check=False)
    except OSError as error:
        sys.exit(
            f"{command[0]!r} can't be run: {error.strerror}. The page /start lists this arena's programs."
        )


def _files() -> list[Path]:
    return [path for path in sorted(Path().rglob("*")) if path.is_file()]


def _set_age(path: Path, days: int) -> None:
    """Files of the same age get the very same time, so the order of copying decides nothing."""
    at = _STARTED_AT - days * _DAY_S
    os.utime(path, (at, at))


def _remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    elif os.path.lexists(path):
        path.unlink()


if __name__ == "__main__":
    main()
