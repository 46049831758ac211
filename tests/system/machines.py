"""Several machines on one: network namespaces, joined by links that a test can cut.

They have no names and no link to this machine's own network, and they vanish with their last process.
"""

import ctypes
import os
import subprocess
import sys
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

import pytest

from tests.arena_process import Commands
from tests.crowd import Crowd
from tests.programs import require
from tests.redis_process import RedisProcess
from tests.system.fixtures import System

HUB = "10.22.0.1"
"""The address of the machine with Redis, the API and the bots."""

_CLONE_NEWNET = 0x40000000


def ip(words):
    subprocess.run([require("ip"), *words.split()], check=True)


def _current():
    return Path("/proc/thread-self/ns/net").open()


@contextmanager
def _inside(namespace=None):
    """Moves this thread, and so all that it starts, into a namespace, or a new one. Gives its file."""
    if sys.platform != "linux":
        pytest.skip("Only Linux has network namespaces.")
    libc = ctypes.CDLL(None)
    with _current() as before:
        if libc.setns(namespace.fileno(), _CLONE_NEWNET) if namespace else libc.unshare(_CLONE_NEWNET):
            pytest.skip("This user can't make network namespaces.")
        try:
            yield namespace or _current()
        finally:
            assert libc.setns(before.fileno(), _CLONE_NEWNET) == 0


class Machine:
    """One for workers, on a link of its own to the hub."""

    def __init__(self, number, stack):
        self._link, network = f"to-{number}", f"10.22.{number}"
        with _inside() as namespace:
            self._namespace = stack.enter_context(namespace)
        its_file = f"/proc/{os.getpid()}/fd/{namespace.fileno()}"
        ip(f"link add {self._link} type veth peer name eth0 netns {its_file}")
        ip(f"address add {network}.1/24 dev {self._link}")
        self.mend()
        with self.entered():
            for words in ("link set lo up", "link set eth0 up", f"address add {network}.2/24 dev eth0"):
                ip(words)
            ip(f"route add default via {network}.1")

    def entered(self):
        return _inside(self._namespace)

    def cut(self):
        ip(f"link set {self._link} down")

    def mend(self):
        ip(f"link set {self._link} up")


@contextmanager
def arena_on_machines(folder, how_many, **settings):
    """Gives a System on the hub, which this thread is then on, and machines that have no worker yet."""
    with _inside() as hub, hub, ExitStack() as stack:
        ip("link set lo up")
        ip(f"address add {HUB}/32 dev lo")
        machines = [Machine(number + 1, stack) for number in range(how_many)]
        options = "--port", "7022", "--bind", HUB, "--protected-mode", "no"
        redis, crowd = stack.enter_context(closing(RedisProcess(*options))), stack.enter_context(Crowd(HUB))
        commands = stack.enter_context(Commands(folder))
        settings |= {"ARENA_REDIS_URL": f"redis://{HUB}:7022", "ARENA_ALLOWED_NETWORKS": f"{HUB}/32"}
        api = commands.run("arena", "api", "--port", 0, **settings)
        yield System(redis, api, commands, crowd, settings), machines
