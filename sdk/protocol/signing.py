"""Signs requests and checks signatures, as the Standard Webhooks specification says."""

import base64
import hmac
import secrets
import time
from collections.abc import Callable

TOLERANCE_S = 300


def signing_key(secret: str) -> bytes:
    """Return a secret's key: the decoded base64 of `whsec_<base64>`, or the UTF-8 bytes of any other."""
    encoded = secret.removeprefix("whsec_")
    if encoded != secret:
        try:
            return base64.b64decode(encoded + "=" * (-len(encoded) % 4), validate=True) or secret.encode()
        except ValueError:
            pass
    return secret.encode()


def sign(key: bytes, body: bytes, at: float | None = None) -> dict[str, str]:
    """Return the signature headers for a request with this body, which is sent now or at the time `at`."""
    message_id, timestamp = f"msg_{secrets.token_hex(12)}", str(int(time.time() if at is None else at))
    return {
        "webhook-id": message_id,
        "webhook-timestamp": timestamp,
        "webhook-signature": _signature(key, message_id, timestamp, body),
    }


def is_signed(key: bytes, body: bytes, header: Callable[[str], str | None]) -> bool:
    """Whether the request, whose headers `header` looks up, was signed with the key, and lately."""
    values = [header(f"webhook-{name}") or "" for name in ("id", "timestamp", "signature")]
    message_id, timestamp, signatures = values
    if not all(map(str.isascii, values)) or not timestamp.isdigit() or len(timestamp) > 12:
        return False
    expected = _signature(key, message_id, timestamp, body)
    is_recent = abs(time.time() - int(timestamp)) <= TOLERANCE_S
    return is_recent and any(hmac.compare_digest(given, expected) for given in signatures.split())


def _signature(key: bytes, message_id: str, timestamp: str, body: bytes) -> str:
    digest = hmac.digest(key, f"{message_id}.{timestamp}.".encode() + body, "sha256")
    return f"v1,{base64.b64encode(digest).decode()}"
