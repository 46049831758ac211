"""What the tests of the commands and of the client begin with."""

import os
import sys
from contextlib import contextmanager
from types import SimpleNamespace
from uuid import uuid4

import pytest

from sdk.local.entrants import parse_entrant
from sdk.local.pool import GamePool
from sdk.local.runner import GameRunner
from sdk.transports.process.child import BotStreams
from tests.arena_in_parts import ArenaInParts
from tests.arena_process import Commands
from tests.crowd import Crowd


@pytest.fixture(autouse=True)
def new_user(tmp_path, tmp_path_factory, monkeypatch):
    """No keys, no settings, one core and an empty folder."""
    monkeypatch.chdir(tmp_path)
    config = tmp_path_factory.mktemp("config")
    monkeypatch.setattr("platformdirs.user_config_path", lambda name, **_: config / name)
    monkeypatch.setattr("sdk.cli.options.cores", lambda: 1)  # A test that needs more gives --jobs.
    for name in ("ARENA_URL", "ARENA_KEY", "PANDA_SECRET"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("SSL_CERT_FILE", os.devnull)  # Reading the system's is a fifth of a server's start.


@pytest.fixture
def no_pool(monkeypatch):
    """The games of one job are refereed in this process, for a test that is not about the pool's own."""

    @contextmanager
    def here(bots, secret):
        with GameRunner(bots, BotStreams(sys.stderr), secret) as runner:
            yield SimpleNamespace(play=lambda batches: (list(map(runner.play, batch)) for batch in batches))

    def pool(bots, secret, jobs):
        return here(bots, secret) if jobs == 1 else GamePool(bots, secret, jobs)

    monkeypatch.setattr("sdk.cli.tune.GamePool", pool)
    monkeypatch.setattr("sdk.local.pool.GamePool", pool)


@pytest.fixture
def load(monkeypatch):
    """Loads a `BOT` as its own process would, but into this one, which is put back afterwards."""
    modules = set(sys.modules)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    monkeypatch.setattr("sdk.authoring.loading.atexit", SimpleNamespace(register=lambda hook: None))
    yield lambda typed: parse_entrant(typed).load()
    for name in sys.modules.keys() - modules:
        del sys.modules[name]


@pytest.fixture(scope="module")
def crowd():
    with Crowd() as bots:
        yield bots


@pytest.fixture(scope="module")
def arena(tmp_path_factory, crowd):
    """The address of one that a module's tests share, so each brings `fresh` names."""
    with Commands(tmp_path_factory.mktemp("arena")) as commands:
        yield ArenaInParts(commands).admin().url


def fresh(name):
    return f"{name}-{uuid4().hex[:8]}"
