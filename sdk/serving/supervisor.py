"""Serving a bot from child processes, which are replaced when they die or its code changes."""

import signal
import socket
import sys
import time
from contextlib import nullcontext
from multiprocessing.process import BaseProcess
from pathlib import Path

from sdk.authoring.file_journal import FileJournal
from sdk.authoring.loading import Loaded, LoadError
from sdk.local import processes
from sdk.local.bot_files import BotFiles
from sdk.local.entrants import Entrant
from sdk.serving.server import ANY_PATH, serve

_LOOK_EVERY_S = 0.5
_UNLOADABLE = 3


def serve_loaded(loaded: Loaded, listener: socket.socket, secret: str | None) -> None:
    with loaded.folder or nullcontext():
        serve({ANY_PATH: loaded.bot}, listener, secret)


def start_server(
    entrant: Entrant, listener: socket.socket, secret: str | None, journal: Path | None = None
) -> BaseProcess:
    return processes.start(_load_and_serve, entrant, listener, secret, journal)


def supervise(
    entrant: Entrant, listener: socket.socket, secret: str | None, count: int, files: BotFiles | None
) -> None:
    """Keep `count` servers running until SIGINT or SIGTERM, and replace them when `files` change.

    The socket stays open throughout, so a request waits out a restart.
    """
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    children: list[BaseProcess] = []
    try:
        while True:
            if files and (changed := files.changed()):
                print(f"{changed[0]!r} has changed: reloading.", file=sys.stderr)
                processes.stop(children)
                children = []
            # One that could not load the bot would fail again, until its files change.
            children = [child for child in children if child.exitcode in (None, _UNLOADABLE)]
            if not files and any(child.exitcode for child in children):
                raise LoadError("The bot can no longer be loaded.")
            while len(children) < count:
                children.append(start_server(entrant, listener, secret, files.journal if files else None))
            time.sleep(_LOOK_EVERY_S)
    except KeyboardInterrupt:
        pass
    finally:
        processes.stop(children)


def _load_and_serve(
    entrant: Entrant, listener: socket.socket, secret: str | None, journal: Path | None
) -> None:
    if journal:
        FileJournal(journal).record_this_process()
    sys.stdout = sys.stderr  # What the bot prints must not get into a check's results.
    try:
        loaded = entrant.load()
    except LoadError as error:
        print(error, file=sys.stderr)
        sys.exit(_UNLOADABLE)
    serve_loaded(loaded, listener, secret)
