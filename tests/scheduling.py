"""A pytest plugin that shares the tests out among processes, so that every core is busy until the end."""

import gc
import os
import sys

import pytest
from xdist.scheduler import LoadScopeScheduling, WorkStealingScheduling

_SHARED_BATCHES = {
    "tests/arena/web/": "the pages, which share an arena and a browser",
    "tests/sdk/learning/": "numba, which compiles once",
    "tests/sdk/bots/test_training.py": "numba, which compiles once",
    "tests/arena/store/test_migrations.py": "the released code, which is compiled once",
    "tests/arena/store/test_format_3.py": "the released code, which is compiled once",
    "tests/arena/contest/test_migration.py": "the released code, which is compiled once",
}
_LONGEST = (*_SHARED_BATCHES, "tests/system/", "tests/arena/contest/", "tests/sdk/cli/")
_MOST_PROCESSES = 10


def _batch_of(test_id):
    """A file's tests run together in one process, and so do files that share a costly start."""
    shared = (batch for start, batch in _SHARED_BATCHES.items() if test_id.startswith(start))
    return next(shared, test_id.partition("::")[0])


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
        return [not item.nodeid.startswith(start) for start in _LONGEST], _batch_of(item.nodeid) not in slow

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
