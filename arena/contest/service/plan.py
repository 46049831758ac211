"""Finds who would play in a stage now, what stands in the way, and how long it would take."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from statistics import fmean

from msgspec.structs import replace

from arena.contest.core.hand_ins import StoredHandIn, last_good
from arena.contest.core.results import Entry, StoredResult
from arena.contest.core.roster import Roster
from arena.contest.core.stages import PlayLimits, StoredStage
from arena.contest.core.standard import house_thinking_s
from arena.contest.service import stages
from arena.contest.service.context import store_of
from arena.contest.service.results import left_out_views
from arena.core import clock
from arena.core.model import ADMIN, AtUrl, Connected, as_datetime, rfc3339
from arena.service import accounts, bots
from arena.service.context import Arena
from sdk.api_replies.contest.stages import OpenExtension, PlannedEntry, StagePlan
from sdk.protocol.wire import DEFAULT_MAX_GAMES, DEFAULT_RESERVE_MS, DEFAULT_TIMEOUT_MS

_OVERHEAD_MS = 0.3
"""About what a decision costs the arena itself."""
_OVER_A_NETWORK_MS = 50
"""A guess at a decision's time, for bots that are not uploaded."""
_MOST_NAMED = 10
_OUTCOMES = {
    "pending": "had not been checked yet",
    "failed": "failed its check",
    "error": "could not be checked, by the arena's own fault",
}


@dataclass
class Lineup:
    """Who would play in a stage. Each mapping but `members` is by team."""

    roster: Roster
    limits: PlayLimits
    members: dict[int, int]
    """Each person's team, by their number."""
    open_deadlines: dict[int, float] = field(default_factory=dict)
    entries: dict[int, StoredHandIn] = field(default_factory=dict)
    left_out: dict[int, str] = field(default_factory=dict)
    notes: dict[int, str] = field(default_factory=dict)
    checks_under_way: int = 0
    checks_in_error: int = 0
    not_answering: int = 0


def lineup_of(arena: Arena, stage: StoredStage, before: StoredResult | None) -> Lineup:
    """Find each team's entry, or why it has none. URLs and connected bots are checked now.

    What was settled in the result `before` stands: its members, and its appeals.
    """
    roster, now = store_of(arena).roster.get(), clock.now()
    members = stage.members_among(roster.people.values()) | (before.members if before else {})
    lineup, with_members = Lineup(roster, stage.limits, members), set(members.values())
    appeals = before.appeals if before else {}
    teams = sorted({*with_members, *roster.members(), *appeals})
    lineup.open_deadlines = {team: due for team in teams if (due := stage.deadline_of(team)) > now}
    # These come first: one that has left them is among the hand-ins by then.
    lineup.checks_under_way = arena.store.arrivals.count_until(max(map(stage.deadline_of, teams), default=0))
    disabled = {account.id for account in accounts.listed(arena) if account.disabled}
    for team, every in store_of(arena).hand_ins.of_teams(teams).items():
        deadline = stage.deadline_of(team)
        in_time = [each for each in every if each.meets(deadline)]
        lineup.checks_under_way += sum(each.awaits_check for each in in_time)
        lineup.checks_in_error += sum(each.awaits_check and each.status == "error" for each in in_time)
        if team in disabled:
            lineup.left_out[team] = "Its account is disabled."
        elif chosen := appeals.get(team):
            lineup.entries[team] = next(each for each in every if each.id == chosen)
            lineup.notes[team] = "An appeal chose this hand-in."
        elif before and team in appeals:
            lineup.left_out[team] = before.left_out.get(team, "It was excluded.")
        elif not in_time:
            lineup.left_out[team] = "It handed in after the deadline." if every else "It handed nothing in."
        elif team not in with_members:
            lineup.left_out[team] = "It had no members at its deadline."
        elif entry := last_good(in_time, deadline):
            lineup.entries[team] = entry
            last = in_time[-1]
            passed_over = None if entry is last else f"Hand-in {last.number} {_OUTCOMES[last.status]}."
            if notes := list(filter(None, (passed_over, entry.warning_for(stage.limits)))):
                lineup.notes[team] = " ".join(notes)
        else:
            lineup.left_out[team] = f"Its last hand-in {_OUTCOMES[in_time[-1].status]}."
    for team, problem in check_addresses(arena, lineup.entries).items():
        del lineup.entries[team]
        lineup.left_out[team] = problem
        lineup.not_answering += 1
    if not all(entry.files for entry in lineup.entries.values()):
        # A stage's own limits leave no time for a network, and all must play under the same ones.
        lineup.limits = replace(
            stage.limits,
            timeout_ms=max(stage.limits.timeout_ms, DEFAULT_TIMEOUT_MS),
            reserve_ms=max(stage.limits.reserve_ms, DEFAULT_RESERVE_MS),
        )
    return lineup


