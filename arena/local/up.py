"""Bringing a whole arena up."""

import logging
import os
import socket
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from urllib.parse import urlsplit

from arena.core.network import LOCAL_NETWORKS
from arena.core.rating_policy import others_can_reach
from arena.core.settings import Settings
from arena.local.caddy import caddy_program
from arena.local.children import api_child, caddy_child, house_bots_child, worker_child
from arena.local.https import HttpsSite, has_certificate
from arena.local.local_arena import LocalArena, address_of, open_port
from arena.service import rating_policy
from arena.service.house import put_house_bots_down

_CERTIFICATE_WITHIN_S = 15

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class RunningArena:
    local: LocalArena
    url: str
    """Where users reach it."""


@contextmanager
def bring_up(
    host: str | None,
    port: int,
    data: Path,
    workers: int,
    house_bots: bool,
    ladder: bool,
    ladder_waits_s: float = 0,
    https: HttpsSite | None = None,
) -> Iterator[RunningArena]:
    """Run Redis, the API and the workers during a `with` block, which begins once they are ready.

    With `https`, it is Caddy that listens at `host` and `port`, and the API listens only on loopback.
    """
    settings = Settings.from_environment()
    if https:
        https.check(settings.public_url)
    local = LocalArena(data, settings, is_shared=False)
    with ExitStack() as stack:
        listener = public = stack.enter_context(open_port(host, port))
        stack.enter_context(local)
        if https:
            listener = stack.enter_context(open_port("127.0.0.1", 0))
            public_url = settings.public_url or https.url(public.getsockname()[1])
            settings = replace(settings, public_url=public_url)
            local.serve_at(public_url)
            local.start(caddy_child(caddy_program(), local.folder, https, public, listener))
        address, port = listener.getsockname()[:2]
        # The API records it too, but the workers may be up before the API is.
        rating_policy.record(local.arena, address, port, is_only_server=not settings.redis_url)
        is_private = not others_can_reach(address, settings)
        if is_private and not os.environ.get("ARENA_ALLOWED_NETWORKS", "").strip():
            local.environment |= {"ARENA_ALLOWED_NETWORKS": LOCAL_NETWORKS, "ARENA_LOCAL_ONLY": "1"}
        if ladder:
            local.environment["ARENA_LADDER"] = "1"
        if ladder_waits_s:
            local.arena.store.workers.pause_ladder(ladder_waits_s)
        local.start(api_child(listener))
        if house_bots:
            # Before the workers, which would call the house bots at the port that they had last time.
            house = open_port("127.0.0.1", 0)
            local.start(house_bots_child(house))
            local.wait_until(lambda: _answers(f"{address_of(house)}/random"))
        elif not settings.redis_url:
            put_house_bots_down(local.arena)
        for number in range(1, workers + 1):
            local.start(worker_child(number))
        local.wait_until(lambda: _answers(f"{address_of(listener)}/{'readyz' if workers else 'healthz'}"))
        if https:
            _wait_for_certificate(local, https, public)
        yield RunningArena(local, settings.public_url or address_of(listener))


def _wait_for_certificate(local: LocalArena, site: HttpsSite, listener: socket.socket) -> None:
    """Wait until HTTPS works. Giving up would have a service manager ask the authority again and again."""
    url, warn_at = address_of(listener), time.monotonic() + _CERTIFICATE_WITHIN_S
    local.wait_until(lambda: has_certificate(site.name, url) or time.monotonic() > warn_at)
    if not has_certificate(site.name, url):
        log.warning("%s", site.why_no_certificate(listener.getsockname()[1]))
        local.wait_until(lambda: has_certificate(site.name, url), every_s=0.5)


def _answers(url: str) -> bool:
    parts = urlsplit(url)
    connection = HTTPConnection(parts.netloc, timeout=0.5)
    try:
        connection.request("GET", parts.path)
        return connection.getresponse().status == 200
    except (OSError, HTTPException):
        return False
    finally:
        connection.close()
