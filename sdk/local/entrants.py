"""Parses `BOT` on the command line, and says how each kind of bot is started."""

import os
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from importlib.util import find_spec
from pathlib import Path
from typing import Literal

from sdk.authoring.bot import BotLike
from sdk.authoring.loading import FOLDER_BOT, LoadError, PythonSource, load_bot
from sdk.authoring.params import ParamError, read_query
from sdk.authoring.responder import MAX_SEATS
from sdk.bots import HOUSE_BOTS
from sdk.bots.judge import load_judge
from sdk.local.finding_bots import JAVASCRIPT_SUFFIXES, SCRIPT_SUFFIXES, why_folder_is_no_bot
from sdk.protocol.urls import exact_url, with_scheme
from sdk.transports.process.launch import MANIFEST, Launch, manifest_launch, python_launch, split_command

_HOST = re.compile(
    r"""(?: (?:[\w.-]+|\[[\da-f:.]+\]):\d+  # Anything with a port,
          | localhost | \d+(?:\.\d+){3}     # what can be nothing but a host,
          | [\w-]+(?:\.[\w-]+)+(?=/)        # or a dotted name with a path.
        ) (?:[/?].*)?""",
    re.VERBOSE | re.IGNORECASE,
)
_COMMAND_WITH_QUERY = re.compile(r"""(cmd:(?:.*\s)?(?:(?!://)[^\s?])*)\?(\w+=[^\s"']*)""", re.DOTALL)

_Kind = Literal["house", "human", "url", "file", "folder", "module", "javascript", "manifest", "command"]


@dataclass(frozen=True, slots=True)
class Entrant:
    kind: _Kind
    """A `folder` has a bot.py, and a `manifest` is a folder with a bot.toml."""
    where: str
    label: str
    long_label: str
    name: str = ""
    """A Python bot's, within its module."""
    params: str = ""
    """What followed its `?`, as in `draw=3&bold=true`."""

    @property
    def is_program(self) -> bool:
        """Whether it reads and writes lines, and is not Python under the SDK."""
        return self.kind in ("javascript", "manifest", "command")

    @property
    def is_process(self) -> bool:
        return self.kind not in ("house", "human", "url")

    @property
    def folder(self) -> Path | None:
        """Where its files are, if it has any."""
        if self.kind in ("module", "command"):
            return Path.cwd()
        if self.kind in ("file", "javascript"):
            return Path(self.where).parent
        return Path(self.where) if self.is_process else None

    def launch(self, seats: int = MAX_SEATS) -> Launch:
        """Describe how to start it, for so many seats at once. Raises LoadError."""
        match self.kind:
            case "javascript":
                return Launch(("node", self.where), "lines", params=self.params)
            case "manifest":
                return manifest_launch(Path(self.where), self.params)
            case "command":
                return Launch(split_command(self.where), "lines", params=self.params)
        return replace(python_launch(self._python_source(), seats), params=self.params)

    def load(self) -> BotLike:
        """Load a Python bot into this process, which becomes its own. Raises LoadError."""
        if self.kind == "house":
            if self.where == "champion":
                load_judge()
            return HOUSE_BOTS[self.where]
        return load_bot(self._python_source(), self.params).bot

    def _python_source(self) -> PythonSource:
        if self.kind == "house":
            return PythonSource("module", "sdk.bots", self.where)
        if self.kind not in ("file", "folder", "module"):
            raise LoadError(f"{self.label} can't be run here: give a file, a folder or a house bot.")
        return PythonSource(self.kind, self.where, self.name)


def parse_entrant(typed: str) -> Entrant:
    """Work out what kind of bot was typed, and with what parameters. Raises LoadError."""
    bot, query = _split_at_query(typed)
    entrant = _parse_bot(bot)
    if bot == typed:
        return entrant
    if entrant.kind == "url":  # Its query is its own.
        return _url(typed)
    if not entrant.is_process:
        raise LoadError(f"{entrant.label} has no parameters. Leave out the ? and what follows it.")
    try:
        read_query(query)
    except ParamError as error:
        raise LoadError(str(error)) from None
    return replace(entrant, params=query, long_label=f"{entrant.long_label}?{query}")


def _split_at_query(typed: str) -> tuple[str, str]:
    """Split off the parameters. A `?` that is part of a command, or of a path that exists, stays there."""
    if typed.startswith("cmd:"):
        found = _COMMAND_WITH_QUERY.fullmatch(typed)
        return (found[1], found[2]) if found else (typed, "")
    if "://" in typed.partition("?")[0] or os.path.lexists(typed):
        return typed, ""
    found = re.fullmatch(r"(.+?)\?(\w+=.*)", typed, re.DOTALL) or re.fullmatch(r"(.+)\?([^./\\]*)", typed)
    return (found[1], found[2]) if found else (typed, "")


