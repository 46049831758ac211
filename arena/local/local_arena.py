"""An arena on this machine: its folder, its Redis and its processes, for as long as a `with` block lasts."""

import errno
import socket
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NoReturn, Self
from urllib.parse import quote

from redis import RedisError

from arena.core.errors import CannotStart
from arena.core.settings import Settings
from arena.local.children import redis_child
from arena.local.disk_watch import DiskWatch
from arena.local.folder import DataFolder
from arena.local.redis_server import redis_server
from arena.local.supervisor import ChildCommand, Supervisor, end_leftovers
from arena.service.context import Arena
from arena.store.disk import disk_space
from arena.store.pubsub import require_channels
from arena.store.redis_errors import REDIS_ERRORS
from sdk.serving.listener import listen, url_of

_FAILED_STARTS = 3


class LocalArena:
    def __init__(self, data: Path, settings: Settings, is_shared: bool, checks_format: bool = True) -> None:
        """With `is_shared`, other commands may use the same folder at the same time."""
        self._checks_format = checks_format
        self.folder = DataFolder(data)
        if not is_shared and not self.folder.arena_lock.take():
            raise CannotStart(
                f"The data folder {data} is in use by another arena. Stop it, or pass another --data."
            )
        end_leftovers(data)
        self._server = None if settings.redis_url else redis_server(self.folder.redis)
        redis_url = settings.redis_url or f"unix://{quote(str(self.folder.redis_socket()))}"
        admin_key = settings.admin_key or self.folder.admin_key()
        self.arena = Arena(replace(settings, redis_url=redis_url, admin_key=admin_key))
        self.environment = {"ARENA_REDIS_URL": redis_url, "ARENA_ADMIN_KEY": admin_key}
        self.environment["ARENA_DATA"] = str(data)  # So that a worker can hide the folder from its sandboxes.
        self._supervisor = Supervisor(data)
        self._disk = DiskWatch(self.folder.redis)

    def __enter__(self) -> Self:
        try:
            if self._server:
                if disk_space(self.folder.redis).is_full:
                    raise CannotStart(
                        f"The disk that holds {self.folder.path} is full. Make room, and run this again."
                    )
                self._supervisor.start(redis_child(self._server, self.folder, self._disk))
                self.wait_until(self._redis_answers)
            else:
                require_redis(self.arena)
            if self._checks_format:
                self._open_store()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self._supervisor.stop()
        self.folder.unlock()

    def serve_at(self, public_url: str) -> None:
        """Set ARENA_PUBLIC_URL, here and in the children that are started from now on."""
        self.arena = Arena(replace(self.arena.settings, public_url=public_url))
        self.environment["ARENA_PUBLIC_URL"] = public_url

    def start(self, child: ChildCommand) -> None:
        self._supervisor.start(replace(child, environment={**self.environment, **child.environment}))

    def wait_until(self, is_done: Callable[[], object], every_s: float = 0.05) -> None:
        while not is_done():
            self._poll(every_s)
            for name, failures in self._supervisor.failures().items():
                if failures >= _FAILED_STARTS:
                    where = self.folder.redis / "redis.log" if name == "Redis" else "the lines above"
                    raise CannotStart(f"The {name} keeps failing. See {where}.")

    def stay_up(self) -> NoReturn:
        while True:
            self._poll(0.1)

    def _poll(self, seconds: float) -> None:
        if self._server:
            self._disk.poll()
        self._supervisor.poll(seconds)

    def _open_store(self) -> None:
        """Check and migrate the store in a thread, since that may take long and Ctrl-C must still work."""
        opened: Future[None] = Future()

        def open_store() -> None:
            try:
                self.arena.store.open()
                require_channels(self.arena.store.database)
                opened.set_result(None)
            except Exception as error:
                opened.set_exception(error)

        threading.Thread(target=open_store, daemon=True).start()
        self.wait_until(opened.done)
        opened.result()

    def _redis_answers(self) -> bool:
        try:
            return bool(self.arena.store.database.redis.ping())
        except REDIS_ERRORS:
            return False


def require_redis(arena: Arena) -> None:
    """Raise CannotStart, with the cause, unless the Redis at ARENA_REDIS_URL answers."""
    try:
        arena.store.database.redis.ping()
    except (RedisError, ValueError) as error:  # The second is a reply that is not Redis's.
        with suppress(RedisError):
            arena.store.open()  # It names the mistakes in a URL that it knows.
        raise CannotStart(
            f"The Redis at ARENA_REDIS_URL can't be used: {error}\n"
            "Start it, or unset ARENA_REDIS_URL, and the arena runs one of its own."
        ) from None


def open_port(host: str | None, port: int) -> socket.socket:
    """Listen at `host`, or with None at every address, both IPv4 and IPv6."""
    try:
        if host is None and socket.has_dualstack_ipv6():
            return socket.create_server(("::", port), family=socket.AF_INET6, dualstack_ipv6=True)
        return listen("0.0.0.0" if host is None else host, port)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise CannotStart(
                f"Port {port} is in use. Stop what is using it, or pass another --port."
            ) from None
        if error.errno == errno.EACCES:
            raise CannotStart(
                f"This user may not listen on port {port}. Pass a --port from 1024, or on Linux allow it "
                f"with `sudo sysctl net.ipv4.ip_unprivileged_port_start={port}`. To keep that, put it "
                "in /etc/sysctl.conf."
            ) from None
        raise CannotStart(
            f"Can't listen on {host}, port {port}: {error.strerror}. "
            "--host takes one of this machine's addresses."
        ) from None


def address_of(listener: socket.socket) -> str:
    return url_of(*listener.getsockname()[:2])
