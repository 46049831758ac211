"""Makes up names for teams, and checks the aliases that they choose."""

import random
import unicodedata
from collections.abc import Container

from arena.core.names import clean_name, name_key

_COLOURS = (
    *("amber", "azure", "bronze", "cobalt", "copper", "coral", "crimson", "cyan", "emerald", "frosty"),
    *("golden", "green", "indigo", "khaki", "lemon", "lilac", "maroon", "mauve", "mossy", "ochre"),
    *("orange", "plum", "purple", "russet", "sepia", "silver", "slate", "snowy", "teal", "umber"),
)
_THINGS = (
    *("acorn", "anchor", "bagel", "barrel", "biscuit", "button", "candle", "comet", "compass", "crumpet"),
    *("feather", "kettle", "ladder", "lantern", "magnet", "marble", "mitten", "muffin", "noodle", "pebble"),
    *("pickle", "pretzel", "puddle", "ribbon", "rocket", "saucer", "teapot", "thimble", "turnip", "waffle"),
)


def made_up_name(taken: Container[str], chance: random.Random) -> str:
    """Make a name such as `amber-kettle`. `taken` has the `alias_key` of each name that is in use."""
    for _ in range(5):
        if (name := f"{chance.choice(_COLOURS)}-{chance.choice(_THINGS)}") not in taken:
            return name
    number = 2
    while f"{name}-{number}" in taken:
        number += 1
    return f"{name}-{number}"


def clean_alias(typed: str) -> str:
    """Give the alias as it will be shown: a name that may have spaces. Raises ValueError if it is none."""
    words = typed.split()
    clean_name("-".join(words))
    return unicodedata.normalize("NFKC", " ".join(words))


def alias_key(alias: str) -> str:
    """Give the form in which aliases are compared with each other, and with accounts' names."""
    return name_key("-".join(alias.split()))
