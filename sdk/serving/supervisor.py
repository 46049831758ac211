"""Serves a Python bot from child processes, which are replaced when they die or its files change."""

import os
import signal
import socket
import sys
import time
from functools import partial
from pathlib import Path

from sdk.authoring.bot import BotLike
from sdk.authoring.file_journal import FileJournal
from sdk.authoring.loading import LoadError
from sdk.local import processes
from sdk.local.bot_files import BotFiles
from sdk.local.entrants import Entrant
from sdk.local.runner import GameRunner
from sdk.serving.server import ANY_PATH, serve
from sdk.transports.process.child import BotStreams
from sdk.transports.process.family import ending_our_children

LOOK_EVERY_S = 0.5
_UNLOADABLE = 3


def serve_loaded(bot: BotLike, listener: socket.socket, secret: str | None) -> None:
    serve({ANY_PATH: bot}, listener, secret)


def try_loading(entrant: Entrant) -> None:
    """Start the bot in a process of its own, only to see that it can be. Raises LoadError."""
    with GameRunner({entrant.label: entrant.launch()}, BotStreams()):
        pass


def start_server(
    entrant: Entrant, listener: socket.socket, secret: str | None, journal: Path | None = None
) -> processes.PythonChild:
    return processes.start(_load_and_serve, entrant, listener, secret, journal)


def supervise(
    entrant: Entrant, listener: socket.socket, secret: str | None, count: int, files: BotFiles | None
) -> None:
    """Keep `count` servers running until SIGINT or SIGTERM, and replace them when `files` change.

    The socket stays open throughout, so a request waits out a restart.
    """
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    start = partial(start_server, entrant, listener, secret, files.journal if files else None)
    # One that could not load the bot would fail again, until its files change.
    servers = [
        processes.KeptAlive("bot's server", start, waits_s=[0], final_status=_UNLOADABLE)
        for _ in range(count)
    ]
    try:
        while True:
            if files and has_changed(files):
                processes.stop_keeping(servers)
            for server in servers:
                if (child := server.keep()) and child.poll() == _UNLOADABLE and not files:
                    raise LoadError("The bot can no longer be loaded.")
            time.sleep(LOOK_EVERY_S)
    except KeyboardInterrupt:
        pass
    finally:
        processes.stop_keeping(servers)


def has_changed(files: BotFiles) -> bool:
    """Look for the author's changes, and announce a reload if there are any."""
    if changed := files.changed():
        print(f"{changed[0]!r} has changed: reloading.", file=sys.stderr)
    return bool(changed)


@ending_our_children()
def _load_and_serve(
    entrant: Entrant, listener: socket.socket, secret: str | None, journal: Path | None
) -> None:
    started, record = time.time(), FileJournal(journal) if journal else None
    if record:
        record.record_this_process()
    os.dup2(2, 1)  # What the bot prints must not get into a check's results.
    sys.stdout = sys.stderr
    try:
        bot = entrant.load()
    except LoadError as error:
        print(error, file=sys.stderr)
        sys.exit(_UNLOADABLE)
    finally:
        if record:
            record.record_work(started, time.time())
    serve_loaded(bot, listener, secret)
