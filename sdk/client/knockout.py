"""`KnockoutClient`, with which `panda` calls the routes for a stage's knockout."""

from collections.abc import Callable
from typing import Any

from msgspec import Struct

from sdk.client.api import ArenaClient, follow
from sdk.client.stages import stage_path


class Contender(Struct):
    alias: str
    seed: int | None


class KnockoutResult(Struct):
    winner: int
    games: list[int | None]
    settled_by: str
    deciding_game: int | None


class KnockoutMatch(Struct):
    number: int
    round: int
    place: int
    teams: list[Contender | None]
    result: KnockoutResult | None


class KnockoutProgress(Struct):
    finished: bool
    games_total: int
    games_played: int
    waiting: list[str]
    outdated: bool


class Knockout(Struct):
    """A knockout as staff see it, with every result."""

    id: str
    stage: str
    teams: int
    rounds: int
    games: int
    shown: int | None
    seeds_public: bool
    matches: list[KnockoutMatch]
    progress: KnockoutProgress


class KnockoutClient:
    def __init__(self, client: ArenaClient) -> None:
        self._arena = client._arena

    def draw(self, stage: str, **settings: Any) -> Knockout:
        path, is_repeatable = stage_path(stage, "knockout"), not settings.get("again")
        return self._arena.write(Knockout, "POST", path, settings, is_repeatable=is_repeatable)

    def wait(self, stage: str, on_progress: Callable[[Knockout], object]) -> Knockout:
        path = stage_path(stage, "knockout")
        return follow(
            lambda: self._arena.get(Knockout, path), lambda now: now.progress.finished, None, on_progress
        )
