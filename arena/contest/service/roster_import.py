"""Imports a class list: makes a team for each person or group, and a key for each newcomer."""

import math
import random
import secrets
from collections import Counter
from collections.abc import Iterator

from msgspec.structs import asdict, replace

from arena.contest.core.aliases import made_up_name
from arena.contest.core.class_list import read_class_list
from arena.contest.core.hand_ins import last_good
from arena.contest.core.roster import Person, Roster, Team
from arena.contest.core.roster_plan import NO_TEAM, RosterPlan, plan_roster
from arena.contest.service import people
from arena.contest.service.context import store_of
from arena.contest.store.roster import RosterEdit
from arena.core import clock
from arena.core.errors import Invalid
from arena.core.model import StoredAccount
from arena.service import staff_log
from arena.service.context import Arena
from sdk.api_replies.contest.people import CHANGES, ImportedMember, RosterImport
from sdk.protocol.spreadsheet import SheetError

_MOST_NUMBERS = 10**15


def import_roster(
    arena: Arena,
    by: StoredAccount,
    file: bytes,
    id_column: str | None = None,
    team_column: str | None = None,
    remove_leavers: bool = False,
    dry_run: bool = False,
) -> RosterImport:
    """Bring the roster up to date with a file. Those missing from it stay, unless `remove_leavers`."""

    def change(edit: RosterEdit) -> RosterImport:
        plan = plan_roster(edit.before, listed, team_column, last_hand_ins, remove_leavers)
        views = list(_carry_out(plan, edit, remove_leavers))
        after = {view.team for view in views if view.change != "removed"}
        warnings = plan.warnings + _about_hand_ins(edit.before, views, last_hand_ins)
        counts = Counter(view.change for view in views)
        summary = ", ".join(f"{counts[change]} {change}" for change in CHANGES if counts[change])
        edit.log.append(staff_log.line(by, f"imported a roster: {summary}"))
        return RosterImport(False, plan.id_column, len(after), views, warnings)

    last_hand_ins = _last_hand_ins(arena)
    try:
        listed = read_class_list(file, id_column, team_column)
        if not dry_run:
            return store_of(arena).roster.edit(change)
        edit = store_of(arena).roster.draft()
        return _as_dry_run(change(edit), edit)
    except SheetError as error:
        raise Invalid(str(error)) from None


def _carry_out(plan: RosterPlan, edit: RosterEdit, remove_leavers: bool) -> Iterator[ImportedMember]:
    """Add a plan's changes to the edit, and give what becomes of each person."""
    old_teams = edit.before.teams
    new_teams = _new_teams(sum(planned.account is None for planned in plan.teams), edit)
    for planned in plan.teams:
        team = new_teams.pop() if planned.account is None else old_teams[planned.account]
        team = replace(team, group=planned.group)
        edit.teams.append(team)
        for old in planned.members:
            person, key = people.with_new_key(old) if old.has_left else (old, None)
            has_moved = old.team not in (NO_TEAM, team.account)
            former_teams = (*old.former_teams, old.team) if has_moved else old.former_teams
            number = old.number or 1 + secrets.randbelow(_MOST_NUMBERS)
            edit.people.append(replace(person, team=team.account, former_teams=former_teams, number=number))
            yield ImportedMember(
                **asdict(people.view(person, team)),
                key=key,
                change=_change_to(old, team),
                former_team=old_teams[old.team].name if has_moved else None,
            )
    for person in plan.missing:
        if remove_leavers:
            edit.people.append(replace(person, key_hash=""))
        change = "removed" if remove_leavers else "missing"
        member = people.view(person, old_teams[person.team])
        yield ImportedMember(**asdict(member), key=None, change=change, former_team=None)


def _new_teams(count: int, edit: RosterEdit) -> list[Team]:
    """Make accounts for new teams. They are shuffled, or their order would be that of the class list."""
    chance, taken, teams = random.SystemRandom(), people.names_in_use(edit), []
    for _ in range(count):
        name = made_up_name(taken, chance)
        account = StoredAccount(edit.next_account_id(), name, clock.now(), alias=name)
        taken.add(account.name)
        edit.new_accounts.append(account)
        teams.append(Team(account.id, account.name, account.name))
    chance.shuffle(teams)
    return teams


def _change_to(old: Person, team: Team) -> str:
    if old.has_left:
        return "added" if old.team == NO_TEAM else "returned"
    return "unchanged" if old.team == team.account else "moved"


def _as_dry_run(result: RosterImport, edit: RosterEdit) -> RosterImport:
    """Take out of a result the keys and the names that were made up for it, and never stored."""
    unmade, views = {account.name for account in edit.new_accounts}, []
    for view in result.people:
        if view.key:
            view = replace(view, key=None, key_fingerprints=view.key_fingerprints[:-1])
        views.append(replace(view, team=None, alias=None) if view.team in unmade else view)
    return replace(result, dry_run=True, people=views)


def _about_hand_ins(
    before: Roster, views: list[ImportedMember], last_hand_ins: dict[int, float]
) -> list[str]:
    """Warn of each person who leaves their team's hand-ins behind, and may have no entry now."""
    handed_in = {before.teams[account].name for account in last_hand_ins}
    return [
        f"{view.name or view.id} leaves behind the hand-ins of {view.former_team}"
        + (", and joins a team that has its own." if view.team in handed_in else ", and must hand in again.")
        for view in views
        if view.change == "moved" and view.former_team in handed_in
    ]


def _last_hand_ins(arena: Arena) -> dict[int, float]:
    """Give the time of each team's last good hand-in, if it has any."""
    hand_ins = store_of(arena).hand_ins.of_teams(people.all_teams(arena))
    last = {team: last_good(every, deadline=math.inf) for team, every in hand_ins.items()}
    return {team: hand_in.arrived_at for team, hand_in in last.items() if hand_in}
