"""Names a key without giving it away, so that a file of keys can be matched with an arena's roster."""

from hashlib import sha256


def fingerprint(key: str) -> str:
    return sha256(key.encode(errors="replace")).hexdigest()[:16]
