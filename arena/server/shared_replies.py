"""Answers everyone who asks for the same public page with one reply, on the event loop and with no thread.

A route asks for this with `@shared`.

Flask makes the reply, from a request that has only the address. So nothing in it can depend on who asked.
A kept reply is used only if the arena's revision, read after the request came, is the one it was made at.
So no one who has just changed something, through whichever process, is shown the page from before.
"""

import asyncio
import gzip
import time
from collections.abc import Awaitable
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import dataclass
from functools import lru_cache, partial
from hashlib import sha256
from http import HTTPStatus
from typing import NamedTuple
from wsgiref.types import WSGIEnvironment

from aiohttp import web
from flask import Flask
from werkzeug.exceptions import HTTPException
from werkzeug.http import parse_accept_header

from arena.core.sized_cache import SizedCache
from arena.http.sharing import SharingRule
from arena.server.app import is_outsider
from arena.server.batches import BatchedWork
from arena.server.wsgi import WsgiReply, environ_of
from arena.service.context import Arena
from arena.store.redis_errors import REDIS_ERRORS
from arena.store.revisions import Revision, read_revisions

MAX_KEPT_BYTES = 32_000_000

_OVERDUE_S = 4  # How long past its time a reply still serves, while the next is being made.
_PAGE_THREADS = 4  # More would draw pages no faster, and would slow every other request.
_OVERHEAD_BYTES = 10_000  # For a reply's headers, and an address of the greatest length.
_MIN_GZIP_BYTES = 1000
_PASSED_HEADERS = ("HTTP_HOST", "HTTP_X_FORWARDED_PROTO")


class _SharedRoute(NamedTuple):
    rule: SharingRule
    tournament: str | None


class _Address(NamedTuple):
    """All of a request that Flask gets to see."""

    target: str
    hosts: tuple[str, ...]
    forwarded_schemes: tuple[str, ...]
    is_from_this_machine: bool


@dataclass(frozen=True)
class _Reply:
    status: int
    headers: list[tuple[str, str]]
    body: bytes
    gzipped: bytes | None = None
    etag: str | None = None
    revision: Revision | None = None
    made_at: float = 0

    def response_to(self, request: web.Request) -> web.Response:
        if self.etag and self.etag in request.headers.get("If-None-Match", ""):
            return web.Response(status=HTTPStatus.NOT_MODIFIED, headers=self.headers)
        if self.gzipped and _accepts_gzip(request.headers.get("Accept-Encoding", "")):
            return web.Response(headers=[*self.headers, ("Content-Encoding", "gzip")], body=self.gzipped)
        return web.Response(status=self.status, headers=self.headers, body=self.body)


