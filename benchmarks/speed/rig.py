"""A real arena to measure, and ways to measure it."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from tests.arena_process import Commands
from tests.crowd import Crowd
from tests.system.fixtures import System, start_redis_and_api


@contextmanager
def open_system() -> Iterator[System]:
    with (
        TemporaryDirectory() as folder,
        Crowd() as crowd,
        start_redis_and_api(Path(folder)) as (redis, api),
        Commands(Path(folder)) as commands,
    ):
        yield System(redis, api, commands, crowd)


@contextmanager
def endless_tournament(system: System, bots: Sequence[str], **settings: object) -> Iterator[str]:
    id = system.admin.start(bots=bots, **{"rounds": 1000} | settings)
    yield id
    system.admin.post(f"/tournaments/{id}/cancel")
    delays = [system.crowd[bot].delay_s for bot in bots]
    for bot in bots:
        system.crowd[bot].delay_s = 0
    system.admin.finish(id)
    for bot, delay_s in zip(bots, delays, strict=True):
        system.crowd[bot].delay_s = delay_s


def rate_of(count: Callable[[], float], warm_up_s: float, seconds: float) -> float:
    time.sleep(warm_up_s)
    started, before = time.monotonic(), count()
    time.sleep(seconds)
    return (count() - before) / (time.monotonic() - started)


def by_turns(turns: int, *measures: Callable[[], float]) -> list[float]:
    """The median of each. They take turns, so that a change in the machine's pace falls on all alike."""
    figures = [[measure() for measure in measures] for _ in range(turns)]
    return [median(column) for column in zip(*figures, strict=True)]
