"""What `BOT` means on the command line."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from sdk.authoring.loading import Loaded, LoadError, load_file, load_module
from sdk.bots import HOUSE_BOTS
from sdk.protocol.urls import exact_url, with_scheme

_HOST = re.compile(
    r"""(?: (?:[\w.-]+|\[[\da-f:.]+\]):\d+  # Anything with a port,
          | localhost | \d+(?:\.\d+){3}     # what can be nothing but a host,
          | [\w-]+(?:\.[\w-]+)+(?=/)        # or a dotted name with a path.
        ) (?:[/?].*)?""",
    re.VERBOSE | re.IGNORECASE,
)


@dataclass(frozen=True, slots=True)
class Entrant:
    kind: Literal["house", "human", "url", "file", "module"]
    where: str
    label: str
    long_label: str
    name: str = ""
    """The bot's, within its file or module."""

    def load(self) -> Loaded:
        match self.kind:
            case "house":
                return Loaded(HOUSE_BOTS[self.where])
            case "file":
                return load_file(Path(self.where), self.name)
            case "module":
                return load_module(self.where, self.name)
        raise LoadError(f"{self.label} is no Python bot: give a file, module:name or a house bot.")


def parse_entrant(typed: str) -> Entrant:
    """Raises LoadError."""
    if typed == "human" or typed in HOUSE_BOTS:
        return Entrant("human" if typed == "human" else "house", typed, typed, typed)
    if "://" in typed:
        return _url(typed)
    where, _, name = typed.rpartition(":")
    if not (where and name.isidentifier()):
        where, name = typed, ""
    if file := _existing_file(where):
        return Entrant("file", str(file.resolve()), name or file.stem, typed, name)
    is_file_name = where.lower().endswith(".py")
    if _HOST.fullmatch(typed.strip()) and not is_file_name:
        return _url(typed)
    if is_file_name or not all(part.isidentifier() for part in where.split(".")):
        raise LoadError(f"There is no file {where!r}. For a first bot, run: panda new my_bot")
    return Entrant("module", where, typed, typed, name)


def parse_entrants(typed: Sequence[str]) -> list[Entrant]:
    """Each with the shortest label that tells it from the others."""
    entrants = [parse_entrant(text) for text in typed]
    labels = distinct([one.long_label if _is_ambiguous(one, entrants) else one.label for one in entrants])
    return [replace(entrant, label=label) for entrant, label in zip(entrants, labels, strict=True)]


def distinct(labels: Sequence[str]) -> list[str]:
    """Repeats are numbered. A tally's keys are split at `|`, and `#` is kept for the numbers."""
    seen: Counter[str] = Counter()
    numbered = []
    for label in labels:
        label = "".join(char if char.isprintable() and char not in "|#" else "_" for char in label)
        seen[label] += 1
        numbered.append(label if seen[label] == 1 else f"{label}#{seen[label]}")
    return numbered


def _is_ambiguous(entrant: Entrant, entrants: Sequence[Entrant]) -> bool:
    return any(other.label == entrant.label and other.long_label != entrant.long_label for other in entrants)


def _existing_file(where: str) -> Path | None:
    try:
        files = (Path(name).expanduser() for name in (where, f"{where}.py"))
        return next((file for file in files if file.is_file()), None)
    except (OSError, RuntimeError):  # Too long for a file's name, or under the home of no user.
        return None


def _url(typed: str) -> Entrant:
    """Labels leave out the query and the password: they go into replays, which people share."""
    text = with_scheme(typed)
    try:
        url = exact_url(text)
    except ValueError as error:
        raise LoadError(str(error)) from None
    host = str(url.host_port_subcomponent)
    return Entrant("url", text, host, host + url.raw_path.rstrip("/"))
