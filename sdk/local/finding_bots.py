"""Finds the bot among a project's files, or says what is there instead and what to do."""

import re
from collections.abc import Callable, Collection
from itertools import chain, islice
from pathlib import Path, PurePosixPath

from sdk.authoring.loading import FOLDER_BOT, LoadError
from sdk.protocol.bot_archive import is_left_out, why_it_is_no_bot
from sdk.transports.process.launch import MANIFEST

JAVASCRIPT_SUFFIXES = (".js", ".mjs", ".cjs")
SCRIPT_SUFFIXES = (".py", *JAVASCRIPT_SUFFIXES)

_TOOLING = re.compile(r"(setup|conftest|noxfile|__init__|test_.*|.*_test)\.py|.*\.(test|spec|config)\.\w+")
_MOST_LISTED = 10
_MOST_SEEN = 2000


def possible_bots(paths: Collection[str], start_of: Callable[[str], bytes]) -> list[str]:
    """List what may be the bot among files: a file's path, `.`, or a folder's path with a `/` at its end.

    What is at the top comes before what is below, and tests and `setup.py` are passed over.
    """
    if FOLDER_BOT in paths or MANIFEST in paths:
        return ["."]
    files = [path for path in map(PurePosixPath, sorted(paths)) if "node_modules" not in path.parts]
    folders = list(dict.fromkeys(f"{file.parent}/" for file in files if file.name in (FOLDER_BOT, MANIFEST)))
    scripts = [
        str(file)
        for file in files
        if file.suffix.lower() in SCRIPT_SUFFIXES
        if not _TOOLING.fullmatch(file.name) or b"def decide" in start_of(str(file))
    ]
    match [script for script in scripts if "/" not in script]:
        case [script] if script.endswith(".py") and b"decide" not in start_of(script):
            return [*folders, script]  # It may only train or start a bot that is in a folder.
        case []:
            saved_as_text = [str(file) for file in files if file.name.lower().endswith(".py.txt")]
            return folders or scripts or saved_as_text
        case at_top:
            return at_top


def only_bot(paths: Collection[str], start_of: Callable[[str], bytes]) -> str:
    """Give the only one of `possible_bots`. Raises LoadError."""
    bots = possible_bots(paths, start_of)
    if MANIFEST not in paths and FOLDER_BOT not in paths and f"{MANIFEST}.txt" in paths:
        raise LoadError(why_it_is_no_bot(f"{MANIFEST}.txt"))
    if len(bots) == 1:
        return bots[0]
    if bots:
        raise LoadError(f"Several files may be the bot. {which_one(bots)}")
    if reason := next(filter(None, map(why_it_is_no_bot, sorted(paths))), None):
        raise LoadError(reason)
    raise LoadError(
        f"There is no bot among these files: {_listed(sorted(paths))}. A bot is a Python or JavaScript file,"
        f' or a folder with a {FOLDER_BOT}. In another language it needs a {MANIFEST}, such as: run = "./bot"'
    )


def why_folder_is_no_bot(folder: str) -> str:
    """Say so of a folder on this machine, and name the bots that are in it or just below."""
    problem = f"The folder {folder!r} is no bot: it has no {FOLDER_BOT} and no {MANIFEST}."
    try:
        top = Path(folder)
        near = [path.relative_to(top) for path in islice(chain(top.glob("*"), top.glob("*/*")), _MOST_SEEN)]
        paths = [p.as_posix() for p in near if (top / p).is_file() and not any(map(is_left_out, p.parts))]
        bots = possible_bots(paths, lambda path: (top / path).read_bytes())
    except OSError:
        return problem
    if bots:
        return f"{problem} Give the bot itself: {_listed([str(top / bot) for bot in bots])}"
    return " ".join([problem, *islice(filter(None, map(why_it_is_no_bot, paths)), 1)])


def which_one(bots: list[str]) -> str:
    return f"Say which file is the bot: {_listed(bots)}."


def _listed(paths: list[str]) -> str:
    more = f" and {len(paths) - _MOST_LISTED:,} more" if len(paths) > _MOST_LISTED else ""
    return ", ".join(paths[:_MOST_LISTED]) + more
