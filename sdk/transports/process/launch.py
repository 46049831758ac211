"""How a bot's process is started: plain data, which a sandbox can wrap with `dataclasses.replace`."""

import json
import math
import os
import re
import shlex
import shutil
import sys
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import msgspec

from sdk.authoring.loading import LoadError, PythonSource
from sdk.authoring.params import ParamError, Value, read_query, typed_values, write_query
from sdk.authoring.responder import MAX_SEATS
from sdk.transports.process.program_files import why_it_cannot_run

MANIFEST = "bot.toml"
MAX_MANIFEST_BYTES = 64 * 1024
PYTHON_LOAD_TIMEOUT_S = 600
PROGRAM_LOAD_TIMEOUT_S = 20
BUILD_TIMEOUT_S = 600
SDK_ROOT = Path(__file__).parents[3]
"""The folder that holds the packages `engine` and `sdk`."""

_NEEDS_A_SHELL = re.compile(r"[|&;<>$`*~\n]|^\s*\w+=")
_QUOTED = re.compile(r"'[^']*'" + r'|"[^"$`]*"')


@dataclass(frozen=True, slots=True)
class Launch:
    argv: tuple[str, ...]
    framing: Literal["runner", "lines"]
    """The SDK's runner has three pipes of its own, whose numbers are added to `argv` and which a wrapper
    must leave open. Any other program reads and writes lines on its standard streams."""
    cwd: Path | None = None
    env: Mapping[str, str] = field(default_factory=dict)
    """Added to this process's environment."""
    build: tuple[str, ...] = ()
    """The command that `build_bot` runs in `cwd`, if there is one."""
    load_timeout_s: float = PROGRAM_LOAD_TIMEOUT_S
    """Until the runner has loaded the bot, or a program has read its first request."""
    output_mb: float = math.inf
    """What it may print while it loads, and from one request to the next."""
    is_sandboxed: bool = False
    """Whether `argv` is a sandbox that ends all it holds when it, or this process, ends. It then gets `env`
    alone, and no search is made for processes that it left behind."""
    params: str = ""
    """Its parameters, as in `draw=3&bold=true`. The build doesn't get them."""


def python_launch(
    source: PythonSource, seats: int = MAX_SEATS, python: str = sys.executable, sdk_root: Path = SDK_ROOT
) -> Launch:
    """Describe a Python bot under the SDK's runner. Paths are as the child will see them.

    The runner is not told when a game ends, so it remembers the `seats` that it heard from last.
    """
    argv = python_command("sdk.transports.process.runner", python, sdk_root)
    return Launch(
        (*argv, *source, str(seats)),
        "runner",
        # Sets of strings then have the same order in every process, so a bot that walks one repeats itself.
        env={"PYTHONHASHSEED": os.environ.get("PYTHONHASHSEED", "0")},
        load_timeout_s=PYTHON_LOAD_TIMEOUT_S,
    )


def python_command(module: str, python: str = sys.executable, sdk_root: Path = SDK_ROOT) -> tuple[str, ...]:
    """The command that calls `main` in a module of this very SDK, whatever the child's folder holds."""
    find_sdk = "sys.path.insert(0, sys.argv.pop(1)); import engine, sdk; sys.path.append(sys.path.pop(0))"
    return python, "-P", "-c", f"import sys; {find_sdk}; from {module} import main; main()", str(sdk_root)


class _Manifest(msgspec.Struct, forbid_unknown_fields=True):
    run: str
    build: str = ""
    params: dict[str, Value] | None = None


def manifest_launch(folder: Path, query: str = "") -> Launch:
    """Describe the program that a folder's bot.toml names, with these parameters. Raises LoadError."""
    manifest = _read_manifest(folder)
    if manifest.params is not None:
        try:
            query = write_query(manifest.params | typed_values(query, manifest.params))
            read_query(query)
        except ParamError as error:
            raise LoadError(f"{folder / MANIFEST}: {error}") from None
    build = _with_own_program(split_command(manifest.build), folder) if manifest.build.strip() else ()
    run = _with_own_program(split_command(manifest.run), folder, build)
    require_runnable(build or run, folder)  # A build may yet replace the program that is run.
    return Launch(run, "lines", folder, build=build, params=query)


def require_runnable(command: tuple[str, ...], folder: Path) -> None:
    """Raise LoadError if a command starts one of the folder's own files, and that can't run here."""
    if is_own_file(command[0]) and (problem := why_it_cannot_run(folder / command[0])):
        raise LoadError(problem)


def is_own_file(program: str) -> bool:
    """Whether a command's first word is a path within the bot's folder, and not a program of the system's."""
    return "/" in program and not program.startswith("/") and ".." not in program.split("/")


def _with_own_program(command: tuple[str, ...], folder: Path, build: tuple[str, ...] = ()) -> tuple[str, ...]:
    """Read `bot` as `./bot`, as Windows does, if the system has no such program and the folder will."""
    name, *arguments = command
    if sys.platform == "win32" or "/" in name or shutil.which(name):
        return command
    # A compiler or a runtime that is not installed is no file that the build makes, and takes arguments.
    will_be_built = bool(build) and (not arguments or name in build[1:])
    is_own = will_be_built or os.path.isfile(folder / name)  # noqa: PTH113 - It never raises.
    return (f"./{name}", *arguments) if is_own else command


def manifest_params(folder: Path) -> dict[str, Value] | None:
    """Give the defaults that a bot.toml lists under `[params]`, if it does. Raises LoadError."""
    return _read_manifest(folder).params


def _read_manifest(folder: Path) -> _Manifest:
    path = folder / MANIFEST
    try:
        with path.open("rb") as file:
            data = file.read(MAX_MANIFEST_BYTES + 1)
        if len(data) > MAX_MANIFEST_BYTES:
            raise LoadError(f"{path} is over {MAX_MANIFEST_BYTES // 1024} KiB.")
        # PowerShell saves text as UTF-16, or with a byte order mark.
        text = data.decode(json.detect_encoding(data))
        return msgspec.convert(tomllib.loads(text), _Manifest)
    except OSError as error:
        raise LoadError(f"{path} can't be read: {error.strerror}.") from None
    except (ValueError, RecursionError, msgspec.ValidationError) as error:
        advice = 'It needs a line such as run = "node bot.js", and may have build = "make".'
        raise LoadError(f"{path} can't be read: {error}. {advice}") from None


def split_command(command: str) -> tuple[str, ...]:
    """Split a command line into arguments, or give it to the shell if it needs one. Raises LoadError."""
    if not command.strip() or "\0" in command:
        raise LoadError(
            f"{command!r} is no command. Give a program and its arguments, as in: ./tiny --depth 2"
        )
    is_windows = sys.platform == "win32"
    if _NEEDS_A_SHELL.search(_QUOTED.sub("", command).replace("~", "" if is_windows else "~")):
        return ("cmd", "/c", command) if is_windows else ("/bin/sh", "-c", command)
    words = shlex.shlex(command, posix=True)
    words.whitespace_split, words.commenters = True, ""
    words.whitespace += "\N{NO-BREAK SPACE}"  # As in a command that was copied from a web page.
    if is_windows:
        words.escape = ""  # A backslash is part of a path.
    try:
        return tuple(words)
    except ValueError as error:
        raise LoadError(f"The command {command!r} can't be read: {error}.") from None
