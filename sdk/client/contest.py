"""`ContestClient`, with which `panda contest` calls the routes for people, grades and the end of term."""

from collections.abc import Iterator
from urllib.parse import quote

from sdk.api_replies.accounts import Account, Key, Me
from sdk.api_replies.contest.end_of_term import ArchiveIndex, ErasedPerson, ErasureProgress
from sdk.api_replies.contest.grades import Grade, Gradebook, GradeList
from sdk.api_replies.contest.people import (
    KeyHolder,
    RosterImport,
    RosterMember,
    SignUpState,
    StaffAction,
    TeamAlias,
)
from sdk.client.api import ArenaClient, follow
from sdk.client.stages import stage_path


class ContestClient:
    """An arena's contest, as the account of an `ArenaClient`. A call that fails raises ArenaError."""

    def __init__(self, client: ArenaClient) -> None:
        self._arena = client._arena

    # People

    def import_roster(
        self,
        file: bytes,
        id_column: str | None = None,
        team_column: str | None = None,
        *,
        remove_leavers: bool = False,
        dry_run: bool = False,
    ) -> RosterImport:
        query = {
            "id_column": id_column,
            "team_column": team_column,
            "remove_leavers": str(remove_leavers).lower(),
            "dry_run": str(dry_run).lower(),
        }
        return self._arena.send_csv(RosterImport, "/contest/roster", file, query, is_repeatable=dry_run)

    def people(self) -> Iterator[RosterMember]:
        return self._arena.items(RosterMember, "/contest/people")

    def reset_key(self, id: str, reason: str) -> KeyHolder:
        return self._arena.write(KeyHolder, "POST", "/contest/people/key", {"id": id, "reason": reason})

    def own_team(self) -> TeamAlias | None:
        me = self._arena.get(Me, "/me")
        return TeamAlias(me.name, me.alias) if me.alias else None

    def change_alias(self, alias: str, team: str | None = None, reason: str = "") -> TeamAlias:
        body = {"alias": alias, "team": team, "reason": reason}
        return self._arena.write(TeamAlias, "POST", "/contest/alias", body, is_repeatable=True)

    def staff(self) -> Iterator[Account]:
        return self._arena.items(Account, "/contest/staff")

    def add_staff(self, name: str) -> Key:
        return self._arena.write(Key, "POST", "/contest/staff", {"name": name})

    def remove_staff(self, name: str) -> Account:
        return self._arena.write(
            Account, "DELETE", f"/contest/staff/{quote(name, safe='', errors='replace')}"
        )

    def is_sign_up_open(self) -> bool:
        return self._arena.get(SignUpState, "/contest/sign-up").open

    def set_sign_up(self, is_open: bool) -> None:
        self._arena.write(SignUpState, "POST", "/contest/sign-up", {"open": is_open}, is_repeatable=True)

    def log(self) -> Iterator[StaffAction]:
        return self._arena.items(StaffAction, "/contest/log")

    # Grades

    def grades(self, stage: str, scale: str | None = None) -> list[Grade]:
        return self._arena.get(GradeList, stage_path(stage, "grades"), scale=scale).items

    def grades_for_excel(self, stage: str, scale: str | None = None) -> bytes:
        return self._arena.download(stage_path(stage, "grades"), scale=scale, format="excel")

    def fill_gradebook(
        self, stage: str, file: bytes, column: str, scale: str | None = None, id_column: str | None = None
    ) -> Gradebook:
        query = {"column": column, "scale": scale, "id_column": id_column}
        return self._arena.send_csv(
            Gradebook, stage_path(stage, "gradebook"), file, query, is_repeatable=True
        )

    # The end of term

    def archive_index(self) -> ArchiveIndex:
        return self._arena.get(ArchiveIndex, "/contest/archive")

    def erase(self, id: str, reason: str, *, dry_run: bool = False) -> ErasedPerson:
        body = {"id": id, "reason": reason, "dry_run": dry_run}
        return self._arena.write(ErasedPerson, "POST", "/contest/erasure", body, is_repeatable=dry_run)

    def wait_for_erasure(self, timeout_s: float) -> bool:
        """Wait until Redis's files no longer hold what was erased. Give False if the time is up first."""
        return follow(lambda: self._arena.get(ErasureProgress, "/contest/erasure").finished, bool, timeout_s)
