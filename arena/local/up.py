"""Bringing a whole arena up."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from urllib.parse import urlsplit

from arena.core.network import LOCAL_NETWORKS
from arena.core.rating_policy import others_can_reach
from arena.core.settings import Settings
from arena.local.children import api_child, house_bots_child, worker_child
from arena.local.local_arena import LocalArena, address_of, open_port
from arena.service import rating_policy
from arena.service.house import put_house_bots_down


@dataclass(frozen=True)
class RunningArena:
    local: LocalArena
    url: str
    """Where users reach it."""


@contextmanager
def bring_up(
    host: str, port: int, data: Path, workers: int, house_bots: bool, ladder: bool, ladder_waits_s: float = 0
) -> Iterator[RunningArena]:
    """Run Redis, the API and the workers during a `with` block, which begins once they are ready."""
    settings = Settings.from_environment()
    local = LocalArena(data, settings, is_shared=False)
    with open_port(host, port) as listener, local:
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
        yield RunningArena(local, settings.public_url or address_of(listener))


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
