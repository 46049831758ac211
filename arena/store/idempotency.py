"""Remembers what a request made, so that sending it again makes no second one."""

from dataclasses import dataclass
from hashlib import sha256
from typing import Self

from msgspec import json

from arena.core.errors import Invalid
from arena.store import keys
from arena.store.database import DAY_S, RedisClient


@dataclass(frozen=True)
class IdempotentRequest:
    stored_at: str
    fingerprint: str
    """A digest of what it asks for."""

    @classmethod
    def of(cls, account: int, idempotency_key: str | None, asked: object) -> Self | None:
        """Describe a request, if it has an Idempotency-Key."""
        if not idempotency_key:
            return None
        return cls(
            keys.idempotency(account, sha256(idempotency_key.encode()).hexdigest()),
            sha256(json.encode(asked, order="sorted")).hexdigest(),
        )

    def earlier_result(self, redis: RedisClient) -> str | None:
        """Give the id of what this request made before, if it has been sent before."""
        stored = redis.get(self.stored_at)
        if stored is None:
            return None
        fingerprint, made = stored.decode().split()
        if fingerprint != self.fingerprint:
            raise Invalid(
                "This Idempotency-Key came with another body before. Use a new key for a new request."
            )
        return str(made)

    def remember(self, pipe: RedisClient, made: object) -> None:
        pipe.set(self.stored_at, f"{self.fingerprint} {made}", ex=DAY_S)
