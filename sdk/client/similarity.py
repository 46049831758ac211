"""`SimilarityClient`, with which `panda` calls the routes that compare a stage's entries."""

from collections.abc import Callable

from msgspec import Struct

from sdk.client.api import ArenaClient, follow
from sdk.client.stages import LeftOut, stage_path


class SimilarPair(Struct):
    teams: list[str]
    aliases: list[str]
    files: str | None
    agreement: float | None
    positions: int
    nearest: str | None
    departures: int
    explained: bool


class ComparedEntry(Struct):
    team: str
    alias: str
    positions: int
    agreement: dict[str, float | None]


class Similarity(Struct):
    stage: str
    caution: str
    status: str
    bots_total: int
    bots_asked: int
    waiting: list[str]
    positions: int
    pairs: list[SimilarPair]
    pairs_left_off: int
    entries: list[ComparedEntry]
    not_compared: list[LeftOut]


class SimilarityClient:
    def __init__(self, client: ArenaClient) -> None:
        self._arena = client._arena

    def start(self, stage: str) -> Similarity:
        return self._arena.write(Similarity, "POST", stage_path(stage, "similarity"), is_repeatable=True)

    def wait(self, stage: str, on_progress: Callable[[Similarity], object]) -> Similarity:
        """Wait until no job is left. The status is then `finished`, or `idle` if one was lost or failed."""
        path = stage_path(stage, "similarity")
        return follow(
            lambda: self._arena.get(Similarity, path), lambda now: now.status != "running", None, on_progress
        )
