"""Finds and deletes the files of hand-ins that no stage used or will use. Their receipts stay."""

import math
from collections.abc import Sequence
from functools import partial

from arena.contest.core.hand_ins import StoredHandIn, last_good
from arena.contest.service import people
from arena.contest.service.context import store_of
from arena.core.model import StoredAccount
from arena.service import staff_log
from arena.service.context import Arena
from sdk.api_replies.contest.hand_ins import UnusedFiles


def find(arena: Arena) -> UnusedFiles:
    every = store_of(arena).hand_ins.of_teams(people.all_teams(arena))
    return _view([each for hand_ins in every.values() for each in _unused_among(arena, hand_ins)])


def delete(arena: Arena, by: StoredAccount) -> UnusedFiles:
    """Delete them, a team at a time, and say what they were."""
    deleted = []
    for team in people.all_teams(arena):
        deleted += store_of(arena).hand_ins.delete_files(team, partial(_unused_among, arena))
    if deleted:
        staff_log.record(arena, by, f"deleted the files of unused hand-ins: {len(deleted)}")
    return _view(deleted)


def _unused_among(arena: Arena, hand_ins: Sequence[StoredHandIn]) -> list[StoredHandIn]:
    """Choose among one team's hand-ins.

    Besides what has played, a team keeps its entry for every deadline and for any stage to come, what
    staff handed in for an appeal, and what an extension in an unplayed stage could make its entry.
    """
    if not hand_ins:
        return []
    team, stages = hand_ins[0].team, store_of(arena).stages.all()
    played = store_of(arena).stages.played_hand_ins([id for stage in stages for id in stage.results])
    deadlines = [math.inf, *(stage.deadline_of(team) for stage in stages)]
    kept = {entries.get(team) for entries in played}
    kept |= {entry.id for deadline in deadlines if (entry := last_good(hand_ins, deadline))}
    open_from = min(
        (stage.deadline for stage in stages if stage.playing or not stage.results), default=math.inf
    )
    return [
        each
        for each in hand_ins
        if each.has_files and each.status == "passed" and each.id not in kept
        if each.meets(open_from)
    ]


def _view(hand_ins: Sequence[StoredHandIn]) -> UnusedFiles:
    return UnusedFiles(len(hand_ins), sum(each.files.size for each in hand_ins if each.files))
