"""An arena like that of `arena up` on loopback, for tests that need one but are not about that command.

Each part is started by itself, and so is forked (tests/fork_server.py). That takes a fraction of the time.
"""

from contextlib import closing

from arena.core.network import LOCAL_NETWORKS
from sdk.bots import HOUSE_BOTS
from tests.arena_process import patched_arena, patched_worker
from tests.redis_process import RedisProcess
from tests.timings import shortened
from tests.waiting import wait_until


class ArenaInParts:
    """`constants` are changed in the API and the worker, as tests/timings.py describes."""

    def __init__(self, commands, house_bots=False, constants=None, **settings):
        redis = commands.enter_context(closing(RedisProcess()))
        if "ARENA_ALLOWED_NETWORKS" not in settings:
            settings |= {"ARENA_ALLOWED_NETWORKS": LOCAL_NETWORKS, "ARENA_LOCAL_ONLY": "1"}
        settings["ARENA_REDIS_URL"] = redis.url

        def start(patched_command, *arguments):
            return commands.run(*patched_command(shortened(**constants or {})), *arguments, **settings)

        self._parts = [start(patched_arena, "api", "--port", 0)]
        admin = self.admin()
        if house_bots:
            self._parts.append(start(patched_arena, "house-bots", "--port", 0))
            wait_until(lambda: len(admin.everything("/bots")) == len(HOUSE_BOTS))
        self._parts.append(start(patched_worker))
        wait_until(lambda: admin.http.get(f"{admin.url}/readyz", timeout=60).ok)

    @property
    def output(self):
        return "".join(part.output for part in self._parts)

    def admin(self):
        return self._parts[0].admin()
