"""The connection to Redis, and the two ways to change several keys at once: scripts and transactions."""

import socket
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

import redis
from limits.storage import RedisStorage
from redis.backoff import NoBackoff
from redis.retry import Retry

from arena.core import clock
from arena.core.errors import CannotStart, Unavailable
from arena.store import keys
from arena.store.disk import DiskSpace, disk_space_at
from arena.store.redis_errors import HELD_MESSAGE, SortsErrors
from arena.store.scripts import HELD_ERROR, source_of

FORMAT = 3
"""Of what this release stores. migrations.py makes it from the older ones."""

DAY_S = 24 * 3600
OLDEST_REDIS = (6, 2)

RedisClient = Any
"""A redis-py client or pipeline. Its own types make every reply "this, or an awaitable of it"."""

_TIMEOUT_S = 5
_CONNECT_TIMEOUT_S = 2

# A Redis that is a few bytes short of full would take a tiny write, and still refuse a game's.
_TRIAL_VALUE = bytes(64_000)

T = TypeVar("T")


class RedisMemory(NamedTuple):
    used_bytes: int
    max_bytes: int
    """0 if there is no limit."""


def connect(url: str, timeout_s: float = _TIMEOUT_S) -> RedisClient:
    """Make a client that never retries: a script whose reply was lost may have run."""
    client = redis.Redis.from_url(
        url,
        socket_timeout=timeout_s,
        socket_connect_timeout=_CONNECT_TIMEOUT_S,
        retry=Retry(NoBackoff(), 0),
        max_connections=1024,
    )
    pool = client.connection_pool
    pool.connection_class = type(pool.connection_class.__name__, (SortsErrors, pool.connection_class), {})
    return client


def follow_clock(redis: RedisClient) -> None:
    """Have this process go by Redis's clock. A reply that was slow says too little of the time to be used."""
    asked_at = time.monotonic()
    seconds, microseconds = redis.time()
    if (answered_at := time.monotonic()) < asked_at + 1:
        clock.follow(seconds + microseconds / 1e6, answered_at)


