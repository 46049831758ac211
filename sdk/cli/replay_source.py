"""Reads one replay from a file or a URL, which may hold many, one a line."""

import io
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

from sdk.protocol.urls import with_scheme
from sdk.referee.replay import Replay, ReplayError

MAX_REPLAY_CHARS = 16 * 1024 * 1024
_TIMEOUT_S = 30
_COUNTED_IN_FILE, _COUNTED_IN_DOWNLOAD = 10_000, 200
_URL = re.compile(
    r"(?i)https?://|(localhost|[\w.-]+:\d+|[\w-]+(\.[\w-]+)+)/(api/v1/)?(games|tournaments|bots)/"
)
_BOT_ADDRESS = re.compile(r"[^/]/bots/[^/?#.]+(/games)?/?([?#].*)?$")
_WHAT_TO_GIVE = "Give the address of one game (it ends in /games/ID), or a file that --replay wrote."


def read_replay(source: str, game: int) -> tuple[Replay, str]:
    """Read game number `game`, from 1, and say in words how many there are, unless it is the only one."""
    is_url = _URL.match(source)
    if is_url and _BOT_ADDRESS.search(source):
        raise ReplayError(f"This is the address of a bot, not of a game. {_WHAT_TO_GIVE}")
    with _download(with_scheme(source)) if is_url else _file(source).open("rb") as stream:
        # Windows shells save a download as UTF-16.
        documents = _documents(io.TextIOWrapper(stream, json.detect_encoding(stream.peek(4)[:4])))
        try:
            before = sum(1 for _ in islice(documents, game - 1))
            document = next(documents, None)
        except UnicodeError:
            raise ReplayError("This replay can't be read: it is not text in UTF-8 or UTF-16.") from None
        if document is None:
            raise ReplayError(f"There is no game {game} in it: it has {before or 'none'}.")
        if document.lstrip().startswith("<"):
            raise ReplayError(f"This is a web page, not a replay. {_WHAT_TO_GIVE}")
        replay = Replay.from_json(document)
        return replay, _total(game, documents, _COUNTED_IN_DOWNLOAD if is_url else _COUNTED_IN_FILE)


def _total(read: int, rest: Iterator[str], most: int) -> str:
    """Count at most `most` further games, since a tournament's may take minutes to fetch."""
    try:
        more = sum(1 for _ in islice(rest, most + 1))
    except (UnicodeError, ReplayError):
        return "several"
    if more > most:
        return f"more than {read + most:,}"
    return f"{read + more:,}" if read + more > 1 else ""


def _file(source: str) -> Path:
    try:
        return Path(source).expanduser()
    except RuntimeError:  # It begins with a tilde, but with no user's name.
        return Path(source)


def _documents(text: io.TextIOWrapper) -> Iterator[str]:
    while line := text.readline(MAX_REPLAY_CHARS + 1):
        if line.strip():
            is_whole = line.lstrip().startswith("{") and line.rstrip().endswith("}")
            document = line if is_whole else line + text.read(MAX_REPLAY_CHARS)
            if len(document) > MAX_REPLAY_CHARS:
                raise ReplayError(f"This is no replay: it is over {MAX_REPLAY_CHARS >> 20} MiB.")
            yield document


@contextmanager
def _download(url: str) -> Iterator[io.BufferedReader]:
    import requests
    import urllib3

    # The address of a game or a tournament, as a page or in the API, will do as well.
    for kind, replays in (("games", "replay"), ("tournaments", "replays")):
        url = re.sub(rf"(?:/api/v1)?/{kind}/([^/?#.]+)/?(?:[?#].*)?$", rf"/api/v1/{kind}/\1/{replays}", url)
    try:
        with requests.get(url, stream=True, timeout=_TIMEOUT_S) as response:
            if response.status_code != 200:
                raise ReplayError(f"The server answered {response.status_code}. {_detail(response.raw)}")
            response.raw.decode_content, response.raw.auto_close = True, False
            yield io.BufferedReader(response.raw)
    except (requests.RequestException, urllib3.exceptions.HTTPError):
        raise ReplayError("The replay could not be fetched. Is the arena running, at that address?") from None


def _detail(body: Any) -> str:
    try:
        return str(json.loads(body.read(4096, decode_content=True))["detail"])
    except (ValueError, LookupError, TypeError, RecursionError):
        return "A replay's address ends in /api/v1/games/ID/replay."
