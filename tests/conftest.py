import os

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # numpy's threads would spin on the other tests' cores.

pytest_plugins = [
    "tests.arena_process",
    "tests.browser",
    "tests.needs",
    "tests.redis_process",
    "tests.released",
    "tests.scheduling",
    "tests.system.fixtures",
]
