"""Assembles each Lua script from the names that it shares with Python, lua/prelude.lua and its own file."""

import json
from collections.abc import Callable, Iterator
from functools import cache
from importlib.resources import files
from typing import Any

from arena.core.model import FORFEITS_TO_GO_DOWN
from arena.store import keys

HELD_ERROR = "HELD for a backup, a restore or a migration"
CHANGES_KEPT = 2000
"""In each stream of changes. A cache that is further behind reads everything again."""

STREAK_CHANGE = "streak:"
"""Stands before a bot's id in `keys.QUEUE_CHANGES`, whose other ids are tournaments'."""

_LUA_ID = "' .. id .. '"
_KEY_FUNCTIONS: tuple[Callable[[Any], str], ...] = (
    keys.account_tournaments,
    keys.begun,
    keys.claims,
    keys.crashes,
    keys.games,
    keys.tournament,
)


@cache
def source_of(script: str) -> str:
    """Give the whole text of a script. The shared names take one line, to keep errors' line numbers near."""
    folder = files("arena.store").joinpath("lua")
    parts = [folder.joinpath(f"{name}.lua").read_text(encoding="utf-8") for name in ("prelude", script)]
    return "\n".join([" ".join([*_constants(), *_key_functions()]), *parts])


def run_in(pipe: Any, script: str, *arguments: str | bytes | int) -> None:
    """Run a script as part of a transaction, after `multi()`."""
    pipe.eval(source_of(script), 0, *arguments)


def pairs(flat: list[bytes]) -> Iterator[tuple[str, bytes]]:
    """Give the fields and values of a hash, which a script returns as one list."""
    return zip(map(bytes.decode, flat[::2]), flat[1::2], strict=True)


def _constants() -> list[str]:
    """Declare each constant of keys.py, and a few more, under its own name."""
    values = {name: value for name, value in vars(keys).items() if name.isupper()}
    values |= {"FORFEITS_TO_GO_DOWN": FORFEITS_TO_GO_DOWN, "HELD_ERROR": HELD_ERROR}
    values |= {"CHANGES_KEPT": CHANGES_KEPT, "STREAK_CHANGE": STREAK_CHANGE}
    return [f"local {name} = {json.dumps(value)}" for name, value in values.items()]


def _key_functions() -> list[str]:
    """Declare `keys.begun(id)` as `begun_key(id)`, and so on, by having it build a Lua expression."""
    return [f"local function {key.__name__}_key(id) return '{key(_LUA_ID)}' end" for key in _KEY_FUNCTIONS]
