"""Loads the bot in a file, a folder or a module."""

import atexit
import gc
import importlib
import importlib.util
import inspect
import io
import os
import sys
import tokenize
from contextlib import suppress
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

from sdk.authoring.bot import Bot, BotLike, require_bot
from sdk.authoring.responder import bot_error

OUR_PACKAGES = ("engine", "sdk")
FOLDER_BOT = "bot.py"


class LoadError(Exception):
    """Says why there is no bot, and what to do."""


class PythonSource(NamedTuple):
    """Where a Python bot's code is."""

    kind: str
    """`file`, `folder` or `module`."""
    where: str
    """An absolute path, or a module's name."""
    name: str = ""
    """The bot's, within its module. Left out, it is the only one there."""

    @property
    def folder(self) -> Path:
        """Where its own imports are looked for first."""
        if self.kind == "module":
            return Path.cwd()
        return Path(self.where) if self.kind == "folder" else Path(self.where).parent


def load_bot(source: PythonSource) -> BotLike:
    """Load a bot into this process, whose import path then becomes the bot's. Raises LoadError."""
    path = Path(source.where)
    shown = source.where if source.kind == "module" else path.name
    _refuse_clashes(source.folder)
    sys.path.insert(0, str(source.folder))
    atexit.register(_flush_open_files)  # Before the bot's own hooks, so that it runs after them.
    # Cached bytecode misses an edit of the same length within the same second, so none is left behind.
    was_off, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    try:
        if source.kind == "module":
            module = _import(source.where)
        else:
            module = _run_folder(path) if source.kind == "folder" else _run_file(path)
    except LoadError:
        raise
    except (Exception, SystemExit) as error:
        raise LoadError(f"{shown} failed as it was loaded.\n{bot_error(error, __file__)}") from error
    finally:
        sys.dont_write_bytecode = was_off
    return find_bot(module, source.name, shown)


def find_bot(module: ModuleType, name: str, shown: str) -> BotLike:
    """The bot of that name in a module, or its only one. Raises LoadError."""
    bot = vars(module).get(name or _name_of_bot(module, shown))
    if bot is None:
        raise LoadError(f"{shown} has nothing named {name!r}.")
    try:
        return require_bot(bot)
    except TypeError as error:
        raise LoadError(f"{shown}: {error}") from None


def _flush_open_files() -> None:
    """Flush what the bot has written. As it exits, Python may close a file before emptying its buffer."""
    gc.unfreeze()
    for file in gc.get_objects():
        if type(file) in (io.TextIOWrapper, io.BufferedWriter, io.BufferedRandom):
            with suppress(OSError, ValueError):
                file.flush()


def _refuse_clashes(folder: Path) -> None:
    is_our_checkout = (folder / "sdk" / "authoring").is_dir()
    for name in OUR_PACKAGES:
        file, package = folder / f"{name}.py", folder / name
        if file.is_file() or ((package / "__init__.py").is_file() and not is_our_checkout):
            raise LoadError(
                f"{file if file.is_file() else package} clashes with the SDK's own package `{name}`:"
                f" Python can import only one of them. Rename yours, to my_{name} for example."
            )


def _run_file(path: Path) -> ModuleType:
    # A bot saved as random.py or queue.py must not replace the module that everything else uses.
    is_taken = path.stem in sys.modules or path.stem in sys.stdlib_module_names
    name = f"bot_{path.stem}" if is_taken else path.stem
    spec = importlib.util.spec_from_loader(name, loader=None, origin=str(path))
    assert spec
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    module.__file__ = str(path)
    exec(compile(_source(path), str(path), "exec", dont_inherit=True), vars(module))
    return module


def _run_folder(folder: Path) -> ModuleType:
    _source(folder / FOLDER_BOT)  # For its advice on encodings.
    os.chdir(folder)
    os.environ["PANDA_BOT_FOLDER"] = str(folder)
    return importlib.import_module("sdk.authoring.bot_folder.bot")


def _source(path: Path) -> str:
    try:
        with tokenize.open(path) as file:
            source = file.read()
        if "\0" not in source:
            return source
    except OSError as error:
        raise LoadError(f"{path} can't be read: {error.strerror}.") from None
    except (SyntaxError, UnicodeError):
        pass
    if path.suffix.lower() != ".py":
        raise LoadError(f"{path.name} is no Python file. To run it as a program, write cmd: before its path.")
    raise LoadError(f"{path.name} is not in UTF-8, as Python needs. Save it again with that encoding.")


def _import(module: str) -> ModuleType:
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        if not f"{module}.".startswith(f"{error.name}."):
            raise
        raise LoadError(
            f"There is no bot, file or module named {module!r}. A bot is a file (my_bot.py), a folder,"
            " module:name, cmd:PROGRAM, a URL (http://localhost:8080),"
            " or a house bot: random, cautious, counting or search."
        ) from None


def _name_of_bot(module: ModuleType, shown: str) -> str:
    """Name the module's only bot. Those that it defines come before those that it imports."""
    found = {name: value for name, value in vars(module).items() if name == "decide" or _is_bot_class(value)}
    own = [name for name, value in found.items() if getattr(value, "__module__", "") == module.__name__]
    match own or list(found):
        case [name]:
            return name
        case []:
            raise LoadError(
                f"{shown} has no function `decide`, and no subclass of sdk.Bot with a method `decide`."
                f" Add one, or name your bot, as in {shown}:my_function."
            )
        case names:
            raise LoadError(f"{shown} has several bots: {', '.join(names)}. Name one: {shown}:{names[-1]}.")


def _is_bot_class(value: object) -> bool:
    return isinstance(value, type) and issubclass(value, Bot) and not inspect.isabstract(value)
