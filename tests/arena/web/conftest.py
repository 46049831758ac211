import pytest

from tests.arena.web.world import World
from tests.arena_process import Commands
from tests.browser import running_browser


@pytest.fixture(scope="package")
def browser():
    with running_browser() as launched:
        yield launched


@pytest.fixture(scope="package")
def world(tmp_path_factory):
    with Commands(tmp_path_factory.mktemp("web")) as commands, World(commands) as made:
        yield made


@pytest.fixture
def visit(page, world):
    # Fewer pixels and frames make a test cheaper. This is still wide enough for every column.
    page.set_viewport_size({"width": 1100, "height": 480})
    page.emulate_media(reduced_motion="reduce")
    return lambda path: page.goto(world.url + path)


@pytest.fixture
def refused(page, console_errors):
    """Call it with the statuses that the page was meant to get, which the browser logs as errors."""

    def check(*statuses):
        page.wait_for_timeout(0)
        assert [error.partition("status of ")[2][:3] for error in console_errors] == list(map(str, statuses))
        console_errors.clear()

    return check
