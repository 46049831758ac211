"""Makes a contest's stages, and moves their deadlines."""

from collections.abc import Callable
from typing import Any

from msgspec.structs import asdict, replace

from arena.contest.core.roster import Team
from arena.contest.core.stages import DEFAULT_GAMES_EACH, MAX_STAGES, PlayLimits, StoredStage
from arena.contest.service import log, people
from arena.core.errors import Conflict, Invalid, NotFound
from arena.core.model import StoredAccount, as_datetime, rfc3339
from arena.service.context import Arena
from sdk.api_replies.contest.stages import Stage, StageCost

DECISIONS_IN_A_GAME = 150
"""About how many two bots are asked between them."""


def find(arena: Arena, name: str) -> StoredStage:
    stage = arena.store.stages.named(name)
    if stage is None:
        names = ", ".join(known.name for known in arena.store.stages.all()) or "none yet"
        raise NotFound(f"There is no stage of this name. The stages are: {names}.")
    return stage


def listed(arena: Arena) -> list[Stage]:
    return [view(stage) for stage in arena.store.stages.all()]


def view(stage: StoredStage) -> Stage:
    return Stage(
        name=stage.name,
        deadline=as_datetime(stage.deadline),
        played=bool(stage.tables),
        published=stage.audience,
        **asdict(stage.limits),
    )


def save(
    arena: Arena, by: StoredAccount, name: str, deadline: float | None, limits: dict[str, Any]
) -> StageCost:
    """Make a stage, or change what is given of the one with this name."""

    def changed(stage: StoredStage | None) -> StoredStage:
        if stage is None:
            if deadline is None:
                raise Invalid.field("deadline", "A new stage needs a deadline.")
            if len(arena.store.stages.all()) >= MAX_STAGES:
                raise Conflict(f"A contest may have {MAX_STAGES} stages.")
            stage = StoredStage(name=name, deadline=deadline)
        return replace(stage, deadline=deadline or stage.deadline, limits=replace(stage.limits, **limits))

    stage = arena.store.stages.update(name, changed)
    log.record(arena, by, f"set the stage {stage.name}, due {rfc3339(stage.deadline)}")
    games = len(people.teams(arena)) * DEFAULT_GAMES_EACH // 2
    seconds = worst_s(games, stage.limits, count_sandboxes(arena))
    return StageCost(**asdict(view(stage)), games=games, worst_s=seconds)


def extend(arena: Arena, by: StoredAccount, name: str, team: Team, until: float, reason: str) -> None:
    """Give a team another deadline. The stage's own takes the extension away."""
    stage = find(arena, name)
    if until < stage.deadline:
        raise Invalid.field("until", f"That is before the stage's own deadline, {rfc3339(stage.deadline)}.")
    change(arena, name, lambda now: replace(now, extensions=now.extensions | {team.account: until}))
    log.record(arena, by, f"extended {stage.name} until {rfc3339(until)}", team, reason)


def change(arena: Arena, name: str, changed: Callable[[StoredStage], StoredStage]) -> StoredStage:
    """Store what `changed` makes of a stage that exists."""
    return arena.store.stages.update(name, lambda stage: changed(stage or find(arena, name)))


def worst_s(games: int, limits: PlayLimits, at_once: int) -> float:
    """Give the seconds that games take if both bots use all their time, and so many bots think at once."""
    return games * (DECISIONS_IN_A_GAME * limits.timeout_ms + 2 * limits.reserve_ms) / 1000 / at_once


def count_sandboxes(arena: Arena) -> int:
    """Count the workers that can play uploaded bots, as at least one. Each asks one bot at a time."""
    return max(1, sum(bool(report.runtimes) for report in arena.store.sandboxes.reports()))
