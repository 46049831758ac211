"""A worker container's health check, `python -m workers.health`. A worker has no port to ask."""

import socket
import sys

from arena.core.errors import CannotStart
from arena.core.settings import Settings
from arena.service.context import Arena
from arena.store.redis_errors import REDIS_ERRORS, explain


def problem() -> str | None:
    """Say what is wrong, unless a worker on this host is playing games or waiting for some."""
    try:
        heartbeats = Arena(Settings.from_environment()).store.workers.alive()
    except CannotStart as error:
        return str(error)
    except REDIS_ERRORS as error:
        return explain(error)
    if not any(heartbeat.host == socket.gethostname() for heartbeat in heartbeats):
        return "No worker on this host is playing games or waiting for some."
    return None


if __name__ == "__main__":
    sys.exit(problem())
