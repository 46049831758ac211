"""Makes and removes a contest's stages, moves their deadlines, and says who is in which team in each."""

from collections.abc import Callable
from typing import Any

from msgspec import UNSET, UnsetType
from msgspec.structs import asdict, replace

from arena.contest.core.roster import Roster, Team
from arena.contest.core.scale import StatedScale
from arena.contest.core.stages import (
    DEFAULT_GAMES_EACH,
    MAX_STAGES,
    NEW_STAGE_LIMITS,
    PlayLimits,
    StoredStage,
)
from arena.contest.core.standard import estimate_command, house_thinking_s
from arena.contest.service import people
from arena.contest.service.context import store_of
from arena.contest.store.effects import Effects
from arena.contest.store.stages import StageChange
from arena.core.errors import Conflict, Invalid, NotFound
from arena.core.model import StoredAccount, as_datetime, rfc3339
from arena.service import staff_log
from arena.service.context import Arena
from sdk.api_replies.contest.stages import Stage, StageCost

DECISIONS_OF_A_SEAT = 75
"""About how many each of two bots is asked in a game."""

_SAME_TIME_S = 0.001
"""A page gives a deadline back in whole milliseconds."""


def find(arena: Arena, name: str) -> StoredStage:
    stage = store_of(arena).stages.named(name)
    if stage is None:
        names = ", ".join(known.name for known in store_of(arena).stages.all()) or "none yet"
        raise NotFound(f"There is no stage of this name. The stages are: {names}.")
    return stage


def listed(arena: Arena, viewer: StoredAccount | None = None) -> list[Stage]:
    return [view(stage, viewer) for stage in store_of(arena).stages.all()]


def view(stage: StoredStage, viewer: StoredAccount | None = None) -> Stage:
    last_deadline = max([stage.deadline, *stage.extensions.values()])
    return Stage(
        name=stage.name,
        deadline=as_datetime(stage.deadline),
        last_deadline=as_datetime(last_deadline) if viewer and viewer.is_staff else None,
        scale=stage.scale if viewer and viewer.is_staff else None,
        against=stage.against,
        estimate_command=estimate_command(stage),
        played=bool(stage.results),
        playing=bool(stage.playing),
        published=stage.audience,
        **asdict(stage.limits),
    )


def save(
    arena: Arena,
    by: StoredAccount,
    name: str,
    deadline: float | None,
    limits: dict[str, Any],
    scale: StatedScale | UnsetType | None,
    against: list[str] | None,
) -> StageCost:
    """Make a stage, or change what is given of the one with this name."""

    def plan(stage: StoredStage | None) -> StageChange:
        if stage is None:
            if deadline is None:
                raise Invalid.field("deadline", "A new stage needs a deadline.")
            if len(store_of(arena).stages.all()) >= MAX_STAGES:
                raise Conflict(f"A contest may have {MAX_STAGES} stages.")
            stage = StoredStage(name=name, deadline=deadline, limits=NEW_STAGE_LIMITS)
        stage = replace(stage, deadline=deadline or stage.deadline, limits=replace(stage.limits, **limits))
        action = f"set the stage {stage.name}, due {rfc3339(stage.deadline)}"
        if against is not None and (opponents := list(dict.fromkeys(against))) != stage.against:
            stage = replace(stage, against=opponents)
            action += f", against {', '.join(opponents) or 'each other'}"
        if scale is not UNSET and (text := scale.text if scale else None) != stage.scale:
            scores = store_of(arena).stages.result(stage.results[-1]).scores if stage.results else None
            if scale and scores:
                scale.fitted(scores.shares_of_marks)  # Refuse now a scale that could give no grades.
            stage = replace(stage, scale=text)
            action += f", with the scale {text}" if text else ", with no scale"
        return StageChange(stage, Effects(staff_log.line(by, action)))

    stage = store_of(arena).stages.update(name, plan)
    assert stage
    seats = len(people.teams(arena)) * DEFAULT_GAMES_EACH
    games = seats if stage.against else seats // 2
    thinking_s = seats * house_thinking_s(stage.against)
    seconds = (seats * worst_seat_s(stage.limits) + thinking_s) / count_sandboxes(arena)
    return StageCost(**asdict(view(stage, by)), games=games, worst_s=seconds)


def remove(arena: Arena, by: StoredAccount, name: str) -> Stage:
    """Remove a stage that has not been played. No hand-in goes with it."""
    removed = find(arena, name)

    def plan(stage: StoredStage | None) -> StageChange:
        if stage and stage.results:
            raise Conflict(
                f"{stage.name} has been played, and its results stay on record. You can hide them."
            )
        return StageChange(None, Effects(staff_log.line(by, f"removed the stage {removed.name}")))

    store_of(arena).stages.update(name, plan)
    return view(removed, by)


def extend(arena: Arena, by: StoredAccount, name: str, team: Team, until: float, reason: str) -> None:
    """Give a team another deadline. The stage's own takes the extension away."""

    def plan(stage: StoredStage) -> StageChange:
        extensions = {other: time for other, time in stage.extensions.items() if other != team.account}
        if abs(until - stage.deadline) < _SAME_TIME_S:
            action = f"took away the extension of {stage.name}"
        elif until < stage.deadline:
            raise Invalid.field(
                "until", f"That is before the stage's own deadline, {rfc3339(stage.deadline)}."
            )
        else:
            action, extensions[team.account] = f"extended {stage.name} until {rfc3339(until)}", until
        line = staff_log.line(by, action, team.name, reason)
        return StageChange(replace(stage, extensions=extensions), Effects(line))

    change(arena, name, plan)


def change(arena: Arena, name: str, plan: Callable[[StoredStage], StageChange]) -> StoredStage:
    """Make in one write the change that `plan` gives for a stage as it is now. Raises NotFound."""
    stage = store_of(arena).stages.update(name, lambda now: plan(now or find(arena, name)))
    assert stage
    return stage


def require_same_results(seen: StoredStage, now: StoredStage) -> None:
    if now.results != seen.results:
        raise Conflict(f"Someone else has just played or corrected {seen.name}. Look at its table.")
    if now.erasures != seen.erasures:
        raise Conflict("A person or some unused files have just been erased from the contest. Try again.")


def members_of(arena: Arena, stage: StoredStage, roster: Roster) -> dict[int, int]:
    """Give each person's team in a stage, by their number. Once it is played, its result says."""
    if stage.results:
        return store_of(arena).stages.result(stage.results[-1]).members
    return stage.members_among(roster.people.values())


def find_team(arena: Arena, name: str, text: str) -> Team:
    """Find a team as `people.find_team` does. A person's id means the team that they have in this stage."""
    roster = store_of(arena).roster.get()
    return people.team_in(roster, text, members_of(arena, find(arena, name), roster))


def worst_seat_s(limits: PlayLimits) -> float:
    """Give the seconds that an entry takes in one game, if it uses all its time."""
    return (DECISIONS_OF_A_SEAT * limits.timeout_ms + limits.reserve_ms) / 1000


def count_sandboxes(arena: Arena) -> int:
    """Count the workers that can play uploaded bots, as at least one. Each asks one bot at a time."""
    return max(1, arena.store.sandboxes.count_working())
