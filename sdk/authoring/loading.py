"""Loads the bot in a file, a folder or a module."""

import ast
import atexit
import gc
import importlib
import importlib.util
import inspect
import io
import os
import sys
import tokenize
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import CodeType, ModuleType
from typing import NamedTuple

from sdk.authoring.bot import Bot, BotLike, require_bot
from sdk.authoring.params import ParamError, Value, read_query, settable, typed_value, typed_values
from sdk.authoring.responder import bot_error
from sdk.protocol.bot_archive import why_it_is_no_bot

OUR_PACKAGES = ("engine", "sdk")
FOLDER_BOT = "bot.py"

_FOLDER_PACKAGE = "sdk.authoring.bot_folder"
_SET_PARAMS = "__set_params__"

_replaced_params: list[tuple[dict[str, object], dict[str, object]]] = []
"""Each `PARAMS` that was changed, with the values that `forget_bot` puts back."""


class LoadError(Exception):
    """Says why there is no bot, and what to do."""


class LoadedBot(NamedTuple):
    bot: BotLike
    params: dict[str, Value]
    """Those of its module's `PARAMS` that can be set, as they now are."""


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


def load_bot(source: PythonSource, query: str = "") -> LoadedBot:
    """Load a bot into this process, whose import path then becomes the bot's. Raises LoadError.

    The query's values replace those in the module's `PARAMS`.
    """
    path = Path(source.where)
    shown = source.where if source.kind == "module" else path.name
    _adopt_folder(source.folder)
    # Cached bytecode misses an edit of the same length within the same second, so none is left behind.
    was_off, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    try:
        if source.kind == "module":
            module = _import(source.where, query)
        else:
            module = _run_folder(path, query) if source.kind == "folder" else _run_file(path, query)
        _set_params(module, query)
    except LoadError:
        raise
    except ParamError as error:
        raise LoadError(f"{shown}: {error}") from None
    except (Exception, SystemExit) as error:
        raise LoadError(f"{shown} failed as it was loaded.\n{bot_error(error, __file__)}") from error
    finally:
        sys.dont_write_bytecode = was_off
    return LoadedBot(find_bot(module, source.name, shown), settable(vars(module).get("PARAMS")))


def forget_bot(source: PythonSource, folder: Path) -> None:
    """Forget the modules from a loaded bot's folder, so that `load_bot` runs them again. Libraries stay."""
    while _replaced_params:  # Its `PARAMS` may belong to a library.
        params, values = _replaced_params.pop()
        params.update(values)
    prefix = str(folder).rstrip(os.sep) + os.sep
    own, libraries = [], set(OUR_PACKAGES)
    for name, module in list(sys.modules.items()):
        top, file = name.partition(".")[0], str(getattr(module, "__dict__", {}).get("__file__"))
        inside = file.removeprefix(prefix)
        if name.startswith(_FOLDER_PACKAGE) or (source.kind == "module" and name == source.where):
            del sys.modules[name]
        # A virtual environment may lie in the folder too, but its modules are not named after it.
        elif inside != file and (os.sep not in inside or inside.startswith(top + os.sep)):
            own.append(name)
            if not file.endswith(".py"):  # A package with compiled parts can't be loaded twice.
                libraries.add(top)
    for name in own:
        if name.partition(".")[0] not in libraries:
            del sys.modules[name]


def find_bot(module: ModuleType, name: str, shown: str) -> BotLike:
    """The bot of that name in a module, or its only one. Raises LoadError."""
    bot = getattr(module, name or _name_of_bot(module, shown), None)
    if bot is None:
        raise LoadError(f"{shown} has nothing named {name!r}.")
    try:
        return require_bot(bot)
    except TypeError as error:
        raise LoadError(f"{shown}: {error}") from None


@cache
def _adopt_folder(folder: Path) -> None:
    _refuse_clashes(folder)
    sys.path.insert(0, str(folder))
    atexit.register(_flush_open_files)  # Before the bot's own hooks, so that it runs after them.


def _set_params(module: ModuleType, query: str) -> None:
    if query:
        if not isinstance(params := vars(module).get("PARAMS"), dict):
            raise ParamError('It has no parameters. Give it some, with a line such as PARAMS = {"draw": 2}')
        _replace_params(params, typed_values(query, params))


def _replace_params(params: dict[str, object], values: Mapping[str, object]) -> None:
    _replaced_params.append((params, {name: params[name] for name in values}))
    params.update(values)


def _execute(module: ModuleType, source: str, file: str, query: str) -> None:
    """Run a module's code. Its `PARAMS` are set as soon as it has them, since later lines may use them."""

    def set_those_so_far() -> None:
        if isinstance(params := vars(module).get("PARAMS"), dict):
            for name, text in read_query(query).items():
                if name in params:
                    _replace_params(params, {name: typed_value(name, text, params[name])})

    if not (query and "PARAMS" in source):
        exec(compile(source, file, "exec", dont_inherit=True), vars(module))
        return
    vars(module)[_SET_PARAMS] = set_those_so_far
    exec(_compile_with_setter(source, file), vars(module))


@cache
def _compile_with_setter(source: str, file: str) -> CodeType:
    """Compile a module, with a call of `_SET_PARAMS` after each statement that may change its `PARAMS`."""
    tree = ast.parse(source, file)
    statements, tree.body = tree.body, []
    for statement in statements:
        tree.body.append(statement)
        names = {getattr(node, key, "") for node in ast.walk(statement) for key in ("id", "name", "asname")}
        if names & {"PARAMS", "*"}:
            call = ast.Expr(ast.Call(ast.Name(_SET_PARAMS, ast.Load()), [], []))
            tree.body.append(ast.copy_location(call, statement))
    return compile(ast.fix_missing_locations(tree), file, "exec", dont_inherit=True)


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


def _run_file(path: Path, query: str) -> ModuleType:
    # A bot saved as random.py or queue.py must not replace the module that everything else uses.
    is_taken = path.stem in sys.modules or path.stem in sys.stdlib_module_names
    name = f"bot_{path.stem}" if is_taken else path.stem
    spec = importlib.util.spec_from_loader(name, loader=None, origin=str(path))
    assert spec
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    module.__file__ = str(path)
    _execute(module, _source(path), str(path), query)
    return module


def _run_folder(folder: Path, query: str) -> ModuleType:
    _source(folder / FOLDER_BOT)  # For its advice on encodings.
    os.chdir(folder)
    os.environ["PANDA_BOT_FOLDER"] = str(folder)
    return _import_with_params(f"{_FOLDER_PACKAGE}.bot", query)


def _source(path: Path) -> str:
    if reason := why_it_is_no_bot(path.name):
        raise LoadError(reason)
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


def _import_with_params(name: str, query: str) -> ModuleType:
    spec = importlib.util.find_spec(name) if query else None
    if not (spec and isinstance(spec.loader, SourceFileLoader)) or name in sys.modules:
        return importlib.import_module(name)
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    if spec.parent and spec.parent != name:
        setattr(sys.modules[spec.parent], name.rpartition(".")[2], module)
    _execute(module, spec.loader.get_source(name) or "", spec.loader.path, query)
    return module


def _import(module: str, query: str) -> ModuleType:
    try:
        return _import_with_params(module, query)
    except ModuleNotFoundError as error:
        if not f"{module}.".startswith(f"{error.name}."):
            raise
        raise LoadError(
            f"There is no bot, file or module named {module!r}. A bot is a file (my_bot.py), a folder,"
            " module:name, cmd:PROGRAM, a URL (http://localhost:8080),"
            " or a house bot: random, cautious, counting, search or champion."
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
