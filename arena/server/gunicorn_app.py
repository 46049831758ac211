"""The app under gunicorn."""

import json
import logging
import os
import socket
import struct
from contextlib import suppress

from flask import Flask
from gunicorn.app.base import BaseApplication
from gunicorn.http.errors import LimitRequestHeaders, LimitRequestLine, ParseException
from gunicorn.util import write_nonblock
from gunicorn.workers.gthread import ThreadWorker

from arena.core.settings import Settings
from arena.http.problems import CONTENT_TYPE, problem_body
from arena.server.app import create_app
from arena.service.context import Arena

THREADS = 128
"""Checks of bots and downloads of replays hold a thread for long. Their gates admit fewer than this."""

RECEIVE_TIMEOUT_S = 10
SEND_TIMEOUT_S = 120

_NOT_HTTP = 400, "The request's first line or one of its headers is not valid HTTP."
_TOO_LONG = {
    LimitRequestLine: (414, "The request's first line is over 4,094 bytes. Shorten its URL."),
    LimitRequestHeaders: (431, "The request has over 100 headers, or one of over 8,190 bytes."),
}


class _Worker(ThreadWorker):  # type: ignore[misc]
    def handle_error(self, request: object, client: socket.socket, address: object, error: Exception) -> None:
        """To what it can't parse, gunicorn would answer in HTML, and quote it in the log, key and all."""
        if not isinstance(error, ParseException):
            super().handle_error(request, client, address, error)
            return
        problem = problem_body(*_TOO_LONG.get(type(error), _NOT_HTTP))
        body = json.dumps(problem)
        head = f"HTTP/1.1 {problem['status']} {problem['title']}\r\nConnection: close\r\n"
        head += f"Content-Type: {CONTENT_TYPE}\r\nContent-Length: {len(body)}\r\n"
        with suppress(OSError):
            write_nonblock(client, f"{head}\r\n{body}".encode())


class _Server(BaseApplication):  # type: ignore[misc]
    def __init__(self, settings: Settings, listener: socket.socket) -> None:
        self._settings, self._listener = settings, listener
        super().__init__()

    def load_config(self) -> None:
        options = {
            "bind": f"fd://{self._listener.detach()}",
            "workers": min(4, os.cpu_count() or 1),
            "worker_class": _Worker,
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
    """A silent client's timeout is not."""
    return not (record.exc_info and record.exc_info[0] is BlockingIOError)
