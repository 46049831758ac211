"""A pytest plugin that marks each test by what it needs, so that `-m quick` runs those that start no process.

Most marks follow from a test's fixtures. A test that starts a process in some other way must be marked
`process`, and fails if it is not.
"""

import multiprocessing.process
import os
import sys

import pytest

MARKS = {
    "quick": "starts no process, and needs none of the others",
    "redis": "uses the Redis that the tests share",
    "browser": "drives Chromium",
    "process": "starts processes of its own, such as bots, sandboxes or an arena",
}
_MARK_OF_FIXTURE = {
    "shared_redis": "redis",
    "browser": "browser",
    **dict.fromkeys(("arena", "commands", "course", "played", "released_code"), "process"),
    **dict.fromkeys(("run_jobs", "running", "sandbox", "system", "used", "world"), "process"),
}
_STARTS = frozenset(("subprocess.Popen", "os.posix_spawn", "os.spawn", "os.system", "tests.fork_server"))

_started = []
"""How the test that is running has started processes."""
_starting_fixtures = set()
"""Shared ones, which start a process for only the first of their tests: where each is, and its name."""


def pytest_configure(config):
    for mark, meaning in MARKS.items():
        config.addinivalue_line("markers", f"{mark}: {meaning}")
    sys.addaudithook(lambda event, _: event in _STARTS and _started.append(event))
    if hasattr(os, "register_at_fork"):  # uvloop's subprocesses raise no audit event, but they call this.
        os.register_at_fork(before=lambda: _started.append("a fork"))
    start = multiprocessing.process.BaseProcess.start  # Nor do those that multiprocessing spawns.

    def note_and_start(process):
        _started.append("multiprocessing")
        start(process)

    multiprocessing.process.BaseProcess.start = note_and_start


def pytest_itemcollected(item):
    for mark in {_MARK_OF_FIXTURE[name] for name in item.fixturenames if name in _MARK_OF_FIXTURE}:
        item.add_marker(mark)
    if not any(map(item.get_closest_marker, MARKS)):
        item.add_marker("quick")


@pytest.hookimpl(wrapper=True)
def pytest_fixture_setup(fixturedef):
    before = len(_started)
    try:
        return (yield)
    finally:
        if fixturedef.argname in _MARK_OF_FIXTURE:
            del _started[before:]
        elif _started[before:] and fixturedef.scope != "function":
            _starting_fixtures.add((fixturedef.baseid, fixturedef.argname))


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup():
    _started.clear()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item):
    result = yield
    for place, name in _starting_fixtures:
        if item.nodeid.startswith(place) and name in item.fixturenames:
            _started.append(f"its fixture {name}")
    if _started and not item.get_closest_marker("process"):
        pytest.fail(f"It starts a process, by {_started[0]}. Mark it @pytest.mark.process.", pytrace=False)
    return result
