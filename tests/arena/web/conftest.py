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
