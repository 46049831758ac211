"""`EndOfTermClient`, with which `panda` calls the routes for a contest's archive and for erasing a person."""

from collections.abc import Iterator

from sdk.api_replies.contest.end_of_term import ArchiveIndex, ErasedPerson, ErasureProgress
from sdk.api_replies.contest.knockout import Knockout
from sdk.client.api import ArenaClient, follow
from sdk.client.stages import stage_path
from sdk.referee.replay import Replay


class EndOfTermClient:
    def __init__(self, client: ArenaClient) -> None:
        self._arena = client._arena

    def archive_index(self) -> ArchiveIndex:
        return self._arena.get(ArchiveIndex, "/contest/archive")

    def replays(self, stage: str) -> Iterator[Replay]:
        return self._arena.items(Replay, stage_path(stage, "replays"))

    def knockout(self, stage: str) -> Knockout:
        return self._arena.get(Knockout, stage_path(stage, "knockout"))

    def erase(self, id: str, reason: str, *, dry_run: bool = False) -> ErasedPerson:
        body = {"id": id, "reason": reason, "dry_run": dry_run}
        return self._arena.write(ErasedPerson, "POST", "/contest/erasure", body, is_repeatable=dry_run)

    def wait_for_erasure(self, timeout_s: float) -> bool:
        """Wait until Redis's files no longer hold what was erased. Give False if the time is up first."""
        return follow(
            lambda: self._arena.get(ErasureProgress, "/contest/erasure").finished, bool, timeout_s, None
        )
