"""The app under gunicorn."""

import logging
import os
import socket
import struct

from flask import Flask
from gunicorn.app.base import BaseApplication

from arena.app import create_app
from arena.service.context import Arena
from arena.settings import Settings

THREADS = 128
"""Checks of bots and downloads of replays hold a thread for long. Their gates admit fewer than this."""

RECEIVE_TIMEOUT_S = 10
SEND_TIMEOUT_S = 120


class _Server(BaseApplication):  # type: ignore[misc]
    def __init__(self, settings: Settings, listener: socket.socket) -> None:
        self._settings, self._listener = settings, listener
        super().__init__()

    def load_config(self) -> None:
        options = {
            "bind": f"fd://{self._listener.detach()}",
            "workers": min(4, os.cpu_count() or 1),
            "worker_class": "gthread",
            "threads": THREADS,
            "keepalive": 30,
            "graceful_timeout": 2,
            "loglevel": "warning",
            "control_socket_disable": True,
        }
        for name, value in options.items():
            if name in self.cfg.settings:  # Older releases have no control socket.
                self.cfg.set(name, value)

    def load(self) -> Flask:
        return create_app(Arena(self._settings))


def serve_api(settings: Settings, listener: socket.socket) -> None:
    """Serve until SIGTERM or SIGINT."""
    # gunicorn waits on a silent client for ever, with a thread. Connections inherit these from the listener.
    for option, seconds in ((socket.SO_RCVTIMEO, RECEIVE_TIMEOUT_S), (socket.SO_SNDTIMEO, SEND_TIMEOUT_S)):
        listener.setsockopt(socket.SOL_SOCKET, option, struct.pack("ll", seconds, 0))
    logging.getLogger("gunicorn.error").addFilter(_is_our_trouble)
    _Server(settings, listener).run()


def _is_our_trouble(record: logging.LogRecord) -> bool:
    """A client's is not for the log: gunicorn would quote a line that it can't parse, key and all."""
    has_timed_out = record.exc_info and record.exc_info[0] is BlockingIOError
    return not (has_timed_out or record.getMessage().startswith("Invalid request from"))
