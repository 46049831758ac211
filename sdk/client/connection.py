"""Requests to an arena: the key, timeouts, retries, pages, and what each failure means."""

import io
import random
import re
import ssl
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import Any, Generic, TypeVar
from urllib.parse import parse_qsl, urlsplit

import msgspec
import requests
from urllib3.exceptions import ConnectTimeoutError

from sdk.client.address import API, is_local

MAX_BODY_BYTES = 64 * 1024 * 1024
MAX_FILE_BYTES = 1024 * 1024 * 1024
MAX_RETRY_AFTER_S = 60
PAGE_SIZE = 500

_FIRST_PAUSE_S = 0.25
_LONGEST_PAUSE_S = 8
_CHUNK_BYTES = 64 * 1024

T = TypeVar("T")


class _Page(msgspec.Struct, Generic[T]):
    items: list[T]
    next: str | None


class _Problem(msgspec.Struct):
    detail: str
    errors: dict[str, list[str]] = {}


class ArenaError(Exception):
    """The arena refused a call, or could not be reached. `status` is None if no answer came."""

    def __init__(
        self,
        detail: str,
        status: int | None = None,
        errors: Mapping[str, list[str]] | None = None,
        retry_after_s: float | None = None,
    ) -> None:
        super().__init__(detail)
        self.detail = detail
        self.status = status
        self.errors = dict(errors or {})
        self.retry_after_s = retry_after_s

    @property
    def is_temporary(self) -> bool:
        """Whether the same call may work later."""
        return self.status in (None, 429, 502, 503, 504)


class _NeverSent(ArenaError):
    """No connection was made, so the arena has done nothing."""


