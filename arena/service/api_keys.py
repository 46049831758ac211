"""Makes the keys that accounts and people act with, and hashes them for storing."""

import hmac
import secrets
from hashlib import sha256


def new_key() -> str:
    return f"tpa_{secrets.token_urlsafe(32)}"


def hashed(key: str) -> str:
    """Hash a key for storing. Keys are long and random, so a slow hash would add nothing."""
    return sha256(key.encode(errors="replace")).hexdigest()


def matches(given: str, secret: str) -> bool:
    return hmac.compare_digest(hashed(given), hashed(secret))
