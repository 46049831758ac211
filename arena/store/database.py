"""The connection to Redis, and the two ways to change several keys at once."""

import time
from collections.abc import Callable
from functools import cache
from importlib.resources import files
from typing import Any, TypeVar

import redis
from limits.storage import RedisStorage
from redis.backoff import NoBackoff
from redis.retry import Retry

from arena.core.errors import CannotStart, Unavailable
from arena.store import keys

FORMAT = 1
DAY_S = 24 * 3600
OLDEST_REDIS = (6, 2)

RedisClient = Any
"""redis-py types each reply as "this, or an awaitable of it", which a blocking client would have to cast."""

REDIS_ERRORS = (redis.RedisError, Unavailable)
"""What any call may raise while Redis is away, full, or held for a backup."""

_TIMEOUT_S = 5
_HELD = "The arena is being backed up or restored. Try again in a moment."

T = TypeVar("T")


def connect(url: str, timeout_s: float = _TIMEOUT_S) -> RedisClient:
    # A script whose reply was lost may have run, so only its caller can know whether to run it again.
    return redis.Redis.from_url(
        url,
        socket_timeout=timeout_s,
        socket_connect_timeout=2,
        retry=Retry(NoBackoff(), 0),
        max_connections=1024,
    )


def today() -> int:
    """The UTC day, for budgets."""
    return int(time.time() // DAY_S)


def explain(error: Exception) -> str:
    """Some TROUBLE, in words for users."""
    if isinstance(error, Unavailable):
        return str(error)
    if isinstance(error, redis.OutOfMemoryError) or "maxmemory" in str(error):
        return (
            "The arena's storage (Redis) is full, so nothing was changed. Its admin must give it more memory."
        )
    if "MISCONF" in str(error):
        return "The arena's storage (Redis) can't write to its disk, which may be full. Tell its admin."
    return "The arena's storage (Redis) is away. Try again in a moment."


class Database:
    def __init__(self, url: str, timeout_s: float = _TIMEOUT_S) -> None:
        self.redis = connect(url, timeout_s)
        self._scripts: dict[str, Any] = {}

    def check(self) -> None:
        """Mark a new store with our format, and refuse a store or a server that we can't work with."""
        version = str(self.redis.info("server")["redis_version"])
        if tuple(map(int, version.split(".")[:2])) < OLDEST_REDIS:
            raise CannotStart(f"This Redis is version {version}. The arena needs Redis 6.2 or Valkey 7.2.")
        stored = self.redis.get(keys.FORMAT)
        if stored is None:
            self.redis.set(keys.FORMAT, FORMAT, nx=True)
        elif int(stored) > FORMAT:
            raise CannotStart(
                f"This Redis holds arena data of format {int(stored)}, and this release reads up to "
                f"{FORMAT}. Upgrade trash-pandas-arena."
            )

    def run(self, script: str, *arguments: str | bytes | float) -> Any:
        """Run lua/{script}.lua."""
        if script not in self._scripts:
            self._scripts[script] = self.redis.register_script(_source("prelude") + _source(script))
        try:
            return self._scripts[script](args=arguments)
        except redis.ResponseError as error:
            if "HELD" in str(error):
                raise Unavailable(_HELD) from None
            raise

    def transact(self, change: Callable[[RedisClient], T], *watched: str) -> T:
        """`change` reads, calls `multi()` and writes. It runs again if a watched key changes meanwhile."""

        def unless_held(pipe: RedisClient) -> T:
            if pipe.exists(keys.HELD):
                raise Unavailable(_HELD)
            return change(pipe)

        result: T = self.redis.transaction(unless_held, keys.HELD, *watched, value_from_callable=True)
        return result

    def rate_limit_storage(self) -> RedisStorage:
        return RedisStorage(
            "redis://", connection_pool=self.redis.connection_pool, key_prefix=keys.RATE_LIMITS
        )

    def serials(self, *names: str) -> tuple[int, ...]:
        return tuple(int(serial or 0) for serial in self.redis.hmget(keys.SERIALS, names))

    def numbers(self, key: str) -> dict[str, int]:
        """A hash of whole numbers."""
        return {name.decode(): int(number) for name, number in self.redis.hgetall(key).items()}


@cache
def _source(script: str) -> str:
    return files("arena.store").joinpath("lua", f"{script}.lua").read_text(encoding="utf-8")
