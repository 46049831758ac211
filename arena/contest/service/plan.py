"""Finds who would play in a stage now, what stands in the way, and how long it would take."""

import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from statistics import fmean

from msgspec.structs import replace

from arena.contest.core.roster import Team
from arena.contest.core.stages import AddressHandIn, PlayLimits, StoredStage
from arena.contest.service import hand_ins, people, stages
from arena.contest.service.hand_ins import HandIn
from arena.contest.service.tables import left_out_views
from arena.core.model import ADMIN, Connected, StoredUpload, as_datetime, rfc3339
from arena.service import accounts, bots
from arena.service.context import Arena
from sdk.api_replies.contest.stages import PlannedEntry, StagePlan
from sdk.protocol.wire import DEFAULT_MAX_GAMES, DEFAULT_RESERVE_MS, DEFAULT_TIMEOUT_MS

_OVERHEAD_MS = 0.3
"""About what a decision costs the arena itself."""
_OVER_A_NETWORK_MS = 50
"""A guess at a decision's time, for bots that are not uploaded."""
_OUTCOMES = {
    "pending": "had not been checked yet",
    "failed": "failed its check",
    "error": "could not be checked, by the arena's own fault",
}


@dataclass
class Lineup:
    """Who would play in a stage. Each mapping is by team."""

    teams: Mapping[int, Team]
    limits: PlayLimits
    entries: dict[int, HandIn] = field(default_factory=dict)
    left_out: dict[int, str] = field(default_factory=dict)
    notes: dict[int, str] = field(default_factory=dict)
    checks_under_way: int = 0
    not_answering: int = 0


def lineup_of(arena: Arena, stage: StoredStage) -> Lineup:
    """Find each team's entry, or why it has none. URLs and connected bots are checked now."""
    lineup = Lineup(people.teams(arena), stage.limits)
    disabled = {account.id for account in accounts.listed(arena) if account.disabled}
    for team in lineup.teams:
        every, deadline = hand_ins.of_team(arena, team), stage.deadline_of(team)
        in_time = [each for each in every if each.meets(deadline)]
        lineup.checks_under_way += sum(each.status == "pending" for each in in_time)
        if team in disabled:
            lineup.left_out[team] = "Its account is disabled."
        elif chosen := stage.appeals.get(team):
            lineup.entries[team] = next(each for each in every if each.stored.id == chosen)
            lineup.notes[team] = "An appeal chose this hand-in."
        elif team in stage.appeals:
            lineup.left_out[team] = stage.tables[-1].left_out.get(team, "It was excluded.")
        elif entry := hand_ins.last_good(in_time, deadline):
            lineup.entries[team] = entry
            last = in_time[-1]
            passed_over = None if entry is last else f"Hand-in {last.number} {_OUTCOMES[last.status]}."
            if notes := list(filter(None, (passed_over, entry.caution_for(stage.limits)))):
                lineup.notes[team] = " ".join(notes)
        elif in_time:
            lineup.left_out[team] = f"Its last hand-in {_OUTCOMES[in_time[-1].status]}."
        else:
            lineup.left_out[team] = "It handed in after the deadline." if every else "It handed nothing in."
    for team, problem in check_addresses(arena, lineup.entries).items():
        del lineup.entries[team]
        lineup.left_out[team] = problem
        lineup.not_answering += 1
    if any(isinstance(entry.stored, AddressHandIn) for entry in lineup.entries.values()):
        # A stage's own limits leave no time for a network, and all must play under the same ones.
        lineup.limits = replace(
            stage.limits,
            timeout_ms=max(stage.limits.timeout_ms, DEFAULT_TIMEOUT_MS),
            reserve_ms=max(stage.limits.reserve_ms, DEFAULT_RESERVE_MS),
        )
    return lineup


def check_addresses(arena: Arena, entries: Mapping[int, HandIn]) -> dict[int, str]:
    """Call the URLs and connected bots among entries, and say by team what is wrong with each that fails."""
    directory, asked = arena.store.bots.directory().bots, {}
    for team, hand_in in entries.items():
        match hand_in.stored:
            case AddressHandIn(connected_bot=int(id)):
                asked[team] = directory[id]
            case AddressHandIn(url=url) if url:
                asked[team] = bots.unregistered(ADMIN, url)
    gone = {
        team: "Its bot has been retired, or is no longer a connected one."
        for team, bot in asked.items()
        if bot.retired or (bot.id and not isinstance(bot.hosting, Connected))
    }
    asked = {team: bot for team, bot in asked.items() if team not in gone}
    findings = zip(asked, bots.probe_all(arena, list(asked.values())), strict=True)
    return gone | {team: f"It didn't answer. {found.detail}" for team, found in findings if not found.ok}


def view(arena: Arena, stage: StoredStage, lineup: Lineup, games_each: int, marks: int) -> StagePlan:
    games = (len(lineup.entries) // 2 and len(lineup.entries) * games_each // 2) + marks * games_each
    last_deadline = max(map(stage.deadline_of, lineup.teams), default=stage.deadline)
    is_open, which = (
        time.time() < last_deadline,
        "An extension" if last_deadline > stage.deadline else "The deadline",
    )
    obstacles = {
        f"{which} is open until {rfc3339(last_deadline)}.": is_open,
        f"Hand-ins that are still being checked: {lineup.checks_under_way}.": lineup.checks_under_way,
        f"Entries that don't answer: {lineup.not_answering}.": lineup.not_answering,
    }
    decision_ms, at_once = _pace_of(arena, lineup)
    return StagePlan(
        stage=stage.name,
        started=False,
        entries=[
            PlannedEntry(
                team=lineup.teams[team].name,
                alias=lineup.teams[team].alias,
                number=entry.number,
                sha256=entry.stored.sha256 if isinstance(entry.stored, StoredUpload) else None,
                arrived_at=as_datetime(entry.stored.arrived_at),
                note=lineup.notes.get(team),
            )
            for team, entry in lineup.entries.items()
        ],
        left_out=left_out_views(lineup.teams, lineup.left_out),
        checks_under_way=lineup.checks_under_way,
        deadline_open=is_open,
        obstacles=[obstacle for obstacle, holds in obstacles.items() if holds],
        games_each=games_each,
        games=games,
        estimate_s=games * stages.DECISIONS_IN_A_GAME * (decision_ms + _OVERHEAD_MS) / 1000 / at_once,
        worst_s=stages.worst_s(games, lineup.limits, at_once),
    )


def _pace_of(arena: Arena, lineup: Lineup) -> tuple[float, int]:
    """Estimate a decision's milliseconds, from the entries' checks, and how many bots think at once."""
    uploads = [entry.stored for entry in lineup.entries.values() if isinstance(entry.stored, StoredUpload)]
    if len(uploads) < len(lineup.entries):
        return _OVER_A_NETWORK_MS, max(1, len(lineup.entries) * DEFAULT_MAX_GAMES // 2)
    times = [min(upload.decision_ms, lineup.limits.timeout_ms) for upload in uploads]
    return fmean(times or [0]), stages.count_sandboxes(arena)