class SharedReplies:
    def __init__(self, flask_app: Flask, threads: Executor) -> None:
        self._flask_app, self._threads = flask_app, threads
        self._arena: Arena = flask_app.extensions["arena"]
        self._page_threads = ThreadPoolExecutor(_PAGE_THREADS, thread_name_prefix="pages")
        self._route_of = lru_cache(maxsize=1024)(self._find_route)
        self._kept: SizedCache[_Reply] = SizedCache(MAX_KEPT_BYTES)
        self._making: dict[_Address, BatchedWork[_Reply]] = {}
        self._revisions = BatchedWork(self._read_revisions, min_rest_s=0.025, always_rests=True)
        self._asked_tournaments: set[str] = set()

    async def answer(self, request: web.Request) -> web.Response | None:
        """Answer a request, or give None if it must have a reply of its own."""
        route = self._route_of(request.path) if self._is_public_read(request) else None
        if route is None:
            return None
        address, revision = _address_of(request), None
        if route.rule.follows:
            if route.tournament:
                self._asked_tournaments.add(route.tournament)
            revision = (await self._revisions.result()).get(route.tournament)
            if revision is None:
                return None  # Flask says what is wrong with Redis, or with the id.
        reply = self._usable(address, route.rule, revision) or await self._new_reply(request, address, route)
        return reply.response_to(request)

    def _is_public_read(self, request: web.Request) -> bool:
        headers = request.headers
        if request.method != "GET" or request.body_exists:
            return False
        if "Authorization" in headers or "Upgrade" in headers:
            return False
        return not (self._arena.settings.local_only and is_outsider(headers.items()))

    def _find_route(self, path: str) -> _SharedRoute | None:
        try:
            endpoint, arguments = self._flask_app.url_map.bind("").match(path, "GET")
        except HTTPException:
            return None
        rule: SharingRule | None = getattr(self._flask_app.view_functions[endpoint], "sharing", None)
        return rule and _SharedRoute(rule, arguments["id"] if rule.follows == "tournament" else None)

    def _usable(self, address: _Address, rule: SharingRule, revision: Revision | None) -> _Reply | None:
        kept = self._kept.get(address) if rule.keep_s else None
        if kept is None or kept.revision != revision:
            return None
        max_age_s = rule.keep_s + (_OVERDUE_S if address in self._making else 0)
        return kept if time.monotonic() - kept.made_at < max_age_s else None

    async def _read_revisions(self) -> dict[str | None, Revision]:
        tournaments, self._asked_tournaments = self._asked_tournaments, set()
        try:
            return await asyncio.get_running_loop().run_in_executor(
                self._threads, read_revisions, self._arena.store.database, tournaments
            )
        except REDIS_ERRORS:
            return {}

    def _new_reply(self, request: web.Request, address: _Address, route: _SharedRoute) -> Awaitable[_Reply]:
        if address not in self._making:
            environ = {
                name: value
                for name, value in environ_of(request).items()
                if name in _PASSED_HEADERS or not name.startswith(("HTTP_", "CONTENT_", "REMOTE_"))
            }
            threads = self._page_threads if route.rule.follows else self._threads
            in_thread = partial(asyncio.get_running_loop().run_in_executor, threads)
            self._making[address] = BatchedWork(
                lambda: in_thread(self._make, address, route, dict(environ)),
                min_rest_s=0.05,
                on_idle=lambda: self._making.pop(address),
            )
        return self._making[address].result()

    def _make(self, address: _Address, route: _SharedRoute, environ: WSGIEnvironment) -> _Reply:
        """Have Flask make the reply, and keep it if it is a 200. This runs in a thread."""
        revision = self._revision_now(route) if route.rule.follows else None
        made = WsgiReply(self._flask_app, environ)
        body = made.first_piece
        while not made.is_closed:
            body += made.read()
        headers = [(name, value) for name, value in made.headers if name != "Content-Length"]
        if made.status != HTTPStatus.OK:
            return _Reply(made.status, headers, body)
        before = self._kept.get(address)
        gzipped, etag = (before.gzipped, before.etag) if before and before.body == body else _packed(body)
        headers = [*_with_vary(headers, "Accept-Encoding"), ("ETag", f"W/{etag}")]
        reply = _Reply(made.status, headers, body, gzipped, etag, revision, time.monotonic())
        self._kept.put(address, reply, _OVERHEAD_BYTES + len(body) + len(gzipped or b""))
        return reply

    def _revision_now(self, route: _SharedRoute) -> Revision | None:
        try:
            ids = [route.tournament] if route.tournament else []
            return read_revisions(self._arena.store.database, ids)[route.tournament]
        except REDIS_ERRORS:
            return None


def _address_of(request: web.Request) -> _Address:
    hosts, schemes = (tuple(request.headers.getall(name, ())) for name in ("Host", "X-Forwarded-Proto"))
    return _Address(request.raw_path, hosts, schemes, request.remote in ("127.0.0.1", "::1"))


def _packed(body: bytes) -> tuple[bytes | None, str | None]:
    """Give a body compressed, if that is worth it, and its ETag, which is the same in every process."""
    gzipped = gzip.compress(body, compresslevel=2, mtime=0) if len(body) >= _MIN_GZIP_BYTES else None
    return gzipped, f'"{sha256(body).hexdigest()[:24]}"'


def _with_vary(headers: list[tuple[str, str]], header: str) -> list[tuple[str, str]]:
    varies = [value for name, value in headers if name == "Vary"]
    return [*(pair for pair in headers if pair[0] != "Vary"), ("Vary", ", ".join([*varies, header]))]


@lru_cache(maxsize=64)
def _accepts_gzip(accept_encoding: str) -> bool:
    return parse_accept_header(accept_encoding).quality("gzip") > 0
