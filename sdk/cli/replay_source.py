"""Reads replays from a file or an arena: one game for `panda replay`, or all those of a SOURCE."""

import io
import json
import re
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing, contextmanager
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast
from urllib.parse import parse_qsl, quote, unquote

import click

from sdk.cli.terminal import as_argument, plain_text
from sdk.protocol.urls import with_scheme
from sdk.referee.replay import Replay, ReplayError

if TYPE_CHECKING:
    from sdk.api_replies.games import GameRecord
    from sdk.client import ArenaClient

MAX_REPLAY_CHARS = 16 * 1024 * 1024
SOURCE_HELP = (
    "SOURCE is a file that --replay wrote, or the address of a tournament, a bot or a game on an arena,"
    " as a page or in the API. After a bot's address, ?version=3, ?result=loss or ?bot=OPPONENT narrows its"
    " games, and the newest are read first."
)

_TIMEOUT_S = 30
_COUNTED_IN_FILE, _COUNTED_IN_DOWNLOAD = 10_000, 200
_URL = re.compile(
    r"(?i)https?://|(localhost|[\w.-]+:\d+|[\w-]+(\.[\w-]+)+)/(api/v1/)?(games|tournaments|bots)/"
)
_BOT_ADDRESS = re.compile(
    r"(?P<arena>[^?#]*[^/?#])/bots/(?P<name>[^/?#.]+)(/games)?/?(\?(?P<query>[^#]*))?(#.*)?"
)
_WHAT_TO_GIVE = "Give the address of one game (it ends in /games/ID), or a file that --replay wrote."
_NOT_TEXT = "This replay can't be read: it is not text in UTF-8 or UTF-16."


class GameSource:
    """The games of a SOURCE, up to `most`, read as they are iterated. A bot's come newest first.

    Games in which no bot was asked to move are left out. Iterating raises ClickException or OSError if
    the games can't be read, or there are none, and says on standard error if there were more than `most`.
    """

    def __init__(self, source: str, most: int) -> None:
        self._source, self._most = source, most
        self._bot_address = _BOT_ADDRESS.fullmatch(source) if _URL.match(source) else None
        self._number = 0
        self.bot: str | None = None
        """The bot that the address names, as the arena spells it. It is known once a game has been read."""

    def replay_arguments(self, latest: Replay) -> str:
        """Say what `panda replay` takes to open the game that was read last."""
        if self._bot_address:
            return as_argument(f"{self._bot_address['arena']}/games/{quote(latest.id, safe='')}")
        return f"{as_argument(self._source)} --game {self._number}"

    def __iter__(self) -> Iterator[Replay]:
        count = 0
        try:
            with closing(self._of_bot(self._bot_address) if self._bot_address else self._of_lines()) as found:
                played = (replay for replay in found if any(move.asked for move in replay.actions))
                for replay in islice(played, self._most):
                    count += 1
                    yield replay
                if count == self._most and _has_more(played):
                    which = "newest" if self._bot_address else "first"
                    click.echo(f"Only the {which} {count:,} games were read. For more: --games N", err=True)
        except ReplayError as error:
            raise click.ClickException(plain_text(error)) from None
        if not count:
            raise click.ClickException("There are no games in it that were played.")

    def _of_lines(self) -> Generator[Replay, None, None]:
        with _opened(self._source) as documents:
            try:
                for number, document in enumerate(documents, start=1):
                    self._number = number
                    try:
                        yield _parse(document, SOURCE_HELP)
                    except ReplayError as error:
                        raise ReplayError(f"Game {number:,}: {error}" if number > 1 else error) from None
            except UnicodeError:
                raise ReplayError(_NOT_TEXT) from None

    def _of_bot(self, address: re.Match[str]) -> Generator[Replay, None, None]:
        from sdk.client import ArenaClient, ArenaError  # A file's games need no HTTP libraries.

        query = dict(parse_qsl(address["query"] or ""))
        filters = {
            "opponent": query.get("bot"),
            "result": query.get("result"),
            "version": query.get("version"),
        }
        try:
            # Replays are public, and an address may be anyone's, so no key is sent.
            with ArenaClient(address["arena"], key="") as client:
                self.bot = client.bot(unquote(address["name"])).name
                yield from fetch_replays(client, client.bot_games(self.bot, **cast(Any, filters)))
        except (ArenaError, ValueError) as error:
            raise ReplayError(str(error)) from None


def fetch_replays(client: "ArenaClient", games: Iterable["GameRecord"]) -> Iterator[Replay]:
    """Fetch these games' replays. Void games have none, and a duplicate tournament's come when it ends."""
    from sdk.client import ArenaError

    held_back: set[str] = set()
    for game in games:
        if game.void or game.tournament in held_back:
            continue
        try:
            yield client.replay(game.id)
        except ArenaError as error:
            if error.status != 409:
                raise
            held_back.add(game.tournament)
            click.echo(plain_text(f"Leaving out the games of {game.tournament}. {error}"), err=True)


def read_replay(source: str, game: int) -> tuple[Replay, str]:
    """Read game number `game`, from 1, and say in words how many there are, unless it is the only one."""
    is_url = _URL.match(source)
    if is_url and _BOT_ADDRESS.fullmatch(source):
        raise ReplayError(f"This is the address of a bot, not of a game. {_WHAT_TO_GIVE}")
    with _opened(source) as documents:
        try:
            before = sum(1 for _ in islice(documents, game - 1))
            document = next(documents, None)
        except UnicodeError:
            raise ReplayError(_NOT_TEXT) from None
        if document is None:
            raise ReplayError(f"There is no game {game} in it: it has {before or 'none'}.")
        replay = _parse(document, _WHAT_TO_GIVE)
        return replay, _total(game, documents, _COUNTED_IN_DOWNLOAD if is_url else _COUNTED_IN_FILE)


@contextmanager
def _opened(source: str) -> Iterator[Iterator[str]]:
    """Open a file or a URL, and yield the JSON documents in it."""
    with _download(with_scheme(source)) if _URL.match(source) else _file(source).open("rb") as stream:
        # Windows shells save a download as UTF-16.
        yield _documents(io.TextIOWrapper(stream, json.detect_encoding(stream.peek(4)[:4])))


def _parse(document: str, advice: str) -> Replay:
    if document.lstrip().startswith("<"):
        raise ReplayError(f"This is a web page, not a replay. {advice}")
    return Replay.from_json(document)


def _has_more(replays: Iterator[Replay]) -> bool:
    try:
        return next(replays, None) is not None
    except ReplayError:  # It is past the limit, so its flaws don't matter.
        return True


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
        address = rf"(?:/api/v1)?/{kind}/([^/?#.]+)(?:/games|/standings)?/?(?:[?#].*)?$"
        url = re.sub(address, rf"/api/v1/{kind}/\1/{replays}", url)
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
