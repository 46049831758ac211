"""Compares entries by their files, and by what they choose in the same positions."""

import re
from codecs import BOM_UTF8
from collections import Counter
from collections.abc import Iterable, Sequence
from hashlib import sha256
from pathlib import PurePosixPath

import numpy as np
from msgspec import Struct, json

from arena.contest.core.stages import PlayLimits
from arena.core.model import Uploaded

PROFILE_VERSION = 2
"""Raise this when the positions, a reference bot or `code_digest` change, so that old profiles go unused."""

NO_ANSWER = 255
MOST_POSITIONS = 400
FEWEST_POSITIONS = 50
"""Bots that both answered fewer than so many are not compared."""
ALIKE = 0.9
"""Two bots choose alike if they agree in this share of the positions."""
_UNUSUAL = 0.1
"""A bot's choice is unusual if at most this share of the bots that are unlike it make it too."""

_MOST_SOURCE_BYTES = 1_000_000
_NUMBER = re.compile(rb"\.?\d[\d.]*")
# Every piece may end at the end of the text, so nothing is scanned twice.
_STRING = rb""""(?:[^"\\\n]|\\.)*+"?|'(?:[^'\\\n]|\\.)*+'?"""
_DOCSTRING = rb'''^[ \t]*+(?:""".*?(?:"""|\Z)|\'\'\'.*?(?:\'\'\'|\Z))'''
_LONG_STRING = rb'''""".*?(?:"""|\Z)|\'\'\'.*?(?:\'\'\'|\Z)'''
_PYTHON = re.compile(rb"%b|#[^\n]*|(%b|%b)" % (_DOCSTRING, _LONG_STRING, _STRING), re.S | re.M)
_LIKE_C = re.compile(rb"//[^\n]*|/\*.*?(?:\*/|\Z)|(%b)" % _STRING, re.S)
_COMMENTS = {".py": _PYTHON, ".sh": _PYTHON} | dict.fromkeys(
    (".c", ".h", ".cc", ".cpp", ".hpp", ".js", ".mjs", ".cjs", ".ts", ".java", ".go", ".rs"), _LIKE_C
)


class Subject(Struct, frozen=True):
    """A bot whose profile is wanted: uploaded files, or a reference bot by its name."""

    bot: Uploaded | str
    limits: PlayLimits = PlayLimits()

    @property
    def digest(self) -> str:
        return sha256(json.encode((PROFILE_VERSION, self))).hexdigest()


class BotProfile(Struct, frozen=True):
    choices: bytes
    """For each position, the place of the bot's choice among the legal actions, or NO_ANSWER."""
    code: str | None = None
    """The `code_digest` of its files."""
    is_starter: bool = False
    """Its code is a starter's, but for the numbers in it."""


class Choices:
    """What one bot chose in the compared positions, as sets of bits that are quick to compare."""

    def __init__(self, profile: BotProfile, positions: Sequence[int]) -> None:
        self._answered = self._chosen = 0
        for bit, position in enumerate(positions):
            if (choice := profile.choices[position]) != NO_ANSWER:
                self._answered |= 1 << bit
                self._chosen |= 1 << (choice * len(positions) + bit)

    @property
    def answered(self) -> int:
        return self._answered.bit_count()

    def compared_with(self, other: "Choices") -> int:
        """Count the positions that both answered."""
        return (self._answered & other._answered).bit_count()

    def agreement(self, other: "Choices") -> float | None:
        """Give the share of those in which they chose alike, or None if they are too few."""
        compared = self.compared_with(other)
        return self.shared(other) / compared if compared >= FEWEST_POSITIONS else None

    def shared(self, other: "Choices") -> int:
        """Count the positions in which both made the same choice."""
        return (self._chosen & other._chosen).bit_count()

    def shared_departures(self, other: "Choices", reference: "Choices") -> int:
        """Count the positions in which both made the same choice, and the reference bot did not."""
        return (self._chosen & other._chosen & ~reference._chosen).bit_count()


def disputed_positions(field: Iterable[BotProfile]) -> list[int]:
    """Choose the positions in which the field disagrees most.

    Bots that always choose alike count as one, so that many copies can't pass for a consensus.
    """
    consensus = {}
    for position, choices in enumerate(zip(*{profile.choices for profile in field}, strict=True)):
        counts = Counter(choice for choice in choices if choice != NO_ANSWER)
        if len(counts) > 1:
            consensus[position] = max(counts.values()) / counts.total()
    return sorted(consensus, key=consensus.__getitem__)[:MOST_POSITIONS]


def unusual_choices(field: Iterable[BotProfile], positions: Sequence[int]) -> dict[bytes, Choices]:
    """Give, by each bot's `choices`, those of them that few bots make, other than the ones that are like it.

    Two bots that share only usual choices may have had the same common ideas. Bots that always choose alike
    count as one.
    """
    distinct = list({profile.choices for profile in field})
    table = np.array([list(choices) for choices in distinct], np.uint8)[:, list(positions)]
    unusual = {}
    for choices, row in zip(distinct, table, strict=True):
        same = table == row
        unlike = same[same.sum(axis=1) < ALIKE * len(positions)]
        kept = np.where(unlike.sum(axis=0) <= _UNUSUAL * len(unlike), row, NO_ANSWER)
        unusual[choices] = Choices(BotProfile(bytes(kept.tolist())), range(len(positions)))
    return unusual


def digest_without_numbers(files: Iterable[tuple[str, bytes]]) -> str | None:
    """Give a `code_digest` that stays the same when only the numbers in the code are changed."""
    return code_digest((path, _NUMBER.sub(b"0", content)) for path, content in files)


def code_digest(files: Iterable[tuple[str, bytes]]) -> str | None:
    """Hash a bot's files without their names, comments and white space. Gives None if nothing is left.

    Notes in Markdown are left out, and so is bot.toml, which has the other files' names in it.
    """
    digests = set()
    for path, content in files:
        name = PurePosixPath(path.lower())
        if (comments := _COMMENTS.get(name.suffix)) and len(content) <= _MOST_SOURCE_BYTES:
            content = b"".join(comments.sub(rb"\1", content.removeprefix(BOM_UTF8)).split())
        if content and name.suffix != ".md" and name.name != "bot.toml":
            digests.add(sha256(content).digest())
    return sha256(b"".join(sorted(digests))).hexdigest() if digests else None
