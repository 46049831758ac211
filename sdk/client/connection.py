"""Requests to an arena: the key, timeouts, retries, pages, and what each failure means."""

import io
import random
import re
import ssl
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import parse_qsl, urlsplit

import msgspec
import requests
from urllib3.exceptions import ConnectTimeoutError

from sdk.api_replies.common import Listing, Problem
from sdk.client.address import API, is_local
from sdk.client.environment import configured_proxy, proxy_for, trusted_authorities

MAX_BODY_BYTES = 64 * 1024 * 1024
MAX_FILE_BYTES = 1024 * 1024 * 1024
MAX_RETRY_AFTER_S = 60
PAGE_SIZE = 500

_FIRST_PAUSE_S = 0.25
_LONGEST_PAUSE_S = 8
_CHUNK_BYTES = 64 * 1024

T = TypeVar("T")


class ArenaError(Exception):
    """The arena refused a call, or could not be reached.

    `detail` says why, and `errors` has the problems by field. `status` is the HTTP status, or None if no
    answer came. `retry_after_s` is how long the arena asked us to wait.
    """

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
        self._session.auth = self._add_key
        self._session.trust_env = False  # Left to itself, requests would hand the key to HTTP_PROXY.
        self._session.verify = self._authorities = trusted_authorities()
        if proxy := proxy_for(url):
            self._session.proxies = {"https": proxy}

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
            file = io.BytesIO(content)
            try:
                return self._exchange("POST", path, data=file, **options)
            except ArenaError as error:
                is_silence = any(isinstance(cause, TimeoutError) for cause in _causes(error))
                if error.status is None and 0 < file.tell() < len(content) and not is_silence:
                    raise ArenaError(
                        f"The connection to {self.url} broke in the sending of {_size(len(content))}. "
                        "If it does again, a proxy in front of the arena may refuse a file of that size."
                    ) from error
                raise

        return self._decode(result, self._retrying(attempt, is_repeatable))

    def download_file(self, path: str, /, **query: object) -> bytes:
        """Download what may be longer than any other answer."""

        def attempt() -> bytes:
            return self._body(self._open("GET", path, params=query), MAX_FILE_BYTES)

        return self._retrying(attempt, is_repeatable=True)

    def items(self, item: type[T], path: str, /, **query: object) -> Iterator[T]:
        query["limit"] = PAGE_SIZE
        while True:
            page = self.get(Listing[item], path, **query)  # type: ignore[valid-type]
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
        if self.url.startswith("https://") and not Path(self._authorities).exists():
            raise ArenaError(
                f"There is no {self._authorities}. Correct REQUESTS_CA_BUNDLE or CURL_CA_BUNDLE."
            )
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
            problem = msgspec.json.decode(self._body(response), type=Problem)
        except (ValueError, RecursionError, msgspec.DecodeError):
            problem = Problem(response.reason, status, f"{self.url} answered {status}. {_advice(response)}")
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
            # A refused connection and an unknown name are both kinds of this.
            is_unconnected = any(isinstance(cause, ConnectTimeoutError) for cause in causes)
            if isinstance(error, requests.exceptions.ProxyError):
                # Only the status is quoted, since the proxy's address may hold a password.
                refusal = re.search(r"Tunnel connection failed: (\d+)", str(error))
                if refusal or is_unconnected:
                    what = f"answered {refusal[1]}" if refusal else "doesn't answer"
                    raise _NeverSent(f"The proxy for {self.url} {what}. Check HTTPS_PROXY.") from error
            if tls := next((cause for cause in causes if isinstance(cause, ssl.SSLError)), None):
                reason = getattr(tls, "verify_message", None) or "does it speak http://, not https://?"
                raise ArenaError(f"The secure connection to {self.url} failed: {reason}") from error
            if is_unconnected:
                raise _NeverSent(
                    f"No arena answers at {self.url}. {_advice_on_no_answer(self.url)}"
                ) from error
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
    if response.status_code == 413:  # The arena's own refusal has a `detail`.
        size = _size(int(response.request.headers.get("Content-Length", 0)))
        return (
            f"A proxy in front of the arena refused the {size} as too large. Send less, or ask the arena's "
            "admin to raise the proxy's limit, which in nginx is client_max_body_size."
        )
    return "The arena may be restarting." if response.status_code > 501 else "Is that the arena's address?"


def _advice_on_no_answer(url: str) -> str:
    if is_local(url):
        return "Start one with `arena up`, or set ARENA_URL to the right address."
    if configured_proxy(url) and not proxy_for(url):
        return (
            "Your proxy was not used, since over http:// it could read your key. "
            "If the arena is running, ask its admin for an https:// address."
        )
    return "Is it running? If so, set ARENA_URL to the right address."


def _size(size: int) -> str:
    return f"{size / 1e6:,.1f} MB" if size >= 1e6 else f"{size / 1e3:.0f} kB"


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error:
        yield error
        error = error.__cause__ or error.__context__
