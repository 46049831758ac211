"""What the tests of the commands and of the client begin with."""

from uuid import uuid4

import pytest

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