def check_addresses(arena: Arena, entries: Mapping[int, StoredHandIn | Entry]) -> dict[int, str]:
    """Call the URLs and connected bots among entries, and say by team what is wrong with each that fails."""
    directory, asked, gone = arena.store.bots.directory().bots, {}, {}
    for team, entry in entries.items():
        if isinstance(entry.hosting, AtUrl):
            asked[team] = bots.unregistered(ADMIN, entry.hosting)
        elif entry.connected_bot:
            bot = directory[entry.connected_bot]
            if bot.retired or not isinstance(bot.hosting, Connected):
                gone[team] = "Its bot has been retired, or is no longer a connected one."
            else:
                asked[team] = bot
    findings = zip(asked, bots.probe_all(arena, list(asked.values())), strict=True)
    return gone | {team: f"It didn't answer. {found.detail}" for team, found in findings if not found.ok}


def obstacles(stage: StoredStage, lineup: Lineup, names_people: bool) -> list[str]:
    """Say why a stage should not be played yet. For the log, leave people's names out."""
    found, extended = [], _open_extensions(stage, lineup)
    if len(extended) < len(lineup.open_deadlines) or clock.now() < stage.deadline:
        found.append(f"The deadline is open until {rfc3339(stage.deadline)}.")
    members = lineup.roster.members(lineup.members)
    for team, until in list(extended.items())[:_MOST_NAMED]:
        whose = lineup.roster.teams[team].name
        if names_people:
            names = "; ".join(person.name or person.id for person in members.get(team, []))
            whose = lineup.roster.teams[team].alias + (f" ({names})" if names else "")
        found.append(f"An extension is open until {rfc3339(until)}, for {whose}.")
    counted = {
        "More extensions that are open": max(0, len(extended) - _MOST_NAMED),
        "Hand-ins that are still being checked": lineup.checks_under_way,
        "Entries that don't answer": lineup.not_answering,
    }
    return found + [f"{what}: {count}." for what, count in counted.items() if count]


def view(
    arena: Arena, stage: StoredStage, lineup: Lineup, games_each: int, marks: Sequence[str]
) -> StagePlan:
    entries, marks_games = len(lineup.entries), len(marks) * games_each
    if stage.against:
        games, entries_seats = entries * games_each + marks_games, entries * games_each
    else:
        games = (entries * games_each // 2 if entries > 1 else 0) + marks_games
        entries_seats = 2 * games - marks_games
    teams, (decision_ms, at_once) = lineup.roster.teams, _pace_of(arena, lineup)
    thinking_s = games * house_thinking_s(stage.against) + marks_games * house_thinking_s(marks)
    house_s = thinking_s / stages.count_sandboxes(arena)
    seat_s = stages.DECISIONS_OF_A_SEAT * (decision_ms + _OVERHEAD_MS) / 1000
    return StagePlan(
        stage=stage.name,
        started=False,
        entries=[
            PlannedEntry(
                team=teams[team].name,
                alias=teams[team].alias,
                number=entry.number,
                sha256=entry.files.sha256 if entry.files else None,
                arrived_at=as_datetime(entry.arrived_at),
                note=lineup.notes.get(team),
                plays_like=entry.plays_like,
            )
            for team, entry in lineup.entries.items()
        ],
        left_out=left_out_views(teams, lineup.left_out),
        checks_under_way=lineup.checks_under_way,
        checks_in_error=lineup.checks_in_error,
        deadline_open=bool(lineup.open_deadlines) or clock.now() < stage.deadline,
        open_extensions=[
            OpenExtension(teams[team].name, teams[team].alias, as_datetime(until))
            for team, until in _open_extensions(stage, lineup).items()
        ],
        obstacles=obstacles(stage, lineup, names_people=True),
        games_each=games_each,
        games=games,
        estimate_s=entries_seats * seat_s / at_once + house_s,
        worst_s=entries_seats * stages.worst_seat_s(lineup.limits) / at_once + house_s,
    )


def _open_extensions(stage: StoredStage, lineup: Lineup) -> dict[int, float]:
    """Give the open extensions by team, the longest first."""
    longest_first = sorted(lineup.open_deadlines.items(), key=lambda item: -item[1])
    return {team: until for team, until in longest_first if until > stage.deadline}


def _pace_of(arena: Arena, lineup: Lineup) -> tuple[float, int]:
    """Estimate a decision's milliseconds, from the entries' checks, and how many bots think at once."""
    entries = lineup.entries.values()
    if not all(entry.files for entry in entries):
        return _OVER_A_NETWORK_MS, max(1, len(entries) * DEFAULT_MAX_GAMES // 2)
    times = [min(entry.decision_ms, lineup.limits.timeout_ms) for entry in entries]
    return fmean(times or [0]), stages.count_sandboxes(arena)
