"""The user's keys, in a file that only they can read.

Each line has an arena's address, an account's name and its key. The arena shows a key once, so lines are
only ever added, and an arena's last line is the one in use.
"""

import os
from pathlib import Path

import platformdirs

from sdk.api_replies.accounts import Key


def keys_file() -> Path:
    return platformdirs.user_config_path("trash-pandas", appauthor=False) / "keys"


def saved_keys(url: str) -> list[Key]:
    """Return the keys kept for this arena, with the one in use first."""
    try:
        text = keys_file().read_text(encoding="utf-8-sig", errors="replace")
    except (FileNotFoundError, NotADirectoryError):
        return []
    lines = [line.split() for line in reversed(text.splitlines())]
    return [Key(*words[1:]) for words in lines if len(words) == 3 and _arena(words[0]) == _arena(url)]


def prepare_keys_file() -> Path:
    path = keys_file()
    path.parent.mkdir(0o700, parents=True, exist_ok=True)
    os.close(os.open(path, os.O_WRONLY | os.O_CREAT, 0o600))
    path.chmod(0o600)
    return path


def save_key(url: str, key: Key) -> None:
    path = prepare_keys_file()
    is_mid_line = path.read_bytes()[-1:] not in (b"", b"\n")
    with path.open("a", encoding="utf-8") as file:
        file.write("\n" * is_mid_line + f"{url} {key.name} {key.key}\n")


def _arena(url: str) -> str:
    """Spell 127.0.0.1 as localhost: `arena up` prints one, and people type the other."""
    return url.rstrip("/").replace("://127.0.0.1:", "://localhost:")