class ApiConnection:
    """Sends requests to one arena. Paths are below the API's root, and a query's Nones are left out."""

    def __init__(self, url: str, key: str, timeout_s: float, retries: int) -> None:
        if not re.fullmatch(r"[ -~]*", key):
            raise ValueError("The key has a character that no key has. Copy it again.")
        self.url, self.key = url, key
        self._timeout_s, self._retries = timeout_s, retries
        self._session = requests.Session()
        # As `auth`, not as a header, which an entry in .netrc would replace.
        self._session.auth = self._add_key
        # No proxy can reach this machine's loopback.
        self._session.trust_env = not is_local(url)

    def close(self) -> None:
        self._session.close()

    def get(self, result: type[T], path: str, /, **query: object) -> T:
        return self._decode(result, self.download(path, **query))

    def download(self, path: str, /, **query: object) -> bytes:
        return self._retrying(partial(self._exchange, "GET", path, params=query), is_repeatable=True)

    def write(
        self,
        result: type[T],
        method: str,
        path: str,
        body: Mapping[str, object] | None = None,
        *,
        is_repeatable: bool = False,
        headers: Mapping[str, str] | None = None,
    ) -> T:
        """Send a request that changes something. `is_repeatable` says that sending it twice does no harm."""
        attempt = partial(self._exchange, method, path, json=body, headers=headers)
        return self._decode(result, self._retrying(attempt, is_repeatable) or b"null")

    def send_zip(
        self, result: type[T], path: str, content: bytes, headers: Mapping[str, str], /, **query: object
    ) -> T:
        """Post a zip. The headers must have an Idempotency-Key, since it may be sent again."""
        headers = {**headers, "Content-Type": "application/zip"}
        return self._send_file(result, path, content, is_repeatable=True, params=query, headers=headers)

    def send_csv(
        self, result: type[T], path: str, content: bytes, query: Mapping[str, object], *, is_repeatable: bool
    ) -> T:
        headers = {"Content-Type": "text/csv"}
        return self._send_file(result, path, content, is_repeatable, params=query, headers=headers)

    def _send_file(
        self, result: type[T], path: str, content: bytes, is_repeatable: bool, **options: Any
    ) -> T:
        def attempt() -> bytes:
            # As a file it is sent in blocks, so the timeout bounds each silence and not the whole of it.
            return self._exchange("POST", path, data=io.BytesIO(content), **options)

        return self._decode(result, self._retrying(attempt, is_repeatable))

    def download_file(self, path: str) -> bytes:
        """Download what may be longer than any other answer."""

        def attempt() -> bytes:
            return self._body(self._open("GET", path), MAX_FILE_BYTES)

        return self._retrying(attempt, is_repeatable=True)

    def items(self, item: type[T], path: str, /, **query: object) -> Iterator[T]:
        query["limit"] = PAGE_SIZE
        while True:
            page = self.get(_Page[item], path, **query)  # type: ignore[valid-type]
            yield from page.items
            if page.next is None:
                return
            # Only its query is taken: the link may name another host, which must not be sent the key.
            query = dict(parse_qsl(urlsplit(page.next).query))

    def lines(self, path: str) -> Iterator[bytes]:
        response = self._retrying(partial(self._open, "GET", path), is_repeatable=True)
        with response, self._explained():
            rest = b""
            for chunk in response.iter_content(_CHUNK_BYTES):
                *lines, rest = (rest + chunk).split(b"\n")
                self._refuse_if_endless(len(rest), response)
                yield from lines
        if rest:
            raise ArenaError(f"The answer from {self.url} was cut short.")

    def _retrying(self, attempt: Callable[[], T], is_repeatable: bool) -> T:
        retries_made = 0
        while True:
            try:
                return attempt()
            except ArenaError as error:
                did_nothing = error.status == 429 or isinstance(error, _NeverSent)
                if error.is_temporary and not (is_repeatable or did_nothing):
                    doubt = f"{error.detail} It may have acted on the request: look before you repeat it."
                    raise ArenaError(doubt, error.status, error.errors, error.retry_after_s) from error
                pause_s = error.retry_after_s or _back_off(retries_made)
                if not error.is_temporary or retries_made >= self._retries or pause_s > MAX_RETRY_AFTER_S:
                    raise
            time.sleep(pause_s)
            retries_made += 1

    def _exchange(self, method: str, path: str, **options: Any) -> bytes:
        return self._body(self._open(method, path, **options))

    def _open(self, method: str, path: str, **options: Any) -> requests.Response:
        # A redirect would turn a POST into a GET, which succeeds and does nothing.
        options |= {"allow_redirects": False, "stream": True, "timeout": self._timeout_s}
        with self._explained():
            response = self._session.request(method, self.url + API + path, **options)
        if response.status_code >= 300:
            raise self._refusal(response)
        return response

    def _body(self, response: requests.Response, max_bytes: int | None = None) -> bytes:
        body = bytearray()
        with response, self._explained():
            for chunk in response.iter_content(_CHUNK_BYTES):
                body += chunk
                self._refuse_if_endless(len(body), response, max_bytes)
        return bytes(body)

    def _refuse_if_endless(
        self, size: int, response: requests.Response, max_bytes: int | None = None
    ) -> None:
        if size > (most := max_bytes or MAX_BODY_BYTES):
            detail = f"The answer from {self.url} is over {most >> 20} MiB. Is that an arena?"
            raise ArenaError(detail, response.status_code)

    def _refusal(self, response: requests.Response) -> ArenaError:
        status, wait = response.status_code, response.headers.get("Retry-After", "")
        try:
            problem = msgspec.json.decode(self._body(response), type=_Problem)
        except (ValueError, RecursionError, msgspec.DecodeError):
            problem = _Problem(f"{self.url} answered {status}. {_advice(response)}")
        return ArenaError(problem.detail, status, problem.errors, float(wait) if wait.isdecimal() else None)

    def _decode(self, result: type[T], body: bytes) -> T:
        try:
            return msgspec.json.decode(body, type=result)
        except (ValueError, RecursionError, msgspec.DecodeError) as error:
            detail = f"{self.url} doesn't answer as an arena does ({error}). Is that the arena's address?"
            raise ArenaError(detail, 200) from None

    def _add_key(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        if self.key:
            request.headers["Authorization"] = f"Bearer {self.key}"
        return request

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except requests.RequestException as error:
            causes = list(_causes(error))
            if tls := next((cause for cause in causes if isinstance(cause, ssl.SSLError)), None):
                reason = getattr(tls, "verify_message", None) or "does it speak http://, not https://?"
                raise ArenaError(f"The secure connection to {self.url} failed: {reason}") from error
            # A refused connection and an unknown name are both kinds of this.
            if any(isinstance(cause, ConnectTimeoutError) for cause in causes):
                advice = "Start one with `arena up`, or" if is_local(self.url) else "Is it running? If so,"
                detail = f"No arena answers at {self.url}. {advice} set ARENA_URL to the right address."
                raise _NeverSent(detail) from error
            if any(isinstance(cause, TimeoutError) for cause in causes):
                raise ArenaError(f"{self.url} was silent for {self._timeout_s:g} s.") from error
            raise ArenaError(f"The answer from {self.url} was cut short.") from error


def _back_off(retries_made: int) -> float:
    """Return the pause before a retry. It is random, so clients that failed together come back apart."""
    longest_s: float = min(_FIRST_PAUSE_S * 2 ** min(retries_made, 16), _LONGEST_PAUSE_S)
    return random.SystemRandom().uniform(longest_s / 2, longest_s)


def _advice(response: requests.Response) -> str:
    if response.is_redirect:
        return f"Use the address that it redirects to: {response.headers['Location'].partition(API)[0]:.200}"
    return "The arena may be restarting." if response.status_code > 501 else "Is that the arena's address?"


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error:
        yield error
        error = error.__cause__ or error.__context__
