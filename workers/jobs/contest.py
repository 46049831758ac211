"""The contest's RQ jobs, which arena/contest/store/jobs.py enqueues, and its part of the upkeep."""

from contextlib import suppress

from msgspec import convert

from arena.contest.core.similarity import Subject
from arena.contest.service import checks, knockout, scoring
from arena.contest.service.context import store_of
from arena.core.settings import Settings
from arena.service.context import Arena
from arena.store.redis_errors import REDIS_ERRORS
from workers.jobs import hand_in_job, similarity_job


def keep_up(arena: Arena) -> None:
    """Enqueue the jobs that are due or were lost, and start knockouts' next rounds."""
    checks.enqueue_first_checks(arena)
    checks.enqueue_rechecks(arena)
    scoring.enqueue_due(arena)
    knockout.advance_all(arena)


def check_hand_in(team: int, id: str) -> None:
    """Build and check a hand-in. If this job or one of the next two fails, the upkeep enqueues another."""
    with suppress(*REDIS_ERRORS):
        hand_in_job.check_hand_in(Arena(Settings.from_environment()), team, id)


def check_entry_again(team: int) -> None:
    """Check a team's entry under the limits of a stage that it carries into."""
    with suppress(*REDIS_ERRORS):
        hand_in_job.check_entry_again(Arena(Settings.from_environment()), team)


def score_stage(name: str) -> None:
    """Store the scores of a stage whose games have ended."""
    with suppress(*REDIS_ERRORS):
        scoring.score_stage(Arena(Settings.from_environment()), name)


def make_profile(subject: object) -> None:
    """Ask one bot what it would choose in the positions by which entries are compared, and store that."""
    arena, asked = Arena(Settings.from_environment()), convert(subject, Subject)
    store_of(arena).profiles.put(asked, similarity_job.make_profile(arena, asked))
