"""The app under gunicorn."""

import os
import socket

from flask import Flask
from gunicorn.app.base import BaseApplication

from arena.app import create_app
from arena.service.context import Arena
from arena.settings import Settings

THREADS = 128
"""Checks of bots and downloads of replays hold a thread for long. Their gates admit fewer than this."""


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
    _Server(settings, listener).run()
