"""Receives a request's body before Flask is called, so that a slow client holds no thread."""

import asyncio
from dataclasses import dataclass
from typing import IO

from aiohttp import HttpVersion11, web

from arena.api.parsing import MAX_BODY_BYTES, body_too_large
from arena.core.errors import Malformed, Unavailable
from arena.server.connection import ClientConnection


@dataclass(frozen=True)
class BodyLimits:
    """How large a body may be, and how slowly it may come."""

    max_bytes: int
    patience_s: float
    """How long it may pause, and how far it may fall behind the lowest rate."""
    min_bytes_per_s: float | None = None
    """Without one, the whole body must come within `patience_s`."""

    @classmethod
    def of_upload(cls, max_bytes: int) -> "BodyLimits":
        return cls(max_bytes, patience_s=30, min_bytes_per_s=10_000)

    def too_slow(self) -> Malformed:
        if self.min_bytes_per_s is None:
            return Malformed(f"The body did not arrive within {self.patience_s:g} s. Send it again.")
        return Malformed(
            f"The body paused for {self.patience_s:g} s, or came at under "
            f"{self.min_bytes_per_s / 1000:g} kB a second. Send it again."
        )


JSON_LIMITS = BodyLimits(MAX_BODY_BYTES, patience_s=10)


async def receive_body(request: web.Request, file: IO[bytes], limits: BodyLimits) -> None:
    """Write the whole body to a file, or raise the refusal that says why not."""
    if (request.content_length or 0) > limits.max_bytes:
        raise body_too_large(limits.max_bytes)
    if request.version == HttpVersion11 and request.headers.get("Expect", "").lower() == "100-continue":
        await request.writer.write(b"HTTP/1.1 100 Continue\r\n\r\n")
        request.writer.output_size = 0  # The reply itself has not begun.
    now = asyncio.get_running_loop().time
    started, size = now(), 0
    try:
        async with asyncio.timeout(limits.patience_s) as deadline:
            async for piece in request.content.iter_any():
                size += len(piece)
                if size > limits.max_bytes:
                    raise body_too_large(limits.max_bytes)
                _keep(piece, file)
                if limits.min_bytes_per_s:
                    due = started + size / limits.min_bytes_per_s
                    deadline.reschedule(min(due, now()) + limits.patience_s)
    except TimeoutError:
        raise limits.too_slow() from None
    assert isinstance(request.protocol, ClientConnection)
    if request.protocol.broken_body is request.content:
        raise Malformed("The body was cut short, or its chunks are broken. Send it again.")


def _keep(piece: bytes, file: IO[bytes]) -> None:
    try:
        file.write(piece)
        file.flush()
    except OSError as error:
        raise Unavailable(f"The arena can't store the body ({error.strerror}). Tell its admin.") from None
