"""Has hand-ins checked, and records the outcomes. workers/jobs/hand_in_job.py plays a check's games.

A hand-in's first check decides whether it can be an entry. An entry is checked again for each stage that has
other limits, and a failure there only warns.
"""

from collections.abc import Sequence

from msgspec.structs import replace

from arena.contest.core.hand_ins import HandInCheck, StoredHandIn, last_good
from arena.contest.core.stages import PlayLimits, StoredStage
from arena.contest.service.context import store_of
from arena.core.check_attempts import giving_up, next_to_check, shortened
from arena.core.errors import Conflict
from arena.service.context import Arena
from arena.service.uploads import UploadSizes, explaining_room
from arena.store.files import FileSet, StorageLimits

FREE_ROOM = (
    "To free room, a team can run `panda delete files BOT` for its practice bots, and staff "
    "`panda contest delete-unused` for old hand-ins."
)

_ROOM = 2  # Times an upload's limits, so that practice uploads never take the room for a hand-in.
_TEAMS_AT_ONCE = 50


def room_for_files(arena: Arena) -> StorageLimits:
    sizes = UploadSizes.of(arena.settings)
    return StorageLimits(_ROOM * sizes.account, _ROOM * sizes.arena)


def enqueue_first_checks(arena: Arena, team: int | None = None) -> None:
    """Make sure that each team's next unchecked hand-in, or one team's, has a job."""
    store = store_of(arena)
    for hand_in in next_to_check(store.hand_ins.awaiting_check(team), owner_of=lambda each: each.team):
        store.jobs.ensure_check(hand_in.team, hand_in.id)


def begin(arena: Arena, team: int, id: str) -> StoredHandIn | None:
    """Give the hand-in to check, or None if it has its outcome, or has had too many attempts for now."""
    store = store_of(arena).hand_ins
    hand_in = store.begin_attempt(team, id)
    if hand_in and (error := giving_up(hand_in, "hand-in")):
        store.note_error(team, id, error.message, error.is_final)
        return None
    return hand_in


def settle(arena: Arena, hand_in: StoredHandIn, check: HandInCheck, built: FileSet | None) -> None:
    """Record a hand-in's first check. It also fails if what its build made has no room."""
    store, check = store_of(arena).hand_ins, _storable(check)
    if check.failure:
        store.reject(hand_in.team, hand_in.id, check.failure)
        return
    try:
        with explaining_room(arena, hand_in.team, FREE_ROOM):
            store.accept(hand_in.team, hand_in.id, check, built, room_for_files(arena))
    except Conflict as refusal:
        store.reject(hand_in.team, hand_in.id, str(refusal))


def enqueue_rechecks(arena: Arena) -> None:
    """Look at some of the teams whose entries or stages have changed, and enqueue the checks that are due."""
    store = store_of(arena)

    def enqueue_and_find_done() -> list[int]:
        stages, hand_ins = store.stages.all(), store.hand_ins.of_teams(teams)
        due = [team for team in teams if _due_recheck(team, hand_ins[team], stages)]
        for team in due:
            store.jobs.ensure_recheck(team)
        return [team for team in teams if team not in due]

    if teams := store.hand_ins.teams_to_recheck(_TEAMS_AT_ONCE):
        store.hand_ins.note_rechecked(teams, enqueue_and_find_done)


def next_recheck(arena: Arena, team: int) -> tuple[StoredHandIn, PlayLimits] | None:
    """Give an entry of a team's, and limits that it is to play under but has not been checked under."""
    store = store_of(arena)
    return _due_recheck(team, store.hand_ins.of_team(team), store.stages.all())


def record_recheck(arena: Arena, hand_in: StoredHandIn, check: HandInCheck) -> None:
    store_of(arena).hand_ins.add_check(hand_in.team, hand_in.id, _storable(check))


def _due_recheck(
    team: int, hand_ins: Sequence[StoredHandIn], stages: Sequence[StoredStage]
) -> tuple[StoredHandIn, PlayLimits] | None:
    for stage in stages:
        entry = None if stage.results else last_good(hand_ins, stage.deadline_of(team))
        if entry and entry.has_files and not entry.check_under(stage.limits):
            return entry, stage.limits
    return None


def _storable(check: HandInCheck) -> HandInCheck:
    return replace(
        check, failure=check.failure and shortened(check.failure), first_fault=shortened(check.first_fault)
    )
