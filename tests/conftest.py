pytest_plugins = [
    "tests.arena_process",
    "tests.browser",
    "tests.redis_process",
    "tests.released",
    "tests.system.stage",
]
