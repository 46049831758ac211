"""What a served bot says over HTTP, whichever server carries it."""

import logging
from collections.abc import Callable
from typing import NamedTuple

from sdk.authoring.reader import MAX_REQUEST_BYTES, BadRequest
from sdk.authoring.responder import BotError
from sdk.protocol.signing import is_signed

_log = logging.getLogger("sdk.serving")


class BotResponse(NamedTuple):
    status: int
    body: bytes
    content_type: str = "text/plain"


_GREETING = BotResponse(
    200, b"A Trash Pandas bot lives here. POST it a decision, or try `panda check URL`.\n"
)
_WRONG_METHOD = BotResponse(405, b"A bot is asked with POST.\n")
TOO_LARGE = BotResponse(413, b"A request may have %d bytes.\n" % MAX_REQUEST_BYTES)
_UNSIGNED = BotResponse(401, b"The signature is missing, wrong or old. Check the secret, and both clocks.\n")
_FAILED = BotResponse(500, b"The bot raised an exception. Its traceback is in the bot's own log.\n")


def without_post(method: str) -> BotResponse:
    return _GREETING if method in ("GET", "HEAD") else _WRONG_METHOD


def warn(message: str) -> None:
    _log.warning("%s", message)


def refusal(key: bytes | None, body: bytes, header: Callable[[str], str | None]) -> BotResponse | None:
    """The response to a request that should be signed, but isn't."""
    return _UNSIGNED if key and not is_signed(key, body, header) else None


def success(reply: bytes) -> BotResponse:
    return BotResponse(200, reply, "application/json")


def failure(error: BadRequest | BotError) -> BotResponse:
    """The response to a failure. A traceback goes only to the log, since anyone may have called."""
    if isinstance(error, BadRequest):
        return BotResponse(400, f"{error}\n".encode(errors="replace"))
    _log.error("%s", error)
    return _FAILED
