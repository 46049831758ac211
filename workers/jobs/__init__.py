"""The ordinary RQ jobs, which arena/store/jobs.py enqueues. Except on macOS, each runs in its own fork.

A waiting job names its function by its path, so these stay here from one release to the next.
"""

import gc
import time
from contextlib import suppress

from msgspec import to_builtins

from arena.core.settings import Settings
from arena.service import games, reviews
from arena.service.context import Arena
from arena.store.redis_errors import REDIS_ERRORS
from sdk.review.analysis import analyse
from workers.jobs import upload_job

_RECOUNT_FOR_S = 2
"""No longer, so that other jobs get their turn."""

PRELOADED = ("sdk.stats.ratings", "workers.jobs.contest")
"""Slow imports, which the job worker makes before its first job so that each fork has them already."""


def refit(table_size: int) -> float | None:
    """Fit the ratings of one table size to the rated games so far, and return the CPU seconds that it took.

    Returns None if Redis is away, full or held for a backup, which RQ's immediate retries would not outlast.
    """
    store = Arena(Settings.from_environment()).store
    started = time.process_time()
    gc.disable()  # It would walk thousands of rows again and again.
    try:
        store.ratings.refit(table_size)
    except REDIS_ERRORS:
        return None
    finally:
        gc.enable()
    return time.process_time() - started


def recount() -> None:
    """Go on for a moment with the work that moderation has left. The upkeep enqueues this until it ends."""
    work, stop_at = Arena(Settings.from_environment()).store.recount, time.monotonic() + _RECOUNT_FOR_S
    with suppress(*REDIS_ERRORS):
        while work.is_due() and time.monotonic() < stop_at:
            work.step()


def check_upload(id: str) -> None:
    """Build and check a pending upload. If this job doesn't settle it, the upkeep enqueues another."""
    with suppress(*REDIS_ERRORS):
        upload_job.check_upload(Arena(Settings.from_environment()), id)


def check_version(built_sha256: str, bot: str) -> object:
    """Check an uploaded bot's version again, and return the findings."""
    return to_builtins(upload_job.check_version(Arena(Settings.from_environment()), built_sha256, bot))


def analyse_game(id: str) -> None:
    """Work out a game's chances and mistakes. If Redis is away, whoever still waits enqueues this again."""
    arena = Arena(Settings.from_environment())
    with suppress(*REDIS_ERRORS):
        replay = games.replay(arena, id)
        if arena.store.analyses.get(replay) is None:
            arena.store.analyses.put(replay, analyse(replay))


def review_version(bot: int, version: int) -> None:
    """Review the habits of a bot's version. If Redis is away, whoever still waits enqueues this again."""
    with suppress(*REDIS_ERRORS):
        reviews.make(Arena(Settings.from_environment()), bot, version)
