"""Shows a team its hand-ins, and which of them plays in each stage."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from arena.contest.core.hand_ins import StoredHandIn, last_good
from arena.contest.core.roster import Person, Team
from arena.contest.core.stages import StoredStage
from arena.contest.service import people, stages
from arena.contest.service.context import store_of
from arena.core.errors import NotFound
from arena.core.model import Page, StoredAccount, as_datetime, name_of, page_of
from arena.service import uploads
from arena.service.context import Arena
from sdk.api_replies.contest.hand_ins import Receipt, TeamMember, TeamStage, TeamStatus

_LATE_FOR_S = 24 * 3600
"""For so long after a deadline, a hand-in is taken to be meant for it, though the stage has been played."""


def find(hand_ins: Sequence[StoredHandIn], id: str) -> StoredHandIn:
    found = next((each for each in hand_ins if each.id == id), None)
    if found is None:
        raise NotFound.field("hand_in", "This team has no hand-in with this id.")
    return found


def listed(arena: Arena, team: Team) -> list[Receipt]:
    """List a team's hand-ins, the last first."""
    [entries] = _entries_of(arena, [team])
    return list(map(entries.receipt, reversed(entries.hand_ins)))


def one(arena: Arena, team: Team, id: str) -> Receipt:
    """Give one hand-in's receipt. While it is pending, its message says what it waits for, if anything."""
    [entries] = _entries_of(arena, [team])
    view = entries.receipt(find(entries.hand_ins, id))
    if view.status == "pending":
        return replace(view, message=uploads.terms(arena, for_members=True).problem)
    return view


def status(arena: Arena, team: Team, viewer: StoredAccount) -> TeamStatus:
    """Say what plays for a team in each stage. A member sees a played stage as the team they had then."""
    [entries] = _entries_of(arena, [team])
    view = entries.status(people.members(arena).get(team.account, []) if viewer.is_staff else [])
    if viewer.member is None:
        return view
    played = {place: stage.results[-1] for place, stage in enumerate(entries.stages) if stage.results}
    teams_then = store_of(arena).stages.teams_of_person(list(played.values()), viewer.member)
    others = filter(None, map(store_of(arena).roster.team, {*filter(None, teams_then)} - {team.account}))
    by_team = {each.team.account: each for each in [entries, *_entries_of(arena, list(others))]}
    for place, then in zip(played, teams_then, strict=True):
        stage = entries.stages[place]
        view.stages[place] = (
            by_team[then].in_stage(stage) if then else replace(view.stages[place], entry=None)
        )
    return view


def statuses(
    arena: Arena, limit: int, cursor: int | None, stage: str | None, has_stages_members: bool
) -> Page[TeamStatus]:
    """List every team for staff, in all stages or in one, with today's members or with that stage's."""
    roster, only = store_of(arena).roster.get(), None if stage is None else stages.find(arena, stage)
    members = roster.members(stages.members_of(arena, only, roster) if only and has_stages_members else None)
    page = page_of([roster.teams[account] for account in sorted(members)], limit, cursor)
    views = [each.status(members[each.team.account], only) for each in _entries_of(arena, page.items)]
    return Page(views, page.cursor)


class _TeamEntries:
    """A team's hand-ins, and the one that plays in each stage. Once it is played, its result says which."""

    def __init__(
        self,
        team: Team,
        hand_ins: list[StoredHandIn],
        stages: list[StoredStage],
        played: Mapping[str, Mapping[int, str]],
    ) -> None:
        self.team, self.hand_ins, self.stages = team, hand_ins, stages
        self._deadlines = [stage.deadline_of(team.account) for stage in stages]
        self._entries: dict[str, StoredHandIn] = {}
        self._counts_for: defaultdict[str, list[str]] = defaultdict(list)
        self._receipts: dict[str, Receipt] = {}
        by_id = {each.id: each for each in hand_ins}
        for stage, deadline in zip(stages, self._deadlines, strict=True):
            if stage.results:
                entry = by_id.get(played[stage.name].get(team.account, ""))
            else:
                entry = last_good(hand_ins, deadline)
            if entry:
                self._entries[stage.name] = entry
                self._counts_for[entry.id].append(stage.name)

    def status(self, members: Sequence[Person], only: StoredStage | None = None) -> TeamStatus:
        return TeamStatus(
            team=self.team.name,
            alias=self.team.alias,
            members=[TeamMember(person.id, person.name, person.other_ids) for person in members],
            stages=list(map(self.in_stage, [only] if only else self.stages)),
            last_hand_in=self.receipt(self.hand_ins[-1]) if self.hand_ins else None,
        )

    def in_stage(self, stage: StoredStage) -> TeamStage:
        entry, deadline = self._entries.get(stage.name), stage.deadline_of(self.team.account)
        return TeamStage(
            stage=stage.name,
            deadline=as_datetime(deadline),
            extended=deadline > stage.deadline,
            played=bool(stage.results),
            entry=self.receipt(entry) if entry else None,
            note=entry.warning_for(stage.limits) if entry and not stage.results else None,
        )

    def receipt(self, hand_in: StoredHandIn) -> Receipt:
        if hand_in.id not in self._receipts:
            first_check = hand_in.check_under(hand_in.limits)
            self._receipts[hand_in.id] = Receipt(
                id=hand_in.id,
                number=hand_in.number,
                team=self.team.name,
                hosting=name_of(hand_in.hosting),
                file_name=hand_in.file_name,
                status=hand_in.status,
                message=hand_in.message,
                faults=first_check.faults if first_check else 0,
                sha256=hand_in.files.sha256 if hand_in.files else None,
                arrived_at=as_datetime(hand_in.arrived_at),
                counts_for=self._stages_counted_for(hand_in),
                late_for=self._stage_missed_by(hand_in),
                appeal_in=hand_in.appeal_in or None,
            )
        return self._receipts[hand_in.id]

    def _stages_counted_for(self, hand_in: StoredHandIn) -> list[str]:
        if hand_in.status != "pending":
            return self._counts_for[hand_in.id]
        due = zip(self.stages, self._deadlines, strict=True)
        return [stage.name for stage, deadline in due if not stage.results and hand_in.meets(deadline)]

    def _stage_missed_by(self, hand_in: StoredHandIn) -> str | None:
        """Name the last stage that had closed when it arrived, unless it was plainly meant for the next."""
        arrived_at = hand_in.arrived_at
        closed = [deadline for deadline in self._deadlines if deadline < arrived_at]
        if not closed or hand_in.appeal_in is not None:
            return None
        stage = self.stages[self._deadlines.index(max(closed))]
        was_played = stage.played_at is not None and stage.played_at < arrived_at
        is_for_next = was_played and len(closed) < len(self.stages) and arrived_at > max(closed) + _LATE_FOR_S
        return None if is_for_next or stage.name in self._counts_for[hand_in.id] else stage.name


def _entries_of(arena: Arena, teams: Sequence[Team]) -> list[_TeamEntries]:
    if not teams:
        return []
    store = store_of(arena)
    every = store.stages.all()
    results = {stage.name: stage.results[-1] for stage in every if stage.results}
    played = dict(zip(results, store.stages.played_hand_ins(list(results.values())), strict=True))
    hand_ins = store.hand_ins.of_teams([team.account for team in teams])
    return [_TeamEntries(team, hand_ins[team.account], every, played) for team in teams]
