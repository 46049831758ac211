"""A pytest plugin that shares the tests out among processes, so that every core is busy until the end."""

import gc
import os
import sys

import pytest
from xdist.scheduler import LoadScopeScheduling, WorkStealingScheduling

_WITH_ONE_ARENA = "tests/arena/web/"
_LONGEST = (_WITH_ONE_ARENA, "tests/system/", "tests/sdk/stats/")
_MOST_PROCESSES = 10


def _batch_of(test_id):
    """Tests that share an arena or a browser run together, so that it is started only once."""
    return _WITH_ONE_ARENA if test_id.startswith(_WITH_ONE_ARENA) else test_id.partition("::")[0]


def _are_all_quick(config):
    return config.getoption("markexpr") == "quick"


class _ByBatch(LoadScopeScheduling):
    _split_scope = staticmethod(_batch_of)


def pytest_xdist_make_scheduler(config, log):
    return (WorkStealingScheduling if _are_all_quick(config) else _ByBatch)(config, log)


def pytest_xdist_auto_num_workers(config):
    """The system tests spend much of their time waiting, so there are more processes than cores."""
    return min((os.cpu_count() or 1) + (0 if _are_all_quick(config) else 2), _MOST_PROCESSES)


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    """The slow batches go first, and the quick ones fill the gaps at the end."""
    slow = {_batch_of(item.nodeid) for item in items if not item.get_closest_marker("quick")}

    def place(item):
        batch = _batch_of(item.nodeid)
        return [not batch.startswith(start) for start in _LONGEST], batch not in slow

    items.sort(key=place)


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """Make collection cheap, since every process does all of it."""
    gc.disable()  # It would walk all that is imported, again and again.
    was_off, sys.dont_write_bytecode = sys.dont_write_bytecode, False  # Rewriting asserts is half of it.
    try:
        return (yield)
    finally:
        sys.dont_write_bytecode = was_off
        gc.freeze()
        gc.enable()
