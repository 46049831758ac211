"""Checks and compares the names of accounts and bots."""

import re
import unicodedata

MAX_NAME_CHARS = 40

LADDER_NAME = "Ladder games for"
"""With its first bot's name, what one of the ladder's tournaments is called."""

# Unicode files these under letters and marks, but they show as nothing, so one name could pass for another.
_INVISIBLE = re.compile("[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\ufe00-\ufe0f\U000e0100-\U000e01ef]")


def clean_name(typed: str) -> str:
    """Give the name as it will be shown. Raises ValueError if it can't be one."""
    # Normalizing a run of marks takes quadratic time, and it never makes text ten times shorter.
    is_hopeless = len(typed.strip()) > 10 * MAX_NAME_CHARS
    name = "" if is_hopeless else unicodedata.normalize("NFKC", typed).strip()
    if not 1 <= len(name) <= MAX_NAME_CHARS:
        raise ValueError(f"A name has 1 to {MAX_NAME_CHARS} characters.")
    if not _is_letter_or_digit(name[0]):
        raise ValueError("A name starts with a letter or a digit.")
    for char in name:
        is_allowed = _is_letter_or_digit(char) or char in "-_." or unicodedata.category(char).startswith("M")
        if not is_allowed or _INVISIBLE.match(char):
            raise ValueError(f"A name has only letters, digits, '-', '_' and '.', not {_shown(char)}.")
    return name


def deleted_name(id: int) -> str:
    """Give what stands for a deleted account or bot. No one can choose it, since it starts with a bracket."""
    return f"(deleted {id})"


def name_key(typed: str) -> str:
    """Give the form in which names are compared, so that case and width make no difference."""
    return unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", typed).strip().casefold())


def _is_letter_or_digit(char: str) -> bool:
    return char.isalpha() or char.isdecimal()


def _shown(char: str) -> str:
    """Show a character in a message: as itself if it can be seen, and otherwise by its number."""
    if char == " ":
        return "a space"
    is_visible = char.isprintable() and not _INVISIBLE.match(char)
    return f"'{char}'" if is_visible else f"the invisible character U+{ord(char):04X}"
