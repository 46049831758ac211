"""Erases a person for good, with the teams that no one else was in."""

from contextlib import suppress
from functools import partial

from arena.contest.core.erasure import Erasure
from arena.contest.service import people
from arena.contest.service.context import store_of
from arena.core.errors import NotFound
from arena.core.model import StoredAccount
from arena.service import staff_log
from arena.service.context import Arena
from arena.store import erasing
from sdk.api_replies.contest.end_of_term import ErasedPerson, ErasureProgress


def erase(arena: Arena, by: StoredAccount, id: str, reason: str, dry_run: bool) -> ErasedPerson:
    """Erase someone who is on the roster, or has left it."""
    store, find = store_of(arena).erasure, partial(people.person_with_id, id=id)
    if dry_run:
        return _view(store.plan(find), dry_run)
    erasure = store.clear_records(find)
    for team in people.all_teams(arena).values():
        if team.is_erased:
            with suppress(NotFound):  # An earlier erasure has deleted it.
                arena.store.moderation.delete_account(team.account)
    store.remove(erasure.person, staff_log.line(by, "erased a person", reason=erasure.without_name(reason)))
    return _view(erasure, dry_run)


def progress(arena: Arena) -> ErasureProgress:
    return ErasureProgress(finished=erasing.is_compacted(arena.store.database))


def _view(erasure: Erasure, dry_run: bool) -> ErasedPerson:
    teams = erasure.teams.values()
    return ErasedPerson(
        dry_run=dry_run,
        id=erasure.person.id,
        name=erasure.person.name,
        own_teams=[team.alias for team in teams if team.account in erasure.own_teams],
        shared_teams=[team.alias for team in teams if team.account not in erasure.own_teams],
    )
