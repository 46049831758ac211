"""The command line of each of an arena's child processes."""

import json
import socket
import sys
from pathlib import Path

from arena.local.caddy import caddy_config
from arena.local.disk_watch import DiskWatch
from arena.local.folder import DataFolder
from arena.local.https import HttpsSite
from arena.local.supervisor import ChildCommand

# -P keeps the working folder off the path, where a user's `engine.py` would stand in for ours.
_PYTHON = [sys.executable, "-P", "-m"]


def redis_child(server: Path, folder: DataFolder, disk: DiskWatch) -> ChildCommand:
    """Run Redis under the folder's lock, so that commands on one folder share it and take over in turn."""
    options = {
        "port": "0",
        "unixsocket": str(folder.redis_socket()),
        "dir": str(folder.redis),
        "logfile": "redis.log",
        "appendonly": "yes",
        "appendfsync": "always",
        "save": "",
        "maxmemory-policy": "noeviction",
    }
    arguments = [word for name, value in options.items() for word in (f"--{name}", value)]
    return ChildCommand(
        "Redis",
        [str(server), *arguments],
        {"LC_ALL": "C"},  # Redis refuses to start under a locale that the machine lacks.
        files=(folder.redis_lock.fd,),  # If we are killed, no other Redis starts until this one has gone.
        stop_order=2,
        may_start=lambda: disk.has_room() and folder.redis_lock.take(),
    )


def api_child(listener: socket.socket) -> ChildCommand:
    fd = listener.fileno()
    return ChildCommand("API", [*_PYTHON, "arena", "api", "--fd", str(fd)], files=(fd,))


def house_bots_child(listener: socket.socket) -> ChildCommand:
    """Serve the house bots. They stop after the workers, which would count their absence as faults."""
    fd = listener.fileno()
    return ChildCommand(
        "house bots' server", [*_PYTHON, "arena", "house-bots", "--fd", str(fd)], files=(fd,), stop_order=1
    )


def caddy_child(
    program: Path, folder: DataFolder, site: HttpsSite, listener: socket.socket, api: socket.socket
) -> ChildCommand:
    """Serve HTTPS. It stops after the API, which can then close its WebSockets in good order."""
    fd, home = listener.fileno(), folder.path / "https"
    config = caddy_config(site, fd, listener.getsockname()[:2], "{}:{}".format(*api.getsockname()))
    home.mkdir(mode=0o700, exist_ok=True)
    (home / "caddy.json").write_text(json.dumps(config, indent=2), encoding="utf-8")
    return ChildCommand(
        "HTTPS server",
        [str(program), "run", "--config", str(home / "caddy.json")],
        dict.fromkeys(("XDG_DATA_HOME", "XDG_CONFIG_HOME"), str(home)),  # Where it keeps its certificates.
        files=(fd,),
        stop_order=1,
    )


def worker_child(number: int) -> ChildCommand:
    return ChildCommand(f"worker {number}", [*_PYTHON, "workers"])