def today() -> int:
    """Give the number of the UTC day, by which daily budgets are kept."""
    return int(clock.now() // DAY_S)


class Database:
    """One Redis database, which holds one arena."""

    def __init__(self, url: str, timeout_s: float = _TIMEOUT_S) -> None:
        self.redis = connect(url, timeout_s)
        self.number = int(self.redis.connection_pool.connection_kwargs.get("db", 0))
        """Which of the server's databases this is."""
        self._scripts: dict[str, Any] = {}

    def check(self) -> None:
        """Raise CannotStart for a server or a store that waiting won't mend, and mark a new store as ours."""
        version = self._server_version()
        if tuple(map(int, version.split(".")[:2])) < OLDEST_REDIS:
            raise CannotStart(f"This Redis is version {version}. The arena needs Redis 6.2 or Valkey 7.2.")
        if not self.redis.exists(keys.FORMAT):
            self.redis.set(keys.FORMAT, FORMAT, nx=True)
        if (stored := self.stored_format()) > FORMAT:
            raise CannotStart(
                f"This Redis holds arena data of format {stored}, and this release reads up to "
                f"{FORMAT}. Upgrade trash-pandas-arena."
            )

    def check_writable(self) -> None:
        """Raise the error that a write would meet now. It writes nothing, as there is no key to replace."""
        self.redis.set(f"{keys.LIVE}never-set", _TRIAL_VALUE, xx=True)

    def memory(self) -> RedisMemory:
        info = self.redis.info("memory")
        return RedisMemory(info["used_memory"], info.get("maxmemory", 0))

    def disk_space(self) -> DiskSpace | None:
        """Measure Redis's disk, if this is an arena's own Redis."""
        return disk_space_at(self.redis.connection_pool.connection_kwargs.get("path"))

    def stored_format(self) -> int:
        return int(self.redis.get(keys.FORMAT))

    def run(self, script: str, *arguments: str | bytes | float) -> Any:
        """Run lua/{script}.lua."""
        if script not in self._scripts:
            self._scripts[script] = self.redis.register_script(source_of(script))
        try:
            return self._scripts[script](args=arguments)
        except redis.ResponseError as error:
            if str(error) == HELD_ERROR:
                raise Unavailable(HELD_MESSAGE) from None
            error.add_note(f"It came from lua/{script}.lua.")
            raise

    def transact(self, change: Callable[[RedisClient], T], *watched: str) -> T:
        """Run `change`, which reads, calls `multi()` and writes, again until no watched key has changed."""

        def unless_held(pipe: RedisClient) -> T:
            if pipe.exists(keys.HELD):
                raise Unavailable(HELD_MESSAGE)
            return change(pipe)

        result: T = self.redis.transaction(unless_held, keys.HELD, *watched, value_from_callable=True)
        return result

    @cached_property
    def rate_limit_storage(self) -> RedisStorage:
        return RedisStorage(
            "redis://", connection_pool=self.redis.connection_pool, key_prefix=keys.RATE_LIMITS
        )

    def serials(self, *names: str) -> tuple[int, ...]:
        """Read counters that tell a cache when it is stale."""
        return tuple(int(serial or 0) for serial in self.redis.hmget(keys.SERIALS, names))

    def numbers(self, key: str) -> dict[str, int]:
        """Read a hash of whole numbers."""
        return {name.decode(): int(number) for name, number in self.redis.hgetall(key).items()}

    def scan_hash(self, key: str, at_once: int) -> Iterator[dict[bytes, bytes]]:
        """Read a large hash in pieces, so that Redis serves others meanwhile. A field may come twice."""
        cursor = None
        while cursor != 0:
            cursor, piece = self.redis.hscan(key, cursor or 0, count=at_once)
            yield piece

    def _server_version(self) -> str:
        """Ask the server its version. Raises CannotStart if it is there, but the URL doesn't fit it."""
        try:
            return str(self.redis.info("server")["redis_version"])
        except (redis.RedisError, ValueError) as error:
            if mistake := self._mistake_in_url(error):
                raise CannotStart(f"The Redis at ARENA_REDIS_URL can't be used: {mistake}") from None
            raise

    def _mistake_in_url(self, error: Exception) -> str | None:
        """Name what is wrong with the URL, without quoting it, since it may hold a password."""
        pool, said = self.redis.connection_pool, str(error)
        options = pool.connection_kwargs
        if isinstance(error, redis.AuthenticationError) or "AUTH" in said:
            if options.get("password"):
                return "it refuses the password. Correct it, or leave it out if that Redis has none."
            return "it needs a password, as in redis://:PASSWORD@host."
        if isinstance(error, redis.exceptions.NoPermissionError):
            return "its user may not run the commands that the arena needs."
        if "DB index" in said or "SELECT is not allowed" in said:
            return f"it has no database {options.get('db')}. Most have 0 to 15."
        if "CERTIFICATE_VERIFY_FAILED" in said:
            return "its TLS certificate is not trusted. Name the right one with ?ssl_ca_certs=FILE."
        if isinstance(error, redis.InvalidResponse | ValueError):
            return "what answers at that address is not Redis. Check the host and the port."
        if issubclass(pool.connection_class, redis.SSLConnection) and _answers_without_tls(options):
            return "it doesn't speak TLS at that port. Use redis://, not rediss://."
        return None


def _answers_without_tls(options: dict[str, Any]) -> bool:
    """Send a plain PING, with no password, and tell whether Redis answers it."""
    address = options.get("host", "localhost"), options.get("port", 6379)
    with suppress(OSError), socket.create_connection(address, _CONNECT_TIMEOUT_S) as connection:
        connection.sendall(b"PING\r\n")
        return connection.recv(1) in (b"+", b"-")
    return False
