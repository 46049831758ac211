"""Translates between aiohttp and WSGI: a request into an environ, and an app's reply into a response."""

import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextvars import Context
from io import BytesIO
from threading import Lock
from urllib.parse import unquote_to_bytes
from wsgiref.types import WSGIApplication, WSGIEnvironment

from aiohttp import web

from arena.api.parsing import ARRIVED_AT

_PIECE_BYTES = 64 * 1024


def environ_of(request: web.Request) -> WSGIEnvironment:
    """Describe a request as PEP 3333 does, so far with no body."""
    host, port, *_ = request.get_extra_info("sockname") or ("", 0)
    is_from_local_proxy = request.remote in ("127.0.0.1", "::1")
    is_https = is_from_local_proxy and request.headers.get("X-Forwarded-Proto") == "https"
    environ: WSGIEnvironment = {
        "REQUEST_METHOD": request.method,
        "SCRIPT_NAME": "",
        "PATH_INFO": unquote_to_bytes(_as_sent(request.rel_url.raw_path)).decode("latin-1"),
        "QUERY_STRING": _as_sent(request.rel_url.raw_query_string).decode("latin-1"),
        "SERVER_NAME": host,
        "SERVER_PORT": str(port),
        "SERVER_PROTOCOL": f"HTTP/{request.version.major}.{request.version.minor}",
        "REMOTE_ADDR": request.remote or "",
        "wsgi.version": (1, 0),
        "wsgi.url_scheme": "https" if is_https else "http",
        "wsgi.input": BytesIO(),
        "wsgi.input_terminated": True,
        "wsgi.errors": sys.stderr,
        "wsgi.multithread": True,
        "wsgi.multiprocess": True,
        "wsgi.run_once": False,
        ARRIVED_AT: time.time(),
    }
    for raw_name, raw_value in request.raw_headers:
        if b"_" in raw_name:  # Or X_Forwarded_For would pass a proxy, and count as X-Forwarded-For here.
            continue
        name, value = raw_name.decode("latin-1").upper().replace("-", "_"), raw_value.decode("latin-1")
        key = name if name in ("CONTENT_TYPE", "CONTENT_LENGTH") else f"HTTP_{name}"
        value = value.strip(" \t")
        environ[key] = f"{environ[key]},{value}" if key in environ else value
    return environ


def _as_sent(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


class WsgiReply:
    """Calls a WSGI app, and gives its reply piece by piece.

    Making one, `read` and `close` all run the app's code, so they belong in a thread. A short reply is whole
    and closed once it is made, and so takes only one trip to a thread.
    """

    status: int
    headers: list[tuple[str, str]]

    def __init__(self, app: WSGIApplication, environ: WSGIEnvironment) -> None:
        self.is_closed = False
        self._unsent: list[bytes] = []
        self._lock = Lock()
        self._context = Context()  # Each piece may be made in another thread, but sees the same variables.
        self._body: Iterable[bytes] = self._context.run(app, environ, self._start_response)
        self._pieces: Iterator[bytes] = iter(self._body)
        self.first_piece = self.read()

    def read(self) -> bytes:
        """Give the next piece of the body, and close the reply if it is the last."""
        has_more = False
        try:
            with self._lock:
                has_more = self._context.run(self._fill)
        finally:
            if not has_more:
                self.close()
        piece, self._unsent[:] = b"".join(self._unsent), []
        return piece

    def close(self) -> None:
        with self._lock:
            was_closed, self.is_closed = self.is_closed, True
            if not was_closed and hasattr(self._body, "close"):
                self._context.run(self._body.close)

    def _fill(self) -> bool:
        size = 0
        for piece in self._pieces:
            self._unsent.append(piece)
            size += len(piece)
            if size >= _PIECE_BYTES:
                return True
        return False

    def _start_response(
        self, status: str, headers: list[tuple[str, str]], exc_info: object = None, /
    ) -> Callable[[bytes], object]:
        self.status, self.headers = int(status[:3]), headers
        return self._unsent.append
