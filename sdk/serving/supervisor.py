"""Serving a bot from child processes, which are replaced when they die or its code changes."""

import signal
import socket
import sys
import time
from collections.abc import Iterator
from contextlib import nullcontext
from multiprocessing.process import BaseProcess
from pathlib import Path

import watchfiles

from sdk.authoring.loading import Loaded, LoadError
from sdk.local import processes
from sdk.local.entrants import Entrant
from sdk.serving.server import ANY_PATH, serve

_LOOK_EVERY_S = 0.5
_UNLOADABLE = 3


def serve_loaded(loaded: Loaded, listener: socket.socket, secret: str | None) -> None:
    with loaded.folder or nullcontext():
        serve({ANY_PATH: loaded.bot}, listener, secret)


def start_server(entrant: Entrant, listener: socket.socket, secret: str | None) -> BaseProcess:
    return processes.start(_load_and_serve, entrant, listener, secret)


def supervise(
    entrant: Entrant, listener: socket.socket, secret: str | None, count: int, watched: Path | None
) -> None:
    """Until SIGINT or SIGTERM. The socket stays open throughout, so a request waits out a restart."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    children: list[BaseProcess] = []
    try:
        for has_changed in _changes(watched):
            if has_changed:
                print("The code has changed: reloading.", file=sys.stderr)
                processes.stop(children)
                children = []
            # One that could not load the bot would fail again, until the code changes.
            children = [child for child in children if child.exitcode in (None, _UNLOADABLE)]
            if not watched and any(child.exitcode for child in children):
                raise LoadError("The bot can no longer be loaded.")
            while len(children) < count:
                children.append(start_server(entrant, listener, secret))
    except KeyboardInterrupt:
        pass
    finally:
        processes.stop(children)


def _changes(folder: Path | None) -> Iterator[bool]:
    """Every moment, whether a Python file in the folder has changed."""
    while folder is None:
        yield False
        time.sleep(_LOOK_EVERY_S)
    # The first moment comes once the watch has begun, so no edit after the bot is loaded can be missed.
    moments = watchfiles.watch(
        folder,
        watch_filter=watchfiles.PythonFilter(),
        rust_timeout=round(_LOOK_EVERY_S * 1000),
        yield_on_timeout=True,
        ignore_permission_denied=True,
    )
    yield from map(bool, moments)


def _load_and_serve(entrant: Entrant, listener: socket.socket, secret: str | None) -> None:
    sys.stdout = sys.stderr  # What the bot prints must not get into a check's results.
    try:
        loaded = entrant.load()
    except LoadError as error:
        print(error, file=sys.stderr)
        sys.exit(_UNLOADABLE)
    serve_loaded(loaded, listener, secret)
