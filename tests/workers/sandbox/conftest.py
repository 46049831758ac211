import pytest

from tests.workers.sandbox.inside import real_sandbox


@pytest.fixture
def sandbox():
    return real_sandbox()
