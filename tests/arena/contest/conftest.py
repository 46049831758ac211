import pytest

from arena.contest.service import games
from engine import Rules
from tests.arena.api.conftest import admin, visitor  # noqa: F401
from tests.crowd import SHORT_GAMES


@pytest.fixture
def short_games(monkeypatch):
    """Stages and knockouts that start in this process are played with a small deck."""
    monkeypatch.setattr(games, "STANDARD", Rules(**SHORT_GAMES))