def _parse_bot(typed: str) -> Entrant:
    if typed == "human" or (typed in HOUSE_BOTS and not _is_own_champion(typed)):
        return Entrant("human" if typed == "human" else "house", typed, typed, typed)
    if typed.startswith("cmd:"):
        return _command(typed.removeprefix("cmd:"))
    if "://" in typed:
        return _url(typed)
    where, _, name = typed.rpartition(":")
    if not (where and name.isidentifier()):
        where, name = typed, ""
    if entrant := _on_disk(where, name, typed):
        return entrant
    is_file_name = where.lower().endswith(SCRIPT_SUFFIXES)
    if _HOST.fullmatch(typed.strip()) and not is_file_name:
        return _url(typed)
    if is_file_name or _is_mere_folder(where) or not all(part.isidentifier() for part in where.split(".")):
        if where and os.path.isdir(where):  # noqa: PTH112 - `Path.is_dir` raises for a name that is too long.
            raise LoadError(why_folder_is_no_bot(where))
        raise LoadError(f"There is no file {where!r}. For a first bot, run: panda new my_bot")
    return Entrant("module", where, typed, typed, name)


def parse_entrants(typed: Sequence[str]) -> list[Entrant]:
    """Parse each, and give it the shortest label that tells it from the others."""
    entrants = [parse_entrant(text) for text in typed]
    labels = distinct([one.long_label if _is_ambiguous(one, entrants) else one.label for one in entrants])
    return [replace(entrant, label=label) for entrant, label in zip(entrants, labels, strict=True)]


def distinct(labels: Sequence[str]) -> list[str]:
    """Number the labels that repeat. A tally's keys are split at `|`, and `#` is kept for the numbers."""
    seen: Counter[str] = Counter()
    numbered = []
    for label in labels:
        label = "".join(char if char.isprintable() and char not in "|#" else "_" for char in label)
        seen[label] += 1
        numbered.append(label if seen[label] == 1 else f"{label}#{seen[label]}")
    return numbered


def _is_own_champion(typed: str) -> bool:
    """Whether this names a bot of the user's own. That was allowed before the house bot `champion` came."""
    if typed != "champion":
        return False
    module = find_spec(typed)  # A folder with no __init__.py is found too, but has no origin.
    return bool(
        _on_disk(typed, "", typed) or (module and module.origin) or Path(typed, "__init__.py").is_file()
    )


def _is_mere_folder(name: str) -> bool:
    """Whether this names a folder here and no module, though Python would import it as an empty package."""
    if not (name.isidentifier() and os.path.isdir(name)) or Path(name, "__init__.py").is_file():  # noqa: PTH112
        return False
    module = find_spec(name)
    return not (module and module.origin)


def _is_ambiguous(entrant: Entrant, entrants: Sequence[Entrant]) -> bool:
    return any(other.label == entrant.label and other.long_label != entrant.long_label for other in entrants)


def _on_disk(where: str, name: str, typed: str) -> Entrant | None:
    try:
        path = Path(where).expanduser()
        if path.name == MANIFEST:
            path = path.parent
        has_manifest = (path / MANIFEST).is_file()
        is_folder = has_manifest or where.endswith(("/", os.sep))  # Otherwise `rocky` may mean rocky.py.
        for file in () if is_folder else (path, Path(f"{path}.py")):
            if file.is_file():
                kind: _Kind = "javascript" if file.suffix.lower() in JAVASCRIPT_SUFFIXES else "file"
                return Entrant(kind, str(file.resolve()), name or file.stem, typed, name)
        if where and (has_manifest or (path / FOLDER_BOT).is_file()):
            folder = path.resolve()
            kind = "manifest" if has_manifest else "folder"
            return Entrant(kind, str(folder), name or folder.name, typed, name)
    except (OSError, RuntimeError):  # Too long for a file's name, or under the home of no user.
        pass
    return None


def _command(command: str) -> Entrant:
    """A program, labelled by the script that it runs if it has one, as `python3 tiny.py` has."""
    split_command(command)
    words = [word.strip("\"'") for word in command.split()]
    script = next((word for word in words[:2][::-1] if re.search(r"\.[A-Za-z]+$", word)), words[0])
    return Entrant("command", command, Path(script).stem or "cmd", command.strip())


def _url(typed: str) -> Entrant:
    """A bot behind a URL. Its labels go into replays, so they leave out the query and the password."""
    text = with_scheme(typed)
    try:
        url = exact_url(text)
    except ValueError as error:
        raise LoadError(str(error)) from None
    host = str(url.host_port_subcomponent)
    return Entrant("url", text, host, host + url.raw_path.rstrip("/"))
