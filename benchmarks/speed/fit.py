"""What a refit of thousands of versions costs, from the tally in Redis to the stored rows."""

import os
import resource
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from importlib import import_module
from itertools import islice
from multiprocessing import get_context
from unittest.mock import patch

import numpy as np
import psutil

from arena.store import Store, keys
from benchmarks.markdown import Table
from benchmarks.simulations.history import History, Shape, well_mixed, year_of_ladder
from benchmarks.speed.rig import open_system
from tests.system.fixtures import System
from workers import jobs

_OWN_KEYS = [
    *(f"seat|{seat}|{placing}" for seat in (0, 1) for placing in ("win", "draw", "loss")),
    *(f"ms|{ms}" for ms in range(1, 13)),
    "score",
]


def many_versions() -> Table:
    fields = {"a year of the ladder": year_of_ladder, "a well-mixed field": well_mixed}
    with open_system() as system:
        system.redis.client.config_set("appendonly", "no")
        for name, shape in fields.items():
            (few, _, _), (many, megabytes, size) = (_measure(system, shape, n) for n in (2000, 20_000))
            what = f"Refitting 20,000 versions, 2,000 of them current: {name}"
            yield [what, f"{size:,} keys", f"{many:.1f} s"]
            yield ["... its process's peak memory", "", f"{megabytes:.0f} MB"]
            yield ["... against 2,000 versions", f"{many:.2f} : {few:.2f} s", f"{many / few:.0f}x"]


def _measure(system: System, shape: Shape, versions: int) -> tuple[float, float, int]:
    """Give the CPU seconds of a refit, with Redis's, its peak memory in MB, and the size of its tally."""
    redis, key = system.redis.client, keys.rated_tally(2)
    redis.delete(key)
    counts = _tally(shape(versions, np.random.default_rng(1)))
    while batch := dict(islice(counts, 50_000)):
        redis.hset(key, mapping=batch)
    redis.hincrby(keys.SERIALS, "rated:2")

    def redis_s() -> float:
        used = redis.info("cpu")
        return float(used["used_cpu_sys"] + used["used_cpu_user"])

    before = redis_s()
    one_thread = patch.dict("os.environ", OPENBLAS_NUM_THREADS="1")  # As the job worker has it.
    with one_thread, ProcessPoolExecutor(1, get_context("forkserver")) as pool:
        seconds, megabytes = pool.submit(_refit, system.redis.url).result()
    seconds += redis_s() - before
    assert len(Store(system.redis.url).ratings.newest_rows(2)) == versions // 10
    return seconds, megabytes, redis.hlen(key)


def _refit(url: str) -> tuple[float, float]:
    os.environ["ARENA_REDIS_URL"] = url
    for module in jobs.PRELOADED:
        import_module(module)
    seconds = jobs.refit(2)
    assert seconds is not None
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if psutil.MACOS else 1024)
    return seconds, peak / 1e6


def _tally(history: History) -> Iterator[tuple[str, int]]:
    versions = len(history.elos)
    labels = [f"{version % history.bots}.{version // history.bots + 1}" for version in range(versions)]
    codes, games = np.unique(history.winners * versions + history.losers, return_counts=True)
    for code, count in zip(codes.tolist(), games.tolist(), strict=True):
        yield f"{labels[code // versions]}|beat|{labels[code % versions]}", count
    for label in labels:
        for key in _OWN_KEYS:
            yield f"{label}|{key}", 35
