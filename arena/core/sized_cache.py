"""A cache that is bounded by the memory that its values take, and not by how many there are."""

from collections.abc import Hashable
from threading import Lock
from typing import Generic, TypeVar

from cachetools import LRUCache

V = TypeVar("V")


class SizedCache(Generic[V]):
    """Drops the least recently used values once it holds too many bytes. Threads may share one."""

    def __init__(self, max_bytes: int) -> None:
        # The newest value always stays, or one that is too large would be made again for everyone who asks.
        self._sized: LRUCache[Hashable, tuple[V, int]] = LRUCache(max_bytes, lambda v: min(v[1], max_bytes))
        self._lock = Lock()

    def get(self, key: Hashable) -> V | None:
        with self._lock:
            return self._sized[key][0] if key in self._sized else None

    def put(self, key: Hashable, value: V, size: int) -> None:
        with self._lock:
            self._sized[key] = value, size
