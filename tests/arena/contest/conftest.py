import pytest

from arena.contest.service import games
from arena.store import arrivals
from engine import Rules
from tests.arena.api.conftest import admin, visitor  # noqa: F401
from tests.crowd import SHORT_GAMES


@pytest.fixture
def short_games(monkeypatch):
    """Stages and knockouts that start in this process are played with a small deck."""
    monkeypatch.setattr(games, "STANDARD", Rules(**SHORT_GAMES))


@pytest.fixture
def instant_arrivals(monkeypatch):
    """A play just after a deadline doesn't wait for other processes to note their hand-ins."""
    monkeypatch.setattr(arrivals, "_NOTED_WITHIN_S", 0)
