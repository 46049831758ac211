import pytest

from tests.arena.api.client import open_arena
from tests.bad_bots import RawBot, answers


@pytest.fixture
def bot():
    with RawBot(answers) as served:
        yield served


@pytest.fixture
def visitor(redis_url):
    return open_arena(redis_url)


@pytest.fixture
def admin(visitor):
    return visitor.admin()


@pytest.fixture
def ann(visitor):
    return visitor.sign_up("ann")


@pytest.fixture
def bob(visitor):
    return visitor.sign_up("bob")


@pytest.fixture
def pair(ann, bob, bot):
    """Ann has the bot `rocky`, and Bob has `bandit`."""
    ann.register("rocky", bot.url)
    bob.register("bandit", bot.url)
